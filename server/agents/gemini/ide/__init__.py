"""The endpoint that Gemini CLI takes for an IDE: MCP over HTTP, found by discovery file.

1. `discovery.py` keeps a file with our port and token where Gemini CLI looks for IDEs.
2. `endpoint.py` listens, and `http.py` admits a request that has the token. Gemini CLI does not say
   which process it is, so `peer.py` finds that out.
3. `openDiff` (`methods.py`) is answered at once. The decision follows as a notification on the
   event stream of that agent's MCP session (`session.py`).
"""
