"""Turns the samples into the table of targets, the table of times and the chart."""

import statistics
from collections import defaultdict

from tests.benchmarks.speed.texts import Case

SIZES, KINDS = (200, 5_000, 50_000), ("text", "Python")
CASES = [Case(size, kind) for kind in (*KINDS, "rewrite") for size in SIZES]
PEER = ("claudecode.nvim, unified", "claudecode.nvim, side by side")
MIB = 1 << 20


class Samples:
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


def _comparisons(samples):
    """Each target's name, its two figures, and the most that their ratio may be."""
    get, best = samples.median, samples.best
    for kind in KINDS:
        for size, most in zip(SIZES, (1.0, 0.6, 0.33), strict=True):
            case = Case(size, kind)
            yield f"Drawn, {case}", get("ours", case, "drawn"), best(PEER, case, "drawn"), most
        case = Case(50_000, kind)
        yield f"Freeze, {case}", get("ours", case, "freeze"), best(PEER, case, "freeze"), 0.25
    for case in CASES[:6]:
        for measure in ("drawn", "freeze"):
            ours = get("ours, side by side", case, measure)
            yield f"Side by side, {measure}, {case}", ours, get(PEER[1], case, measure), 1.0
    for case in [case for case in CASES[:6] if case.lines < 50_000]:
        theirs = get("code-preview.nvim, by hook", case, "drawn")
        yield f"Hook to drawn, {case}", get("ours, by hook", case, "drawn"), theirs, 0.33
    for ours, floor, most in (
        ("the installed hook", "python -I -S -c pass", 2),
        ("code-preview status", "python -c pass", 8),
    ):
        figures = get("command", "", ours), get("command", "", floor)
        yield f"Running {ours}, against `{floor}`", *figures, most
    for case in [case for case in CASES[:6] if case.lines > 200]:
        figures = (get("typing", each, "keystroke") for each in (case, Case(200, case.kind)))
        yield f"A keystroke, {case} against 200", *figures, 3
    for what in ("lines", "hunks", "previews"):
        for measure in ("time", "memory"):
            figures = (get(what, scale, measure) for scale in (10, 1))
            yield f"Ten times the {what}, {measure}", *figures, 12


def _figure(value):
    if value is None:
        return ""
    if value < 0.001:
        return f"{value * 1000:.2g} ms"
    return f"{value / MIB:.1f} MiB" if value > 1000 else f"{value * 1000:.1f} ms"


def _table(comparisons):
    yield "| Measure | Ours | Against | Ratio | Target | |\n|---|--:|--:|--:|--:|---|"
    for name, ours, other, most in comparisons:
        if ours is not None and other:
            verdict = "met" if ours / other <= most else "**missed**"
            ratio = format(ours / other, ".2f" if ours / other >= 0.1 else ".2g")
            cells = name, _figure(ours), _figure(other), ratio, f"{most:g}", verdict
            yield f"| {' | '.join(cells)} |"


def _beside_tmux(samples):
    get = samples.median
    for name, most, *theirs in (
        ("Output, detached", 1),
        ("Output, attached", 1),
        ("Key echo", 1.5),
        ("Reattaching, by command", 2),
        ("Reattaching, in Neovim", 1.5),
        ("One state, on the socket", 0.01),
        ("20 states, on the socket", 0.01),
        ("20 states, in the statusline", 0.01, "20 states, on the socket"),
    ):
        yield name, get("ours", "held", name), get("tmux", "held", *theirs or [name]), most
    for case in CASES[:2]:
        figures = (get(load, case, "drawn") for load in ("flooded", "calm"))
        yield f"Drawn, {case}, in a flood against none", *figures, 2


def sessions(samples):
    yield from _table(_beside_tmux(samples))
    ours, theirs = (samples.median(who, "held", "memory") for who in ("ours", "tmux"))
    verdict = "met" if ours <= 30 * MIB else "**missed**"
    figures = f"{_figure(ours)} | {_figure(theirs)} | {ours / theirs:.2f}"
    yield f"| A session with full history | {figures} | 30 MiB | {verdict} |"
    freezes = (_figure(samples.median(who, "held", "freeze")) for who in ("ours", "tmux"))
    yield f"| Freeze while Neovim takes that history | {' | '.join(freezes)} | | | |"
    ours, theirs = (samples.median(who, "held", "wake-ups") for who in ("ours", "tmux"))
    verdict = "**missed**" if ours else "met"
    yield f"| Wake-ups of 20 idle sessions in 5 seconds | {ours:g} | {theirs:g} | | 0 | {verdict} |"


def turns(samples):
    def pair(measure):
        return [samples.median(who, "turns", measure) for who in ("ours", "git")]

    yield from _table(
        [
            ("The first snapshot, against `git add -A`", *pair("first"), 1.2),
            ("A snapshot with ten changed, against `git status`", *pair("later"), 2),
            ("Listing a branch of 500 files, against `git diff --stat`", *pair("branch"), 2),
        ]
    )
    for name, measure in (
        ("The whole stop hook, which also writes the record", "stop"),
        ("The slowest answer of the daemon during the first snapshot", "freeze"),
    ):
        yield f"| {name} | {_figure(samples.median('ours', 'turns', measure))} | | | | |"


def reviews(samples):
    def comparison(lines):
        figures = (samples.median(what, lines, "drawn") for what in ("next file", "preview"))
        return f"A review's next file, against a preview, {lines:,} lines", *figures, 1

    yield from _table(map(comparison, SIZES))


def page(samples):
    def comparison(layout):
        figures = (samples.median(layout, lines, "opened") for lines in (50_000, 5_000))
        return f"Opening 50,000 lines against 5,000, {layout}", *figures, 3

    yield from _table(map(comparison, ("unified", "side by side")))


def targets(samples):
    yield from _table(_comparisons(samples))
    if memory := samples.median("idle", "", "memory"):
        verdict = "met" if memory <= 60 * MIB else "**missed**"
        yield f"| The idle daemon with one Neovim | {_figure(memory)} | | | 60 MiB | {verdict} |"
        yield f"| Its wake-ups in 10 seconds | {samples.median('idle', '', 'wake-ups')} | | | | |"
    if freeze := samples.median("lines", 10, "freeze"):
        yield f"| Freeze, 500,000 text | {_figure(freeze)} | | | | |"
    for kind in KINDS:
        if freeze := samples.median("typing", Case(50_000, kind), "freeze while typing"):
            yield f"| Freeze while typing, 50,000 {kind} | {_figure(freeze)} | | | | |"


def times(samples, names):
    yield f"| Drawn / freeze, ms | {' | '.join(map(str, CASES))} |\n|---|{'--:|' * len(CASES)}"
    for who in names:
        pairs = [[samples.median(who, case, m) for m in ("drawn", "freeze")] for case in CASES]
        cells = [f"{a * 1000:.0f} / {b * 1000:.0f}" if a else "" for a, b in pairs]
        yield f"| {who} | {' | '.join(cells)} |"


def chart(samples, names):
    """Bars of the time until drawn. Each size has a scale of its own."""
    parts, y = [], 10
    for size in SIZES:
        values = {who: samples.median(who, Case(size), "drawn") for who in names}
        values = {who: value for who, value in values.items() if value}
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
