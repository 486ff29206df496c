"""Takes a turn's changes back, and keeps the work that has come since.

A rewind is the same undo, of changes that are each made of those of several turns.

1. Each change is merged back into its file as that is now, or is left alone with a reason
   (`files`). Folders and extended attributes go with their files (`folders`, `attributes`).
2. The undo is stored as a turn of its own before its first write, so that it can be taken back
   even after a crash (`undoing`).
3. Each write checks that its file is as the plan found it, and replaces it in one step (`disk`).
"""
