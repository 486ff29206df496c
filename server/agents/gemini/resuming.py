"""How Gemini CLI is started again on a conversation."""

from server.sessions.agent_options import Resuming

RESUMING = Resuming(
    arguments=lambda conversation: ["--resume", conversation],
    kept="""
        --admin-policy= --allowed-mcp-server-names= --allowed-tools= --approval-mode= -d --debug -e=
        --extensions= --include-directories= -m= --model= --policy= --raw-output
        --accept-raw-output-risk -s --sandbox --screen-reader --skip-trust -y --yolo
    """,
    choosing="-r? --resume? --session-file= --session-id= -w? --worktree?",
    once="-i= --prompt-interactive= -p= --prompt= -o= --output-format=",
    home_variables=("GEMINI_CLI_HOME",),
    needs_its_folder=True,
)
