import random

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from protocol import viewer as wire
from server.sessions import Size
from server.sessions.holder import painting, stream
from server.sessions.holder.grid import Grid
from tests.support.terminal import with_history
from tests.support.waiting import until

LINES = "".join(f"line {number}\r\n" for number in range(60))
SCREENS = {
    "history": LINES,
    "blank rows at the end": LINES + "\r\n" * 5,
    "colours": "\x1b[31mred \x1b[1;48;2;1;2;3mbold \x1b[0;38;5;200mpen",
    "wide text": "漢字🙂 " * 30,
    "a wrap that is pending": "x" * 80,
    "a wrapped line across the top": "y" * 2500,
    "the alternate screen": LINES + "\x1b[?1049h\x1b[5;5Hfull screen",
    "a scroll region": LINES + "\x1b[3;8r\x1b[8;1Hinside",
    "origin mode": "\x1b[5;10r\x1b[?6h\x1b[2;3Hinside",
    "insert mode": "abcdef\r\x1b[4h",
    "no wrap": "z" * 100 + "\x1b[?7l" + "\r\n" + "q" * 78,
    "line drawing": "\x1b(0lqk",
    "input modes": "\x1b[?1h\x1b[?1002h\x1b[?1006h\x1b[?2004h\x1b[?25l\x1b[>1u",
}
QUERIES = [
    *("[c", "[>c", "[6n", "[5n", "[>q", "[?u", "[?2026$p", "[18t", "[14t", "[?996n", "Z"),
    *("]11;?\x07", "]4;1;?\x1b\\", "]52;c;?\x07", "]7501;?\x1b\\", "P$qm\x1b\\", "P+q544e\x1b\\"),
    *("_Gi=1,a=q,s=1,v=1,f=24;AAAA\x1b\\", "[?2048h"),
]


def state_of(grid):
    columns, rows = grid.size
    styles = [grid.style(column, row) for row in range(0, rows, 2) for column in range(columns)]
    modes = [grid.mode(number) for number in (1, 6, 7, 25, 1002, 1006, 1049, 2004)]
    flags = grid.get("kitty_keyboard_flags", "uint8_t")
    return grid.text(), grid.contents().replace("\n", ""), grid.cursor, styles, modes, flags


@pytest.mark.parametrize("output", SCREENS.values(), ids=SCREENS)
def test_a_viewer_that_comes_late_is_as_one_that_saw_everything(hold, output):
    session, witness = hold(), with_history((80, 24))
    session.write(output + "\x1b[6n")
    asked = until(session.heard)
    witness.feed(output)

    viewer = session.view()

    viewer.wait_until_painted()
    assert state_of(viewer.grid) == state_of(witness)
    for more in ("more lqk\r\n" * 3 + "1", "\x1b[?1049l\r\n2"):
        session.write(more)
        witness.feed(more)
        until(lambda: state_of(viewer.read().grid) == state_of(witness), viewer.screen)
    assert (session.heard(), session.sizes()) == (asked, [])


def test_ten_thousand_lines_of_history_are_kept_and_repainted(hold):
    session = hold("sh", "-c", "seq 30000; cat")
    session.see("^30000")

    viewer = session.view()

    viewer.wait_until_painted()
    for text in (session.tail(history=True), viewer.contents()):
        assert text.split()[-10_000:] == list(map(str, range(20_001, 30_001)))


@pytest.mark.parametrize("size", [(80, 24), (30, 8), (120, 50)])
def test_the_screen_comes_before_the_history_and_is_not_left_in_it(hold, size):
    session = hold()
    session.write(LINES + "x" * 70 + "\r\nprompt")
    session.see("prompt")

    viewer = session.view(size)

    viewer.wait_until_painted()
    early = with_history(size)
    early.feed(bytes(viewer.raw).partition(b"\x1b[?2026h")[0])
    assert early.contents() == early.text()
    assert early.text().split("\n")[-3:] == ["line 59", "x" * min(size[0], 70), "prompt"]
    assert (viewer.contents(), viewer.resets) == (session.tail(history=True), 1)


def test_only_the_grid_answers_queries(hold):
    alone, watched = hold(), hold()
    terminals = watched.attach(), watched.attach()

    for session in (alone, watched):
        session.write("".join(f"\x1b{query}" for query in QUERIES) + "done\x1b[7;7H\x1b[6n")
        until(lambda session=session: session.heard().endswith(b"\x1b[7;7R"), session.heard)
    for terminal in terminals:
        terminal.see("done")
        terminal.type("!")

    assert b"\x1b[1;1R" in alone.heard()
    watched.wait_for_keys(alone.heard() + b"!!")


def test_titles_bells_and_the_clipboard_reach_viewers_of_every_size(hold):
    session = hold()
    viewers = session.view(), session.view((100, 40))
    session.write("ready")
    for viewer in viewers:
        viewer.see("ready")

    session.write("\x1b]2;title\x07\x1b]52;c;aGk=\x07\x07 sent")

    for viewer in viewers:
        viewer.see("sent")
        assert b"\x1b]2;title\x07\x1b]52;c;aGk=\x07\x07" in viewer.raw


def test_several_viewers_watch_and_type(hold):
    session = hold("cat")
    first, second = session.view(), session.view((120, 40))

    first.send(wire.INPUT, b"one ")
    second.see("one")
    second.send(wire.INPUT, b"two")

    first.see("one two")
    second.see("one two")


def test_a_viewer_that_does_not_read_holds_nobody_up_and_is_repainted(hold, daemon):
    session = hold("sh", "-c", "read go; yes 'a line of a flood' | head -n 2500000; seq 50; cat")
    stuck, process = session.view(), psutil.Process(daemon.process.pid)
    terminal = session.attach()
    before = process.memory_info().rss

    terminal.type("\r")
    terminal.see("^50$", timeout=100)

    # The flood is 47 MB.
    assert process.memory_info().rss - before < 30_000_000
    stuck.see("^50$")
    assert len(stuck.raw) < 5_000_000
    assert stuck.screen() == session.tail()


def test_a_hidden_viewer_gets_what_it_missed_once_and_keeps_its_history(hold):
    session = hold()
    viewer = session.view()
    for batch in range(4):
        viewer.resize((80, 24))
        session.write(f"shown {batch}\r\n")
        viewer.see(f"shown {batch}")
        viewer.send(wire.HIDDEN)
        viewer.send(wire.INPUT, b"h")
        session.wait_for_keys(b"h" * (batch + 1))
        session.write("".join(f"missed {batch}.{line}\r\n\r\n" for line in range(batch * 11 + 1)))
        session.see(rf"missed {batch}\.{batch * 11}")
        assert f"missed {batch}" not in viewer.screen()

    viewer.resize((80, 24))

    viewer.see(r"missed 3\.33")
    assert viewer.contents() == session.tail(history=True)
    assert viewer.resets == 1


def test_a_viewer_of_an_exited_session_gets_its_screen_and_its_code(hold):
    session = hold("sh", "-c", "echo last words; exit 3")
    session.wait_for(state="exited")

    viewer = session.view((40, 10))

    assert until(lambda: viewer.read().ending) == (wire.EXIT, "3")
    assert viewer.screen() == "last words"


@pytest.mark.parametrize(
    ("kind", "payload"), [(b"?", b""), (wire.SIZE, b"0 0"), (wire.SIZE, b"9999999 1"), (b"s", b"x")]
)
def test_a_bad_frame_ends_that_viewer_alone(hold, kind, payload):
    session = hold("cat")
    bad, good = session.view(), session.view()

    bad.send(kind, payload)

    assert "cannot be read" in until(lambda: bad.read().ending)[1]
    good.send(wire.INPUT, b"alive")
    good.see("alive")


PIECES = st.one_of(
    st.binary(max_size=6),
    st.sampled_from([f"\x1b{query}".encode() for query in QUERIES]),
    st.sampled_from(
        [b"\x1b", b"[", b"]", b"P", b"?", b"6", b"n", b"c", b"\x07", b"\x1b\\", b"\r\n"]
    ),
    st.sampled_from([text.encode() for text in SCREENS.values()]),
)


@settings(max_examples=300)
@given(st.lists(PIECES, max_size=12), st.integers(1, 40))
def test_whatever_a_program_writes_no_viewer_is_made_to_answer(pieces, step):
    data, splitter, answers = b"".join(pieces), stream.Splitter(), []
    grid, viewer = Grid(Size(80, 24)), with_history((80, 24))
    viewer.on_reply(answers.append)

    for start in range(0, len(data), step):
        output = splitter.whole(data[start : start + step])
        grid.feed(output)
        viewer.feed(stream.without_queries(output))
    viewer.feed(painting.everything(grid, grid.size) + painting.input_modes(grid))
    viewer.feed(painting.drawing_state(grid) + painting.cursor(grid))

    assert answers == []


WIDE = ["漢字かな" * 9, "🙂x" * 11, "a", "\r\n", "\x1bV", "\x1b[2;5r", "\x1b[3;7H", "\x1b[3@"]
SWITCHES = [f"\x1b[?{mode}{way}" for mode in (6, 7, 47, 1049) for way in "hl"]
SIZES = st.builds(Size, st.integers(2, 50), st.integers(2, 10))


@settings(max_examples=500)
@given(st.lists(st.sampled_from(WIDE) | st.sampled_from(SWITCHES) | SIZES, min_size=8, max_size=30))
def test_a_grid_can_be_painted_after_resizes_that_cut_wide_characters(steps):
    grid = Grid(Size(30, 8))
    for step in [*steps, "\x1b[?47h"]:
        grid.resize(step) if isinstance(step, Size) else grid.feed(step)

    assert "\x1b[?1049h" in painting.everything(grid, grid.size)


def test_a_narrower_viewer_sees_the_wide_text_of_a_full_screen_program(hold):
    session = hold()
    session.write("before\x1b[?1049h\x1b[H" + "漢字" * 15)
    session.see("漢字")

    viewer = session.view((11, 5))

    viewer.wait_until_painted()
    assert viewer.screen() == "漢字漢字漢"
    assert session.tail(history=True) == "before\n漢字漢字漢"


def test_random_bytes_while_resizing_crash_nothing(hold):
    session, chance = hold(), random.Random(7)
    viewers = session.view(), session.view((90, 30))
    fragments = [
        b"\x1b[",
        b"\x1b]",
        b"\x1b[?1049h",
        b"\x1b[2J",
        b"\x1b[H",
        b"999999",
        b";",
        b"\x1bc",
    ]

    for size in ((2, 2), (60, 25), (3, 30), (80, 24)):
        viewers[0].resize(size)
        for _ in range(20):
            noise = (chance.choice(fragments) + chance.randbytes(20) for _ in range(300))
            session.write(b"".join(noise))
            viewers[1].read()
        session.wait_for_size(size)
    session.write("\x18\x1b\\\x1bcstill here")

    for viewer in viewers:
        viewer.see("still here")
    assert "still here" in session.tail(history=True)
