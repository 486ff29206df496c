"""How Copilot CLI is started again on a conversation."""

from server.sessions.agent_options import Resuming

RESUMING = Resuming(
    arguments=lambda conversation: [f"--resume={conversation}"],
    kept="""
        --add-dir= --add-github-mcp-tool= --add-github-mcp-toolset= --agent= --allow-tool*
        --allow-url* --auto-tier= --available-tools* --bash-env? -C= --context= --deny-tool*
        --deny-url* --disable-mcp-server= --dynamic-retrieval= --enable-mcp-server=
        --excluded-tools* --extension-sdk-path= --log-dir= --log-level= --max-ai-credits=
        --max-autopilot-continues= --mcp-github-auth= --mode= --model= --mouse? --plugin-dir=
        --reasoning-effort= --secret-env-vars* --stream= --usage-output-file=
    """,
    open="--additional-mcp-config=",
    choosing="-r? --resume? --continue --connect? -n= --name= --session-id=",
    once="""
        -i= --interactive= -p= --prompt= --attachment= --fleet --output-format= -s --silent --share?
        --share-gist
    """,
    home_variables=("COPILOT_HOME",),
)
