"""The daemon and its command line.

Start with `gate/__init__.py`, which follows one edit from an agent's hook to the disk. `daemon.py`
builds all the parts and connects them, and each folder's `__init__.py` says how that part works.
"""
