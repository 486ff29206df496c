import argparse
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.speed import alone, contestants, holders, page, report, reviews, snapshots
from tests.benchmarks.speed.texts import Case

GROWTH = {
    "lines": lambda scale: alone.growth(Case(50_000 * scale)),
    "hunks": lambda scale: alone.growth(Case(50_000, every=100 // scale)),
    "previews": lambda scale: alone.growth(Case(200), 100 * scale),
}


def checkout(name):
    if not any(Path(name, "lua", peer).is_dir() for peer in ("claudecode", "code-preview")):
        raise argparse.ArgumentTypeError(f"{name} is no checkout of either peer")
    return Path(name).resolve()


def arguments():
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description="See docs/speed.md.")
    parser.add_argument("peers", nargs="*", type=checkout, help="checkouts of the peers")
    parser.add_argument("--rounds", type=int, default=7, help="each figure is their median")
    parser.add_argument("--chart", type=Path, help="where to write the chart")
    parts = ["drawing", "typing", "commands", "growth", "idle", "sessions", "turns", "page"]
    parts.append("reviews")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the parts to run")
    return parser.parse_args()


def one_round(samples, everyone, parts):
    for case in report.CASES if "drawing" in parts else []:
        for name, contestant in everyone.items():
            samples.add(name, case, contestant.run(case))
    for case in report.CASES[:6] if "typing" in parts else []:
        samples.add("typing", case, alone.keystroke(everyone["ours"], case))
    if "commands" in parts:
        samples.add("command", "", alone.commands(everyone["ours, by hook"]))
    if "sessions" in parts:
        holders.one_round(samples)


def main():
    given, samples = arguments(), report.Samples()
    with ExitStack() as stack:
        everyone = contestants.line_up(stack, given.peers)
        for contestant in everyone.values():
            contestant.run(Case(200, "Python"))
        for number in range(given.rounds):
            print(f"Round {number + 1} of {given.rounds}", file=sys.stderr)
            one_round(samples, everyone, given.only)
    for _ in range(min(given.rounds, 3) if "growth" in given.only else 0):
        for what, measure in GROWTH.items():
            for scale in (1, 10):
                samples.add(what, scale, measure(scale))
    if "turns" in given.only:
        snapshots.measure(samples, given.rounds)
    if "page" in given.only:
        page.measure(samples, given.rounds)
    if "reviews" in given.only:
        reviews.measure(samples, given.rounds)
    if "idle" in given.only:
        samples.add("idle", "", alone.idle())
    if set(given.only) - {"sessions", "turns", "page", "reviews"}:
        print(*report.targets(samples), sep="\n")
    if "sessions" in given.only:
        print("", *report.sessions(samples), sep="\n")
    if "turns" in given.only:
        print("", *report.turns(samples), sep="\n")
    if "page" in given.only:
        print("", *report.page(samples), sep="\n")
    if "reviews" in given.only:
        print("", *report.reviews(samples), sep="\n")
    if "drawing" in given.only:
        print("", *report.times(samples, everyone), sep="\n")
    if given.chart:
        given.chart.write_text(report.chart(samples, everyone))


main()
