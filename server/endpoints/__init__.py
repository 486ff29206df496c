"""Where agents' calls arrive, in no particular agent's terms.

A hook (server/hook.py) finds the daemon by the files that `hook_files` writes, and connects to the
control socket. `hooks` takes that connection: it has the agent's integration translate the payload
into an action, asks the gatekeeper for a verdict, and sends back the integration's reply. The
daemon hands the integrations in, so nothing here imports one.

An IDE connection is particular to its agent, and lives with its integration. What those share is
here: `mcp_server` has their MCP answers, `workspaces` the folders that they are offered in,
`callers` finds where an agent runs, and `sharing` says which open files it may hear of.

`descent` tells an agent's processes from the person's. `translator` is what `hooks` needs of an
integration, and `shell_noise` finds a login shell that would spoil a hook's reply.
"""
