"""Plumbing that knows nothing of reviews.

`rpc` is the JSON-RPC dispatcher behind every listener: handlers return or raise, and it sends each
call's one reply. `http_server` and `transports` set up the listeners' sockets. `paths` says where
our files are and writes them safely, and `logs` sets up logging. `processes`, `proxies` and
`browser` deal with the other programs on the machine. `interpreter` tunes Python itself.
"""
