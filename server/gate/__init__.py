"""The one path from any agent's action to a verdict.

One edit goes from hook to disk like this:

1. The agent runs `server/hook.py`, which passes its payload to `endpoints/hooks.py`. There the
   agent's integration translates it into a `Propose` (`actions`).
2. `Gatekeeper.take` gets that action with a `HookCall` (`call`), which names its `Conversation`.
   If the turn has a reviewer, its gate is now shut (`conversations`, `shut_gates`).
3. `hook_edits` applies the turn's `policy`. For each file that must be reviewed it reads the old
   text and computes the new (`files`), and puts a preview on the queue (`review/registry.py`).
   The previews belong to one `Proposal`, whose life is the table in `states`.
   Each says whose it is (`owners`) and why it is proposed (`explaining`).
   If the person has let the rest of the turn through, they are accepted instead (`rests`).
4. The hook waits (`waiting`) while a reviewer shows the previews. An accept stands only if the
   agent's tool could write it (`verdicts.check`).
5. When all are decided, `verdicts.conclude` gives an `Allow` with the reviewed text, or a `Deny`.
   What the person said or changed (`notes`) goes to the model by the conversation's `outbox`.
6. The integration words the verdict, the hook prints it, and the agent writes the file. We do not.
7. When the tool ends, `writes` compares the file with what was accepted (`results`), and tells the
   reviewers its ending.

An IDE connection's `openDiff` enters at `diffs` and joins at step 3. Where an agent
tells of one edit in both ways, `pairing` gives them one proposal. A shell command's files get
indicators while it runs (`running`). Every action also goes to the turn's record (`recording`), and
shows that its agent's hooks work (`launches`).

A command, a plan or a question that the agent would put to the person is an `AskPerson`. It takes a
shorter path, through `requests`, while `own_prompt` watches for an answer in the terminal.
An edit that is left to the agent's own prompt is listed in the same way.
"""
