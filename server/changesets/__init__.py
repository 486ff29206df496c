"""The rules for reading and deciding files that are on disk already.

A changeset is the files that differ between two states of a workspace, to be read together. Its
scope says which two. Neovim, the page and the command line all ask `Changesets`, and only draw what
it answers, words included. These rules therefore hold in each of them:

1. A decision names the version that the person saw. If the files have changed since, it is refused.
2. What has been read is remembered by content, so it counts in every scope. A file whose hunks have
   all been read is kept.
3. Comments and corrections are stored before any decision, so a refusal loses nothing.
4. Keeping a file keeps it as the person left it: dropped hunks are undone on disk, and corrections
   are written. If any of that cannot be done, nothing is marked as reviewed.
5. Writing an uncertain file needs a confirmation of its own, whose default is no.
6. Only hunks that have been read are staged. Whatever staging or an undo leaves out is named.
7. The next file is this one while it has unread hunks, then the first unread one below it, or else
   from the top. A folded file is passed over.

`methods` offers `changesets` to every reviewer. Behind that, the modules have four jobs:

- What is in a scope: `finding` and `scopes` build a `changeset`, from turns (`chains`) or from the
  user's git (`git_scopes`, `repository`). `texts` and `folding` say how its files are shown.
- What was read: `readings` is the rule, `seen` the store, and `marks` applies both to a changeset.
- The person's work: `storing` takes it, `work` keeps it, and `comments` gets it to the model.
- Decisions: `deciding` leads to `writing`, or to `selecting`, `taken_back` and `staging`.

`listings`, `showing` and `indicators` put the results into the forms that reviewers draw.
`shelf` stores records on disk, and `recent` is a cache in memory.
"""
