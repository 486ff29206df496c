import json
import shlex
import termios
import threading

import pytest

from server.agents import PROMPTS_ON_SCREEN
from server.sessions.holder.activity import Activity, Reading
from tests.support.scratch import COMMAND

QUESTION = "Do you want to proceed?\r\n❯ 1. Yes\r\n  2. No\r\n"


def report(state):
    return f"\x1b]7501;state={state}:app=test\x1b\\"


def test_an_agents_own_reports_come_first(hold):
    session = hold()
    session.write("\x1b]7501;?\x1b\\")
    session.wait_for_keys(b"\x1b]7501;?\x1b\\")

    for said, state in (("blocked", "waiting"), ("working", "working"), ("done", "idle")):
        session.write(f"{QUESTION}{report(said)}text that changes\r\n")
        session.wait_for(state=state)


def test_hooks_say_when_a_turn_begins_and_ends(hold, scratch):
    def hook(event):
        payload = json.dumps({"session_id": "s", "cwd": str(scratch.workspace), "prompt": "p"})
        return f"printf %s {shlex.quote(payload)} | {shlex.join(COMMAND)} hook claude {event}"

    # It prints nothing at first, and all the time afterwards.
    script = f"stty -echo; read a; {hook('UserPromptSubmit')}; read b; {hook('Stop')}; "
    session = hold("sh", "-c", script + "while sleep 0.1; do date +%N; done")
    session.wait_for(state="idle")
    viewer = session.view()

    viewer.send(b"i", b"\n")
    session.wait_for(state="working")
    viewer.send(b"i", b"\n")
    session.see(r"\d\n\d+\n\d")
    assert session.summary()["state"] == "idle"


def test_changing_text_is_work_and_a_colour_animation_is_not(hold):
    session, stop, text = hold(), threading.Event(), ["\r{}"]

    def animate():
        for step in range(10**6):
            session.write(text[0].format(step % 200))
            if stop.wait(0.05):
                return

    session.wait_for(state="idle")
    thread = threading.Thread(target=animate)
    thread.start()
    try:
        session.wait_for(state="working")
        text[0] = "\r\x1b[38;5;{}mshimmer"
        session.wait_for(state="idle")
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize(
    ("text", "state"),
    [
        (QUESTION, "waiting"),
        ("│ ● 1. Allow once\n│   2. No", "waiting"),
        ("› 1. Review hooks\n  2. Trust all and continue", "waiting"),
        ("Overwrite it? [y/N]", "waiting"),
        (" Allow once   Allow always   Reject", "waiting"),
        ("The steps:\n1. Yes is the answer\n2. No is not", "idle"),
        ("Overwrite it? [y/N] y\n$", "idle"),
    ],
)
def test_a_question_on_the_screen_is_waiting(text, state):
    activity = Activity(0, PROMPTS_ON_SCREEN)
    activity.saw(text.replace("\r", ""), 1)
    assert activity.state(100) == state


LINES = termios.ICANON | termios.ECHO


@pytest.mark.parametrize(
    ("line", "modes", "typed", "states"),
    [
        ("Continue connecting (yes/no/[fingerprint])? ", 0, "", "waiting waiting"),
        ("[sudo] password for me: ", 0, "", "waiting waiting"),
        ("Passwort: ", termios.ICANON, "half", "waiting waiting"),
        ("Touch the key, then Enter", termios.ICANON, "", "working waiting"),
        ("Stage this hunk [y,n,q,a,d,e,?]? ", LINES, "", "working waiting"),
        ("Username: m", LINES, "m", "working waiting"),
        ("> Fix this password:", 0, "Fix this password:", "working idle"),
        ("$ echo why?", LINES, "echo why?", "working idle"),
        ("Compiling...", LINES, "", "working idle"),
        ("", termios.ICANON, "", "working idle"),
    ],
)
def test_the_terminals_modes_show_a_question_at_once_or_when_it_stands(line, modes, typed, states):
    activity = Activity(0)
    activity.typed(typed.encode(), 0)
    activity.saw(f"Earlier\n{line}".rstrip(), 1, Reading(line, modes))
    assert f"{activity.state(1.1)} {activity.state(100)}" == states


def test_the_echo_of_typing_is_no_work():
    activity = Activity(0)
    activity.typed(b"a", 50)
    activity.saw("> a", 50.2)
    assert activity.state(50.3) == "idle"
    activity.typed(b"\r", 50.4)
    activity.saw("> a\nthinking", 50.6)
    assert activity.state(50.7) == "working"


def test_a_turn_that_ends_with_no_hook_does_not_work_for_ever():
    activity = Activity(0)
    activity.hooked("working", 10)
    assert (activity.state(15), activity.state(25)) == ("working", "idle")


def test_the_report_of_an_agent_that_died_in_a_shell_is_forgotten(hold):
    session = hold("bash", "--norc", env={"PS1": "ready> "})
    viewer = session.view()
    viewer.send(b"i", b"sh -c \"printf '\\033]7501;state=blocked\\a'; cat\"\r")
    session.wait_for(state="waiting")

    viewer.send(b"i", b"\x03")

    session.wait_for(state="idle")


@pytest.mark.parametrize(("ending", "code"), [("exit 7", 7), ("kill -9 $$", 137)])
def test_an_exited_session_keeps_its_code_and_screen_until_dismissed(hold, daemon, ending, code):
    session = hold("sh", "-c", f"echo farewell; {ending}")

    assert session.call("wait", states=["waiting"])["result"]["exit_code"] == code

    assert session.tail() == "farewell"
    assert session.call("kill")["result"]["dismissed"]
    assert daemon.status()["sessions"] == []


def test_a_long_text_is_sent_as_one_paste_and_then_enter(hold):
    session = hold()
    session.write("\x1b[?2004hready")
    session.see("ready")
    lines = [f"line {number} é" for number in range(20_000)]

    assert session.call("send", text="\r\n".join(lines))["result"]["state"] == "working"

    session.wait_for_keys(b"\x1b[200~" + "\n".join(lines).encode() + b"\x1b[201~\r")


@pytest.mark.parametrize("prompt", [report("blocked") + "\x1b[?2004h?", QUESTION])
def test_sending_is_refused_at_a_prompt_unless_forced(hold, prompt):
    session = hold()
    session.write(prompt)
    session.see(r"\?")

    assert "waiting for an answer" in session.call("send", text="go on")["error"]["message"]

    session.call("send", text="2", force=True, enter=False)
    session.wait_for_keys(b"2")


def test_enter_is_not_sent_to_a_prompt_that_came_with_the_paste(hold):
    script = (
        "stty raw -echo; printf ready; head -c 1 >/dev/null; printf '\\033]7501;state=blocked\\a'"
    )
    session = hold("sh", "-c", script + "; cat")
    session.see("ready")

    assert "but not Enter" in session.call("send", text="go")["error"]["message"]


def test_a_prompt_that_ends_like_a_question_is_sent(hold):
    session = hold("bash", "--norc", env={"PS1": "ready> "})
    session.see("ready>")

    assert "result" in session.call("send", text="echo asked # Ask before deleting (y/n)")

    session.see("^asked$")


def test_a_line_that_the_terminal_would_cut_is_refused(hold):
    session = hold("sh", "-c", "wc -c")

    assert "cuts at 4095 bytes" in session.call("send", text="x" * 4096)["error"]["message"]

    session.call("send", text="x" * 4095)
    session.view().send(b"i", b"\x04")
    session.see("^4096$")


def test_a_program_that_suspends_itself_is_resumed(hold):
    session = hold("sh", "-c", "kill -STOP 0; echo once; read a; kill -STOP 0; echo twice")
    session.see("once")

    session.call("send", text="go")

    session.see("twice")


def test_text_that_could_end_the_paste_is_refused(hold):
    session = hold()

    refusal = session.call("send", text="a\x1b[201~\ryes")["error"]["message"]

    assert "control character '\\x1b'" in refusal
    session.call("send", text="next", enter=False)
    session.wait_for_keys(b"next")


def test_input_that_a_program_does_not_read_is_limited(hold):
    session = hold("sh", "-c", "stty raw -echo; echo deaf; sleep 100")
    session.see("deaf")
    assert "result" in session.call("send", text="x" * 5_000_000, enter=False)

    refusal = session.call("send", text="x" * 5_000_000, enter=False)

    assert "limit of 8 MiB" in refusal["error"]["message"]
