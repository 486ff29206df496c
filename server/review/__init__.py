"""Previews, requests and their decisions. This package knows no socket, editor or agent.

1. A `Preview` is one file of an agent's proposal: the file as it was read (`files`), and the
   proposed text. A reviewer gets both as plain lines, and `text` restores the form afterwards.
   It also says whose it is (`owner`), and why it is proposed (`explanation`).
   A `request` is anything else that an agent waits for: a command, a plan or a question.
2. The `registry` is the queue. It gives each item exactly one outcome: accepted, rejected,
   withdrawn or aborted. `changes` keeps an indicator on its file meanwhile.
3. A `Reviewer` is a place where a person decides. It hears of each preview, and later of each
   ending, such as "written", in the words of `endings`.
4. `wording` tells the model what the person said or changed, less what `privacy` keeps back.
"""
