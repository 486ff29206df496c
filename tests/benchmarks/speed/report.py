"""Turns the samples into the tables of targets, the table of times and the chart.

A row is a name, our figure, the one that it is held against, and the target. The target is the most
that their ratio may be, or the most for our figure if it is held against none.
"""

import statistics
from collections import defaultdict

from tests.benchmarks.speed import alone
from tests.benchmarks.speed.contestants import CLAUDECODE
from tests.benchmarks.speed.drawing import CASES
from tests.benchmarks.speed.equipped import CASES as EQUIPPED_CASES
from tests.benchmarks.speed.texts import SIZES, Case

MIB = 1 << 20
_DRAWN = dict(zip(SIZES, (0.85, 0.45, 0.3), strict=True))


class Samples:
    """Each value that was measured, by who, the case and the measure."""

    def __init__(self):
        self._values = defaultdict(list)

    def add(self, who, case, values):
        for measure, value in values.items():
            self._values[who, str(case), measure].append(value)

    def median(self, who, case, measure):
        values = self._values.get((who, str(case), measure))
        return statistics.median(values) if values else None

    def best(self, names, case, measure):
        return min(filter(None, (self.median(who, case, measure) for who in names)), default=None)

    def everyone(self, case):
        return list(dict.fromkeys(who for who, each, _ in self._values if each == str(case)))


def _figure(value):
    """A number above 1,000 is bytes, a smaller whole one is a count, and the rest are seconds."""
    if value is None:
        return ""
    if value > 1000:
        return f"{value / MIB:.1f} MiB"
    if isinstance(value, int):
        return str(value)
    return f"{value * 1000:.2g} ms" if value < 0.001 else f"{value * 1000:.1f} ms"


def table(rows):
    yield "| Measure | Ours | Against | Ratio | Target | |\n|---|--:|--:|--:|--:|---|"
    for name, ours, other, most in rows:
        if ours is None:
            continue
        judged = ours / other if other else ours
        ratio = format(judged, ".2f" if judged >= 0.1 else ".2g") if other else ""
        target = verdict = ""
        if most is not None:
            target = f"{most:g}" if other else _figure(most)
            verdict = "met" if judged <= most else "**missed**"
        yield f"| {' | '.join([name, _figure(ours), _figure(other), ratio, target, verdict])} |"


def _beside_claudecode(samples, case, measure, most):
    theirs = samples.best(CLAUDECODE, case, measure)
    ours = samples.median("ours", case, measure)
    return f"{measure.capitalize()}, {case}", ours, theirs, theirs and most


def drawing(samples):
    for case in CASES[:-1]:
        yield _beside_claudecode(samples, case, "drawn", _DRAWN[case.lines])
    yield _beside_claudecode(samples, Case(50_000), "freeze", 0.25)
    for case in map(Case, SIZES[:2]):
        if theirs := samples.median("code-preview.nvim, by hook", case, "drawn"):
            ours = samples.median("ours, by hook", case, "drawn")
            yield f"Hook to drawn, {case}, against code-preview.nvim", ours, theirs, 0.33


def equipped(samples):
    for case in EQUIPPED_CASES:
        for measure in ("drawn", "freeze"):
            name, *figures = _beside_claudecode(samples, case, measure, None)
            yield f"{name}, with tree-sitter and a language server", *figures


def commands(samples):
    for ours, floor, most in (
        ("the installed hook", "python -I -S -c pass", 2),
        ("code-preview status", "python -c pass", 8),
    ):
        figures = (samples.median("command", "", each) for each in (ours, floor))
        yield f"Running {ours}, against `{floor}`", *figures, most


def typing(samples):
    for lines in SIZES[1:]:
        figures = (samples.median("typing", each, "keystroke") for each in (lines, 200))
        yield f"A keystroke, {lines:,} lines against 200", *figures, 3
    freeze = samples.median("typing", 50_000, "freeze while typing")
    yield "Freeze while typing, 50,000 lines", freeze, None, None


def growth(samples):
    for what in alone.GROWTH:
        for measure in ("time", "memory"):
            figures = (samples.median(what, scale, measure) for scale in (10, 1))
            yield f"Ten times the {what}, {measure}", *figures, 12
    yield "Freeze, 500,000 text", samples.median("lines", 10, "freeze"), None, None


def idle(samples):
    yield "The idle daemon with one Neovim", samples.median("idle", "", "memory"), None, 60 * MIB
    yield "Its wake-ups in 10 seconds", samples.median("idle", "", "wake-ups"), None, 0


def sessions(samples):
    def pair(measure):
        return [samples.median(who, "held", measure) for who in ("ours", "tmux")]

    yield "Freeze while Neovim takes a session's history", *pair("freeze"), 3
    for name, most in (
        ("Output, detached", 1),
        ("Output, attached", 1),
        ("Key echo", 1.5),
        ("Reattaching, by command", 2),
        ("Reattaching, in Neovim", 1.5),
        ("One state, on the socket", 0.01),
        ("20 states, on the socket", 0.01),
    ):
        yield name, *pair(name), most
    name = "20 states, in the statusline"
    yield name, pair(name)[0], pair("20 states, on the socket")[1], 0.01
    for case in map(Case, SIZES[:2]):
        figures = (samples.median(load, case, "drawn") for load in ("flooded", "calm"))
        yield f"Drawn, {case}, in a flood against none", *figures, 2
    ours, theirs = pair("memory")
    yield "A session with full history", ours, None, 30 * MIB
    yield "The same in tmux", theirs, None, None
    yield "Wake-ups of 20 idle sessions in 5 seconds", pair("wake-ups")[0], None, 0


def turns(samples):
    for pace, most in (("after thinking", 1.2), ("back to back", None)):
        figures = (samples.median(size, "shell", pace) for size in ("large", "small"))
        yield f"A shell call's two hooks {pace}, 50,000 files against 1", *figures, most
    for name, measure, most in (
        ("The first snapshot, against `git add -A`", "first", 1.2),
        ("A snapshot with ten changed, against `git status`", "later", 2),
        ("Listing a branch of 500 files, against `git diff --stat`", "branch", 2),
        ("The whole stop hook, which also writes the record", "stop", None),
        ("The slowest answer of the daemon during the first snapshot", "freeze", None),
    ):
        yield name, *(samples.median(who, "turns", measure) for who in ("ours", "git")), most


def reviews(samples):
    for lines in SIZES:
        figures = (samples.median(what, lines, "drawn") for what in ("next file", "preview"))
        yield f"A review's next file, against a preview, {lines:,} lines", *figures, 1


def page(samples):
    for layout in ("unified", "side by side"):
        figures = (samples.median(layout, lines, "opened") for lines in (50_000, 5_000))
        yield f"Opening 50,000 lines against 5,000, {layout}", *figures, 3


def times(samples):
    yield f"| Drawn / freeze, ms | {' | '.join(map(str, CASES))} |\n|---|{'--:|' * len(CASES)}"
    for who in samples.everyone(Case(200)):
        pairs = [[samples.median(who, case, m) for m in ("drawn", "freeze")] for case in CASES]
        cells = [f"{a * 1000:.0f} / {b * 1000:.0f}" if a else "" for a, b in pairs]
        yield f"| {who} | {' | '.join(cells)} |"


def chart(samples):
    """Bars of the time until drawn. Each size has a scale of its own."""
    parts, y = [], 10
    for size in SIZES:
        values = {
            who: samples.median(who, Case(size), "drawn") for who in samples.everyone(Case(size))
        }
        parts.append(
            f'<text x="10" y="{y + 16}" font-weight="bold">{size:,} lines, 1% changed</text>'
        )
        y += 24
        for who, value in sorted(values.items(), key=lambda each: each[1]):
            width = 400 * value / max(values.values())
            colour = "#1a7f37" if who.startswith("ours") else "#afb8c1"
            parts += [
                f'<text x="215" y="{y + 12}" text-anchor="end">{who}</text>',
                f'<rect x="225" y="{y}" width="{width:.0f}" height="15" fill="{colour}"/>',
                f'<text x="{231 + width:.0f}" y="{y + 12}">{value * 1000:.0f} ms</text>',
            ]
            y += 19
        y += 10
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 700 {y}" font-size="13"'
    paper = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([f'{head} font-family="DejaVu Sans, sans-serif">', paper, *parts, "</svg>\n"])
