"""A session is as good as the terminal that it replaces."""

import shlex
import sys
from pathlib import Path

import pytest

from protocol import viewer as wire
from server.cli.colours import Replies
from server.sessions import Size
from server.sessions.holder import painting, stream
from server.sessions.holder.grid import Grid
from tests.support.scratch import COMMAND
from tests.support.sessions import Named
from tests.support.terminal import with_history
from tests.support.waiting import until

SESSION = shlex.join([*COMMAND, "session"])
FAMILY = "👨\u200d👩\u200d👧"
UNRULY = {
    "long links": Path(__file__).with_name("long-links.terminal-output").read_bytes(),
    "80 columns": b"\x1b[?40h\x1b[?3l",
    "132 columns": b"\x1b[?7;040h\x1b[?25;3h",
    "repeats": b"x" + b"\x1b[65535b" * 4096,
}


@pytest.mark.parametrize("output", UNRULY.values(), ids=UNRULY)
def test_unruly_output_leaves_a_grid_that_can_be_read_resized_and_painted(output):
    grid = Grid(Size(120, 40))

    grid.feed(stream.Splitter().whole(output + b"\r\nstill here"))

    assert grid.text().endswith("still here")
    for size in (Size(30, 10), Size(200, 50)):
        grid.resize(size)
        assert "still here" in painting.everything(grid, size)


def test_a_repeat_fills_a_row_at_most_and_other_modes_pass():
    output = b"\x1b[80b\x1b[0065535b\x1b[?7;3;25l\x1b[?403h"

    assert stream.Splitter().whole(output) == b"\x1b[80b\x1b[1000b\x1b[?7;25l\x1b[?403h"


@pytest.mark.parametrize("joins", ["h", "l"], ids=["with clusters", "without"])
@pytest.mark.parametrize("emoji", ["⚠\ufe0f", FAMILY, "👍🏽", "1\ufe0f\u20e3"])
def test_a_painted_row_with_an_emoji_is_in_line_on_any_terminal(emoji, joins):
    grid, viewer = Grid(Size(20, 5)), with_history((20, 5))
    grid.feed(f"漢 {emoji}\x1b[6G\x1b[1mA\x1b[0m.\x1b[20G|wrapped {emoji}\x1b[1mB".encode())
    viewer.feed(f"\x1b[?2027{joins}")

    viewer.feed(painting.everything(grid, grid.size))

    bold = [(x, y) for y in range(3) for x in range(20) if viewer.style(x, y)["bold"]]
    assert bold == [(5, 0), (10, 1)]
    assert grid.text().count(emoji) == 2


def test_a_wrapped_prompt_and_the_terminals_own_scrollback_outlast_resizes(world, hold):
    prompt = "a-prompt-" + "long-" * 12 + "> "
    session = hold("bash", "--norc", env={"PS1": prompt}, size=(100, 30))
    terminal = world.terminal(["sh", "-i"], env={"PS1": "outside> "}, size=(50, 12))
    terminal.see("outside>")
    terminal.type(f"seq -f earlier-%g 40; {SESSION} attach\r")
    session.wait_for_size((50, 12))
    terminal.see("a-prompt")
    terminal.type("seq -f line-%g 20\r")
    terminal.see(r"line-20\na-prompt")

    for size in ((100, 12), (30, 12), (120, 40), (50, 8)):
        session.resize_in(terminal, size)
    terminal.type("echo done\r")
    terminal.see(r"^done\na-prompt.*\n.*>")

    lines = [f"line-{number}" for number in range(1, 21)]
    whole = [f"{prompt}seq -f line-%g 20", *lines, f"{prompt}echo done", "done", prompt]
    assert "".join(session.tail(history=True).split()) == "".join(" ".join(whole).split())
    earlier, _, shown = terminal.contents().partition("earlier-40\n")
    assert "".join(f"earlier-{number}\n" for number in range(1, 40)) in earlier
    assert "".join(shown.split()) == "".join(" ".join(whole).split())


def test_a_program_gets_the_terminals_colours_from_its_very_start(world, daemon):
    asker = (
        "import os, tty; tty.setraw(0); os.write(1, b'\\033]11;?\\a')\n"
        "while True: print(os.read(0, 99), end='\\r\\n')"
    )
    start = f"{SESSION} start --detach --name asker {shlex.join([sys.executable, '-c', asker])}"
    colours = r"printf '\033]10;#111111\a\033]11;#%s\a'"
    script = f"{colours} fafbfc; {start}; read go; {colours} 000010; {SESSION} attach"
    terminal = world.terminal(["sh", "-c", script])
    terminal.see("^asker")
    session = Named(world, "asker")

    session.see("11;rgb:fafa/fbfb/fcfc")

    terminal.type("\r")
    terminal.see("fcfc")
    terminal.type("!")
    session.see(r"\A.*\nb'!'\Z")


def test_a_program_that_follows_dark_and_light_hears_of_a_new_viewers_colours(hold):
    session = hold(colours="ffffff 000000")
    session.write("\x1b[?2031h\x1b[?996n")
    session.wait_for_keys(b"\x1b[?997;1n")

    session.view().send(wire.COLOURS, b"000000 ffffff" + b" 123456" * 16)

    session.wait_for_keys(b"\x1b[?997;1n\x1b[?997;2n")
    session.write("\x1b]4;1;?\x07")
    until(lambda: b"4;1;rgb:1212/3434/5656" in session.heard(), session.heard)


def test_replies_are_taken_from_among_keys_wherever_a_read_ends():
    data = b"a\x1b]10;rgb:0/8/f\x07b\x1b]11;rgb:ffff/eeee/dddd\x1b\\\x1b[?62;22c\x1b[A\x1b"
    for cut in (5, 12, 30, 41, 47):
        replies = Replies()

        assert replies.keys_in(data[:cut]) + replies.keys_in(data[cut:]) == b"ab\x1b[A\x1b"
        assert replies.colours == "0088ff ffeedd"


def test_questions_that_wrap_or_hide_their_answer_are_waiting(hold):
    script = (
        "printf 'Overwrite the old file? [y/N] '; read a; echo; echo first;"
        "stty -echo; printf 'Kennwort: '; read a; stty echo; echo; echo second;"
        "git -c credential.helper= credential fill <<E\nurl=https://example.invalid\n\nE\n"
    )
    session = hold("sh", "-c", script, size=(26, 10))

    for question in (r"\[y\n/N\]", "Kennwort:", "Username", "Password"):
        session.see(question)
        until(lambda: "is waiting" in str(session.call("send", text="", enter=False)), session.tail)
        session.call("send", text="y", force=True)

    session.wait_for(state="exited", exit_code=0)
