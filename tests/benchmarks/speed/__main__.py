import argparse
import sys
import time
import traceback
from pathlib import Path

from tests.benchmarks.speed import (
    alone,
    drawing,
    equipped,
    holders,
    limits,
    page,
    report,
    reviews,
    snapshots,
)

# Each part measures into the samples, and has a function that gives its table's rows.
PARTS = {
    "drawing": (lambda s, given: drawing.measure(s, given.peers, given.rounds), report.drawing),
    "equipped": (lambda s, given: equipped.measure(s, given.peers, given.rounds), report.equipped),
    "sessions": (lambda s, _: holders.measure(s), report.sessions),
    "turns": (lambda s, given: snapshots.measure(s, given.rounds * 2), report.turns),
    # It measures as it gives its rows.
    "limits": (lambda *_: None, lambda _: limits.rows()),
    "commands": (lambda s, given: alone.commands(s, given.rounds * 5), report.commands),
    "typing": (lambda s, _: alone.typing(s), report.typing),
    "growth": (lambda s, _: alone.growth(s), report.growth),
    "idle": (lambda s, _: alone.idle(s), report.idle),
    "reviews": (lambda s, given: reviews.measure(s, given.rounds), report.reviews),
    "page": (lambda s, given: page.measure(s, given.rounds), report.page),
}


def checkout(name):
    if not any(Path(name, "lua", peer).is_dir() for peer in ("claudecode", "code-preview")):
        raise argparse.ArgumentTypeError(f"{name} is no checkout of either peer")
    return Path(name).resolve()


def arguments():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description="See docs/speed.md.")
    parser.add_argument("peers", nargs="*", type=checkout, help="checkouts of the peers")
    parser.add_argument("--rounds", type=int, default=5, help="repeats of the short measures")
    parser.add_argument("--chart", type=Path, help="where to write the chart")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    return parser.parse_args()


def main():
    """Print each part's table as it ends. A part that fails does not stop the others."""
    given = arguments()
    samples = report.Samples()
    failed = []
    for name in given.only:
        measure, rows = PARTS[name]
        began = time.monotonic()
        try:
            measure(samples, given)
            print(f"\n## {name}\n", *report.table(rows(samples)), sep="\n", flush=True)
            if name == "drawing":
                print("", *report.times(samples), sep="\n", flush=True)
                if given.chart:
                    given.chart.write_text(report.chart(samples))
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            failed.append(name)
        print(f"{name} took {time.monotonic() - began:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main()
