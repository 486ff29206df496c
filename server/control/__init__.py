"""The private socket through which commands, hooks and viewers reach the daemon.

1. One daemon runs for each user: the one that holds `lock`.
2. It listens in a folder that only that user can enter (`endpoint`), and writes the address and a
   token to daemon.json (`record`). `publishing` puts all of these back if they are removed.
3. A command reads daemon.json and connects (`client`). Its first line carries the token. So does
   that of a hook or a viewer, whose connection is then handed to the code that serves those.
4. A command's calls go to `methods`. If it descends from an agent, only those in `access` do.
5. What commands have added to the daemon outlasts a crash (`joins`).
"""
