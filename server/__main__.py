"""The `code-preview` command, and `python -I -m server`."""

import sys


def _run_hook(arguments: list[str]) -> int:
    """Run the daemon's own copy if there is one, since an upgrade may have changed this one."""
    import runpy

    from server.system import paths

    copy = paths.state_folder() / paths.HOOK_COPY
    hook = runpy.run_path(str(copy)) if copy.exists() else runpy.run_module("server.hook")
    return hook["run"](arguments, str(copy.parent)) or 0


def main() -> int:
    # An agent waits for the hook at every tool call, so it runs before the other commands load.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & {*sys.argv[2:3]}:
        return _run_hook(sys.argv[2:])
    from server import cli

    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
