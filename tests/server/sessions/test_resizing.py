import pytest

from protocol import viewer as wire
from tests.support.daemon import command_with_holders
from tests.support.sessions import REPAINTER, Held, faults
from tests.support.waiting import until

SIZES = [(70, 30), (140, 45), (60, 20), (110, 50), (85, 22), (150, 35), (64, 48), (100, 28)]

# Words, after eight resizes. "short" and "none" draw nothing that has left the screen.
MOST_DOUBLED = {"titled": 1400, "short": 0, "none": 0}


def resize_eight_times(session, viewer):
    for size in SIZES:
        session.resize_in(viewer, size)
    viewer.type(".")
    total = int(session.see(r"total (\d+)")[1])
    viewer.see(f"total {total}")
    return total


@pytest.mark.parametrize(
    "habit", ["fit", "titled", "short", "tall", "twice", "stream", "wipe", "rewind", "none"]
)
def test_no_word_is_doubled_or_lost_by_a_resize(hold, habit):
    session = hold(*REPAINTER, habit, size=(100, 30))
    session.see("busy")
    larger, terminal = session.view((160, 60)), session.attach(size=(100, 30))

    total = resize_eight_times(session, terminal)

    late = session.view(SIZES[-1])
    for viewer in (larger, late):
        viewer.wait_until_painted()
        viewer.see(f"total {total}")
    for text in (session.tail(history=True), *(v.contents() for v in (larger, late))):
        assert faults(text, total) == {"doubled": 0, "lost": 0}
    # A terminal's scrollback is never erased. So a program that draws rows again which are there
    # already has them twice, as it would without a session, but a screenful at most each time.
    found = faults(terminal.contents(), total)
    assert found["doubled"] <= MOST_DOUBLED.get(habit, total // 3)
    # Output that is on its way during a resize may be laid out for either size.
    assert found["lost"] == 0 or habit == "stream"


@pytest.mark.parametrize(("habit", "fault"), [("tall", "doubled"), ("short", "lost")])
def test_without_the_merge_words_are_doubled_and_lost(world, habit, fault):
    daemon = world.daemon(
        command=command_with_holders("server.sessions.holder.merge._MOST_FRAMES", 0)
    )
    session = Held(world, daemon, *REPAINTER, habit, size=(100, 30))
    session.see("busy")

    total = resize_eight_times(session, session.attach(size=(100, 30)))

    assert faults(session.tail(history=True), total)[fault] > 100


def test_a_shell_keeps_its_output_and_one_copy_of_the_line_being_typed(hold):
    session = hold("bash", "--norc", env={"PS1": "ready> "})
    terminal = session.attach()
    terminal.type("printf 'w%05d. ' $(seq 0 2999); echo\r")
    terminal.see(r"w02999\. *\nready>")
    terminal.type("echo half-typed")
    terminal.see("half-typed")

    for size in SIZES:
        session.resize_in(terminal, size)

    terminal.type("\r")
    terminal.see("^half-typed")
    for text in (session.tail(history=True), terminal.contents()):
        assert faults(text, 3000) == {"doubled": 0, "lost": 0}
        assert text.count("echo half-typed") == 1


def test_a_drag_is_one_resize_and_asking_for_the_current_size_is_none(hold):
    session = hold()
    viewer = session.view((80, 24))

    for columns in range(81, 121):
        viewer.send(wire.SIZE, b"%d 24" % columns)
    session.wait_for_size((120, 24))
    for size in ((120, 24), (90, 24), (120, 24)):
        viewer.resize(size)
    session.write("settled")
    viewer.see("settled")
    viewer.resize((50, 10))

    until(lambda: session.sizes() == ["120x24", "50x10"], session.sizes)


def test_the_grid_takes_the_smallest_size_of_the_viewers_that_are_in_view(hold):
    session = hold()
    wide, high = session.view((120, 20)), session.view((70, 50))
    session.wait_for_size((70, 20))

    wide.send(wire.HIDDEN)
    session.wait_for_size((70, 50))
    wide.resize((120, 20))
    high.close()
    session.wait_for_size((120, 20))
    wide.resize((60000, 60))
    session.wait_for_size((1000, 60))


def test_text_that_a_frame_has_nothing_to_do_with_is_kept(hold):
    session = hold()
    session.write("An answer that the person has yet to read, in full.")
    session.see("in full")

    session.view((60, 20))
    until(session.sizes)
    session.write("\x1b[H\x1b[2JSomething else altogether, and long enough to match.")

    session.see("Something else")
    assert "has yet to read, in full." in session.tail(history=True)
