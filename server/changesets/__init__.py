"""The rules for reading and deciding files that are on disk already.

A changeset is the files that differ between two states of a workspace, to be read together. A turn
is one. Neovim, the page and the command line all ask `Changesets`, and only draw what it answers,
words included. These rules therefore hold in each of them:

1. A decision names the version that the person saw. If the files have changed since, it is refused.
2. Keeping a file keeps it as the person left it: dropped hunks are undone on disk, and corrections
   are written. If any of that cannot be done, nothing is marked as reviewed.
3. Comments reach the model with any decision that stands, on one file or on all.
4. Writing an uncertain file needs a confirmation of its own, whose default is no.
5. Whatever an undo leaves out is named, and only an undo that leaves nothing out is whole.
6. After a file is decided, the next is the first unreviewed one below it, or else from the top.

`changeset.py` says what is in a changeset, `changesets.py` decides, `showing.py` and `texts.py` put
the results into wire forms, and `methods.py` offers them to the control socket and the page.
"""
