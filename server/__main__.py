"""Lets the program start itself as `python -I -m server`."""

from server.cli import main

raise SystemExit(main())
