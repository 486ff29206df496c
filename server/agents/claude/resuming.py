"""How Claude Code is started again on a conversation."""

from server.sessions.agent_options import Resuming

RESUMING = Resuming(
    arguments=lambda conversation: ["--resume", conversation],
    kept="""
        --add-dir* --agent= --allow-account-switch --allow-dangerously-skip-permissions
        --allowedTools* --allowed-tools* --append-system-prompt-file= --autocompact=
        --ax-screen-reader --bare --betas* --brief --chrome --dangerously-skip-permissions -d?
        --debug? --debug-file= --disable-slash-commands --disallowedTools* --disallowed-tools*
        --effort= --exclude-dynamic-system-prompt-sections --fallback-model= --ide --model= -n=
        --name= --no-chrome --permission-mode= --plugin-dir= --prompt-suggestions? --remote-control?
        --restricted --safe-mode --setting-sources= --strict-mcp-config --system-prompt-file=
        --system-prompt-snapshot= --tools* --verbose
    """,
    open="""
        --agents= --append-system-prompt= --mcp-config* --plugin-url= --settings= --system-prompt=
    """,
    choosing="""
        -c --continue -r? --resume? --fork-session --from-pr? --session-id= --teleport? -w?
        --worktree? --tmux
    """,
    once="""
        -p --print --file* --forward-subagent-text --include-hook-events --include-partial-messages
        --input-format= --json-schema= --max-budget-usd= --max-turns= --no-session-persistence
        --output-format= --permission-prompts= --replay-user-messages
    """,
    home_variables=("CLAUDE_CONFIG_DIR",),
)
