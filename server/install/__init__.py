"""Writes lasting wiring into the user's files, and takes it out again.

An integration describes its wiring as data (`wiring.py`): entries in the agent's JSON settings, or
files that are wholly ours. `installing.py` then works in four steps.

1. It reads every file, and refuses one that the agent itself could not read (`jsonc.py`).
2. It computes each new text. Only our own entries change, so the user's comments and layout stay
   (`settings_text.py`, on top of `jsonc_editing.py`).
3. It stores a receipt of how it found each file (`receipts.py`).
4. It writes drafts, and renames them into place.

Installed commands run a copy of the hook in the state folder (`hook_copy.py`), so they survive an
upgrade. `nvim_loader.py` is apart from all this: it installs the plugin file for Neovim.
"""
