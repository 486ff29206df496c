"""The `code-preview` command, and `python -I -m server`."""

import sys


def _run_hook(arguments: list[str]) -> int:
    """Run the daemon's own copy if there is one, since an upgrade may have changed this one."""
    from typing import Any

    from server import hook
    from server.system import paths

    copy = paths.state_folder() / paths.HOOK_COPY
    names: dict[str, Any] = {"__name__": "hook", "run": hook.run}
    if copy.exists():
        # runpy would do the same, but it is slow to load.
        exec(copy.read_bytes(), names)
    return names["run"](arguments, str(copy.parent)) or 0


def main() -> int:
    # An agent waits for the hook at every tool call, so it runs before the other commands load.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & {*sys.argv[2:3]}:
        return _run_hook(sys.argv[2:])
    from server import cli

    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
