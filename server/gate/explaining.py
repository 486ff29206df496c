"""Gives a proposal's previews their owner and their explanation.

1. The hook that comes before an edit tool knows the most: the subagent, the folder, and how to
   find the model's text. An `openDiff` knows none of that, and a permission event only some. So
   each conversation keeps its latest such hooks, and the later call finds its own by the file.
2. The previews open at once, with the prompt. The model's text is looked for meanwhile, several
   times, since an agent may write its transcript late. Reviewers are told when it is found.
"""

import asyncio
from collections.abc import Iterable, Sequence
from pathlib import Path

import structlog

from server.gate.actions import Action, Propose, ToolEnd, TurnEdge
from server.gate.call import HookCall
from server.gate.conversation import AnnouncedEdit, Conversation
from server.gate.files import edited_paths
from server.gate.owners import Owners
from server.review.explanation import Explanation, passage
from server.review.preview import Preview
from server.review.reviewer import Reviewers

log = structlog.get_logger()

# The pause before each look at a transcript. Some agents write theirs a tenth of a second late.
_PAUSES = (0, 0.12, 0.2, 0.4, 0.8, 1.6, *[3] * 10)


async def announced_edit(conversations: Iterable[Conversation], path: Path) -> AnnouncedEdit | None:
    """Return the latest hook of these conversations that came before an edit of this file."""
    edits = [edit for each in conversations for edit in each.announced_edits]
    of_file = (e for e in reversed(edits) if path in edited_paths(e.action, e.call.folder))
    return await asyncio.to_thread(next, of_file, None) if edits else None


class Explainer:
    """Says of new previews whose they are, and why they are proposed."""

    def __init__(self, owners: Owners, reviewers: Reviewers) -> None:
        self._owners = owners
        self._reviewers = reviewers
        self._searches: set[asyncio.Task[None]] = set()

    def follow(self, call: HookCall, action: Action) -> None:
        """Take each hook's action as it arrives."""
        self._owners.follow(call, action)
        edits = call.conversation.announced_edits
        match action:
            case TurnEdge(begins=True):
                call.conversation.prompt = passage("Prompt", action.prompt)
                edits.clear()
            case TurnEdge(exits=True):
                edits.clear()
            case Propose(asking=False):
                edits.append(AnnouncedEdit(call, action))
            case ToolEnd():
                for edit in [each for each in edits if each.action.key == action.key]:
                    edits.remove(edit)

    def explain_hook(self, previews: Sequence[Preview], call: HookCall, action: Propose) -> None:
        """Fill in a hook's previews before they open."""
        owner = self._owners.of_hook(call)
        for preview in previews:
            preview.owner = owner
        self._explain(previews, call.conversation, action)

    def explain_diff(
        self, preview: Preview, conversation: Conversation, edit: AnnouncedEdit | None
    ) -> None:
        """Fill in an `openDiff`'s preview before it opens. `edit` is the hook that came first."""
        if edit:
            self.explain_hook([preview], edit.call, edit.action)
        else:
            preview.owner = self._owners.of_connection(conversation, preview.caller)
            self._explain([preview], conversation, None)

    async def stop(self) -> None:
        for search in self._searches:
            search.cancel()
        await asyncio.gather(*self._searches, return_exceptions=True)

    def _explain(
        self, previews: Sequence[Preview], conversation: Conversation, action: Propose | None
    ) -> None:
        explanation = Explanation(conversation.prompt)
        for preview in previews:
            preview.explanation = explanation
        if previews and action:
            search = asyncio.create_task(self._search(previews, conversation, action))
            self._searches.add(search)
            search.add_done_callback(self._searches.discard)

    async def _search(
        self, previews: Sequence[Preview], conversation: Conversation, action: Propose
    ) -> None:
        try:
            if action.asking and (edit := await announced_edit([conversation], previews[0].path)):
                action = edit.action
            for pause in _PAUSES:
                await asyncio.sleep(pause)
                if all(preview.outcome for preview in previews):
                    return
                if (text := await asyncio.to_thread(action.model_text)) is not None:
                    self._found(previews, text)
                    return
        except (OSError, ValueError, RecursionError) as error:
            # Only the error's type is logged, since its message may quote the transcript.
            agent = conversation.caller.name
            log.warning("cannot read a transcript", agent=agent, cause=type(error).__name__)

    def _found(self, previews: Sequence[Preview], text: str) -> None:
        if found := passage("Model", text):
            previews[0].explanation.model_text = found
            for preview in previews:
                self._reviewers.explained(preview)
