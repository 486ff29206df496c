"""How pi is started again on a conversation."""

from server.sessions.agent_options import Resuming

RESUMING = Resuming(
    arguments=lambda conversation: ["--session", conversation],
    kept="""
        -a --approve -na --no-approve --agent-dir= -xt= --exclude-tools= --model= --models= -n=
        --name= -nbt --no-builtin-tools -nc --no-context-files -ne --no-extensions --no-mcp -np
        --no-prompt-templates -ns --no-skills --no-themes -nt --no-tools --offline
        --prompt-template= --provider= --session-dir= --skill= --theme= --thinking= -t= --tools=
        --tui-mode= --use-theme= --verbose
    """,
    open="--api-key= --append-system-prompt= -e= --extension= --system-prompt=",
    plain_values=r"(?:builtin|npm):[@\w./-]+",
    choosing="-c --continue -r --resume --session= --session-id= --fork= --no-session",
    once="-p --print --mode=",
    home_variables=("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
    needs_its_folder=True,
)
