"""Models of everything that crosses a wire. Nothing here does I/O.

A message is parsed once, where it arrives, into a frozen model, and no raw dict goes further.

1. `json_text` refuses JSON that would be costly to read. `limits` has the numbers.
2. `jsonrpc` makes a call or a reply of it, and parses a call's parameters into its method's model.
3. A failure is one of `errors`, each of which carries the code of its reply.

The other modules hold one wire's models each. `hook` and `viewer` are not JSON-RPC: such a
connection opens with a line of its own. PROTOCOL.md describes what other programs may rely on.
"""
