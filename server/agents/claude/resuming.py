"""How Claude Code is started again on a conversation."""

from server.sessions.agent_options import Resuming

RESUMING = Resuming(
    arguments=lambda conversation: ["--resume", conversation],
    kept="""
        --add-dir* --agent= --agents= --allow-account-switch --allow-dangerously-skip-permissions
        --allowedTools* --allowed-tools* --append-system-prompt= --append-system-prompt-file=
        --autocompact= --ax-screen-reader --bare --betas* --brief --chrome
        --dangerously-skip-permissions -d? --debug? --debug-file= --disable-slash-commands
        --disallowedTools* --disallowed-tools* --effort= --exclude-dynamic-system-prompt-sections
        --fallback-model= --ide --mcp-config* --model= -n= --name= --no-chrome --permission-mode=
        --plugin-dir= --plugin-url= --prompt-suggestions? --remote-control? --restricted --safe-mode
        --setting-sources= --settings= --strict-mcp-config --system-prompt= --system-prompt-file=
        --system-prompt-snapshot= --tools* --verbose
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
