import re
import shlex
import signal

import psutil
import pytest

from tests.support.scratch import COMMAND
from tests.support.sessions import PAINTED
from tests.support.waiting import until

SESSION = shlex.join([*COMMAND, "session"])
FULL_SCREEN = "\x1b[?1049h\x1b[?1003h\x1b[?1006h\x1b[?2004h\x1b[?25l\x1b[>1u\x1b[3;9r\x1b[41m\x1b(0"
MODES = (25, 1003, 1006, 1049, 2004)


@pytest.fixture
def shell(world):
    terminal = world.terminal(["sh", "-i"], env={"PS1": "outside> "}, size=(80, 24))
    terminal.see("outside>")
    return terminal


def test_start_attaches_and_the_program_outlives_the_terminal(world, daemon):
    first = world.terminal([*COMMAND, "session", "start", "sh", "-c", "stty size; cat"])
    first.see("^30 100$")
    first.type("before\r")
    first.see("before\nbefore")

    first.process.send_signal(signal.SIGHUP)
    first.process.wait()

    second = world.terminal([*COMMAND, "session", "attach"])
    second.see("^30 100\nbefore\nbefore")
    second.type("\x04")
    second.see("sh exited with code 0")


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("\x1c", r"Detached[\s\S]*code 0"),
        ("\x1b[92;5u", "Detached"),
        ("\x1b[27;5;92~", "Detached"),
        ("signal", "code 143"),
        ("exit", r"exited with code 129[\s\S]*code 129"),
        ("holder", r"holder has gone[\s\S]*code 1"),
    ],
)
def test_the_terminal_is_restored_however_attaching_ends(shell, hold, daemon, ending, message):
    session = hold()
    before = shell.settings(), [shell.has_mode(mode) for mode in MODES]
    shell.type(f"echo earlier output; {SESSION} attach; echo code $?\r")
    session.wait_for(viewers=1)
    session.write(FULL_SCREEN + "FULL")
    shell.see("FULL")
    assert shell.has_mode(1003)

    if ending == "signal":
        psutil.Process(shell.process.pid).children()[0].terminate()
    elif ending == "exit":
        session.call("kill")
    elif ending == "holder":
        psutil.Process(session.pid).parent().kill()
    else:
        shell.type(ending)

    shell.see(message)
    shell.see(r"outside>\s*\Z")
    assert (shell.settings(), [shell.has_mode(mode) for mode in MODES]) == before
    assert shell._grid.get("kitty_keyboard_flags", "uint8_t") == 0
    assert "\nearlier output\n" in shell.contents()
    assert shell.style(*shell.cursor()) == shell.style(79, 23)
    assert session.heard() == b""


def test_mouse_paste_and_modified_keys_pass_through(hold):
    session = hold()
    terminal = session.attach()
    keys = "\x03\x1a\x13\x1b[<0;5;5M\x1b[13;2u\x1b[1;5A\x1b[200~a\x1cb\r\x1b[201~é"

    terminal.type(keys + "\x1clost on purpose")

    terminal.see("Detached")
    session.wait_for_keys(keys.encode())


def test_a_long_paste_arrives_whole_and_once(hold):
    session = hold()
    terminal = session.attach()
    paste = "\x1b[200~" + "".join(f"line {number}\r" for number in range(50_000)) + "\x1b[201~"

    terminal.type(paste)

    session.wait_for_keys(paste.encode())


def test_the_detach_key_can_be_another_and_works_while_the_holder_is_stuck(hold):
    session = hold()
    terminal = session.attach("--detach-key", "ctrl-q")
    terminal.type("\x1c")
    session.wait_for_keys(b"\x1c")

    holder = psutil.Process(session.pid).parent()
    holder.suspend()
    try:
        terminal.type("x" * 500_000 + "\x11")
        terminal.see("Detached")
    finally:
        holder.resume()


def test_an_unknown_name_leaves_the_screen_alone(shell, hold):
    hold("cat")

    shell.type(f"clear; echo kept; {SESSION} attach dog\r")

    shell.see(r"\Akept\ncode-preview: No session is called 'dog'. There are: cat\noutside>")


def test_a_session_cannot_show_itself(hold):
    hold("sh", "-c", f"{SESSION} attach sh").see("inside sh, which cannot show itself")


def test_neovim_runs_in_a_session_and_is_repainted_for_the_next_terminal(hold, scratch):
    session = hold("nvim", "--clean", scratch.file("a.txt", "first\n").name)
    first = session.attach()
    first.see("^first")
    session.call("rename", new_name="editor")
    session.name = "editor"
    # The holder takes calls in order, so it has the name once it has answered this one.
    session.tail()
    first.type("Asecond\x1b")
    first.see("firstsecond")
    first.type("\x1c")
    first.see("Detached.*attach editor")

    second = session.attach(size=(60, 15))

    until(lambda: "a.txt [+]" in second.screen().split("\n")[13], second.screen)
    second.type(":wq\r")
    second.see("exited with code 0")
    assert (scratch.workspace / "a.txt").read_text() == "firstsecond\n"


def test_attaching_loads_nothing_that_is_slow(world, hold):
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "session", "attach", hold("cat").name]
    terminal = world.terminal(command)
    until(lambda: PAINTED in terminal.raw, terminal.screen)

    loaded = {*re.findall(r"\| +([\w.]+)\r", terminal.raw.decode())}

    assert "server.cli.attaching" in loaded
    assert loaded & {"argparse", "json", "pathlib", "socket", "typing"} == set()
