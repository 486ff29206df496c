"""How Codex is started again on a conversation."""

from server.sessions.agent_options import Resuming

RESUMING = Resuming(
    arguments=lambda conversation: ["resume", conversation],
    kept="""
        -a= --ask-for-approval= --add-dir= --approve-for-me -C= --cd=
        --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --disable=
        --enable= --local-provider= -m= --model= --no-alt-screen --no-daemon --oss -p= --profile=
        --remote-auth-token-env= -s= --sandbox= --search --strict-config --yolo
    """,
    open="-c= --config= --remote=",
    plain_values=(
        r"(approval_policy|features\.\w+|model\w*|profile|sandbox_[\w.]+|tui\.\w+|web_search)"
        r"=[^{]*"
    ),
    choosing="resume? fork? --last --all --include-non-interactive --worktree",
    once="""
        -i* --image* --color= --ephemeral --json -o= --output-last-message= --output-schema=
        --skip-git-repo-check
    """,
    home_variables=("CODEX_HOME",),
)
