"""The user's Neovims as a reviewer and an editor.

`nvim_bridge` finds the Neovims and keeps each one's Lua up to date. This package joins that to the
daemon: `reviewer` passes previews, endings and notices out, `reports` acts on what the person did,
and `changesets` answers the calls of a review.
"""
