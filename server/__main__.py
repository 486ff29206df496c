"""The `code-preview` command, and `python -I -m server`."""

import sys


def main() -> int:
    # Before the other commands are loaded: an agent waits for this one at every tool call.
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & {*sys.argv[2:3]}:
        from server import hook
        from server.system import paths

        hook.run(sys.argv[2:], str(paths.state_folder()))
        return 0
    from server import cli

    return cli.main()


if __name__ == "__main__":
    raise SystemExit(main())
