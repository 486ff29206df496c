"""The places where a person decides, and the rules of deciding that they share.

1. The registry opens a preview, and `Reviewers` (server/review/reviewer.py) offers it to each.
2. A reviewer draws it, and passes what the person did to `decisions`, as the command line does.
3. `decisions` looks at the file again. It ends the preview, or refuses and leaves it pending.
4. Each reviewer hears the ending, and later ones up to "written", as words to show.

A request goes the same way, but `requests` decides it, and it has one ending.

A new reviewer is a folder here with a `Reviewer` that takes `Services`, and one line in daemon.py.
"""
