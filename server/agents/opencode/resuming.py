"""How OpenCode is started again on a conversation."""

from server.sessions.agent_options import Resuming

RESUMING = Resuming(
    arguments=lambda conversation: ["--session", conversation],
    kept="""
        --agent= --auto --cors* --hostname= --log-level= -m= --model= --mdns --mdns-domain= --mini
        --no-replay --port= --print-logs --pure --replay --replay-limit= --standalone
    """,
    open="--server=",
    choosing="-c --continue -s= --session= --fork",
    once="""
        --prompt= --command= --dir= -f* --file* --format= --share --thinking --title= --variant=
    """,
    home_variables=("XDG_DATA_HOME",),
    needs_its_folder=True,
)
