"""What a prompt says of a place, and when it is typed. The real agents are in tests/agents."""

import pytest

from protocol.asking import Excerpt, Finding
from server.sessions.prompt_text import compose


def finding(line, message="wrong"):
    return Finding(first=line, last=line, severity="ERROR", message=message)


def test_lines_cannot_end_their_quote_or_act_as_keys():
    excerpt = Excerpt(path="/a.md", first=1, last=2, lines=["```\r", "\x1b[201~"])

    assert (
        compose("!why", excerpt).text == "About /a.md:1-2\n\n````\n```\n\\x1b[201~\n````\n\n!why "
    )


def test_a_whole_file_has_the_diagnostics_nearest_to_the_cursor():
    found = [*map(finding, range(1, 50)), finding(50, 'not password = "hunter22"')]

    text = compose("fix", Excerpt(path="/a.py", first=50, diagnostics=found)).text

    assert text.startswith("About /a.py (my cursor is on line 50)\n\nDiagnostics:\n- line 31, ")
    assert text.endswith("- line 50, error: (kept back)\n- and 30 more\n\nfix ")


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [(".env", "a", "private"), ("link", "a", "private"), ("a.py", 'token = "hunter22"', "secret")],
)
def test_only_the_place_of_what_is_private_is_given(tmp_path, name, line, cause):
    (tmp_path / "link").symlink_to(".env")
    path = str(tmp_path / name)
    excerpt = Excerpt(path=path, first=1, last=1, lines=[line], diagnostics=[finding(1)])

    prompt = compose("why", excerpt)

    assert prompt.text == f"About {path}:1\n\nwhy "
    assert cause in prompt.left_out


def test_no_key_goes_to_a_dialog_and_no_enter_after_a_paste_that_was_ignored(hold):
    session = hold()
    for shown, cause in [("Go on? [y/N] ", "waiting"), ("\r\nenter select · esc back", "dialog")]:
        session.write(shown)
        session.see(shown.strip()[:5])
        session.wait_for(state="waiting" if cause == "waiting" else "idle")
        assert cause in session.call("ask", text="hello")["error"]["message"]
    assert "no longer holds" in session.call("ask", text="hi", agent="claude")["error"]["message"]
    session.write("\x1b[2J\x1b[?2004ha list with no hints")
    session.see("no hints")

    assert "no Enter followed" in session.call("ask", text="hello")["error"]["message"]

    session.wait_for_keys(b"\x1b[200~hello \x1b[201~")
