"""Prompts a conversation through its session, once its agent has reported the end of its turn."""

from protocol.errors import SessionError
from server.gate.conversations import Conversations
from server.sessions.roster import Sessions
from server.turns.records import ConversationId


async def prompt(
    conversations: Conversations, sessions: Sessions, name: ConversationId, text: str
) -> str:
    """Type a prompt, and return the session's name. Raise SessionError with the reason if not.

    A still screen is not enough: a prompt that is typed in mid-turn could answer a question.
    """
    conversation = next((each for each in conversations if each.id == name), None)
    if not conversation:
        raise SessionError("its agent has not reported the end of a turn")
    agent = conversation.caller.name
    if not (session := sessions.name_of(conversation.caller)):
        raise SessionError(f"{agent} does not run in a session")
    if conversations.of_process(conversation.caller)[-1] is not conversation:
        raise SessionError(f"{session} has gone on to another conversation")
    if conversation.is_working or not conversation.activity.stopped:
        raise SessionError(f"{session} has not reported the end of its turn")
    await sessions.get(session).call("send", text=text, enter=True, force=False)
    return session
