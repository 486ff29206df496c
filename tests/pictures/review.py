"""Draws docs/review.svg from the screen of a real review: `make picture`."""

import itertools
import sys
from html import escape
from pathlib import Path

from tests.support.language_servers import PATIENCE, PYRIGHT, STANDARD, enable
from tests.support.review import settings
from tests.support.world import World

COLUMNS, ROWS, CELL, LINE, MARGIN = 100, 25, 8.4, 19, 14
OLD = '''"""Fetches a report, and tries again when the server is busy."""

import logging
import time

import httpx

log = logging.getLogger(__name__)


class ReportError(Exception):
    """The report could not be had."""


def parse(response: httpx.Response) -> dict:
    if response.status_code != 200:
        raise ReportError(response.text)
    return response.json()


def fetch(url: str, attempts: int = 3) -> dict:
    for attempt in range(attempts):
        response = httpx.get(url)
        if response.status_code != 503:
            return parse(response)
        print("busy, waiting")
        time.sleep(1)
    raise ReportError("the server stayed busy")


def fetch_all(urls: list[str]) -> list[dict]:
    return [fetch(url) for url in urls]


def newest(urls: list[str]) -> dict:
    return max(fetch_all(urls), key=lambda report: report["date"])
'''
NEW = (
    OLD.replace("= 3)", "= 5)")
    .replace("get(url)", "get(url, timeout=10)")
    .replace("!= 503", "not in (429, 503)")
    .replace(
        'print("busy, waiting")',
        'delay = backoff(attempt)\n        log.info("busy, waiting %d s", delay)',
    )
    .replace("sleep(1)", "sleep(delay)")
)
LOOK = "vim.o.termguicolors, vim.o.laststatus, vim.o.showtabline, vim.o.ruler = true, 0, 0, false\n"


def colour(value, default):
    return "#{:02x}{:02x}{:02x}".format(*value[1]) if value else default


def row_of(nvim, row, text, paper, ink):
    def look(column):
        style = nvim.style(column, row)
        return colour(style["fg"], ink), colour(style["bg"], paper), style["bold"]

    top = MARGIN + row * LINE
    for (fg, bg, bold), group in itertools.groupby(range(len(text)), look):
        columns = list(group)
        left, width = MARGIN + columns[0] * CELL, len(columns) * CELL
        if bg != paper:
            box = f'x="{left:.1f}" y="{top}" width="{width:.1f}" height="{LINE}"'
            yield f'<rect {box} fill="{bg}" shape-rendering="crispEdges"/>'
        # Each character is placed, so that any monospaced font keeps the columns.
        if inked := [column for column in columns if text[column] != " "]:
            places = " ".join(f"{MARGIN + column * CELL:.1f}" for column in inked)
            weight = ' font-weight="bold"' * bold
            letters = escape("".join(text[column] for column in inked))
            yield f'<text x="{places}" y="{top + 14}" fill="{fg}"{weight}>{letters}</text>'


def svg(nvim, columns, rows):
    # These are the default colour scheme's. A Neovim that asks a question answers no call for them.
    paper, ink = "#14161b", "#e0e2ea"
    width, height = columns * CELL + 2 * MARGIN, rows * LINE + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14">',
        f'<rect width="100%" height="100%" rx="8" fill="{paper}"/>',
    ]
    for row, text in enumerate(nvim.screen().split("\n")[:rows]):
        parts += row_of(nvim, row, text.ljust(columns), paper, ink)
    return "\n".join([*parts, "</svg>\n"])


def main(target, init=""):
    with World() as world:
        daemon = world.daemon()
        server = enable("basedpyright", PYRIGHT, world.scratch.workspace, settings=STANDARD)
        nvim = world.neovim(init=settings() + LOOK + server + init, size=(COLUMNS, ROWS))
        agent = world.agent(daemon, name="Claude Code")
        agent.open_diff(world.scratch.file("reports/fetch.py", OLD), NEW)
        agent.open_diff(world.scratch.workspace / "tests/test_fetch.py", "", "tests")
        nvim.see("1/2")
        nvim.see('"backoff" is not defined', PATIENCE)
        nvim.keys("/sleep<CR>:nohlsearch<CR>gCcap this at 30 seconds<CR>gg")
        nvim.see("▌ cap this")
        nvim.see("Fetches|⋯ 16")
        nvim.see("1 new error")
        Path(target).write_text(svg(nvim, COLUMNS, ROWS - 1))


if __name__ == "__main__":
    main(*sys.argv[1:])
