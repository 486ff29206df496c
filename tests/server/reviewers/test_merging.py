"""What merges, and what does not. tests/web/test_reviewers.py takes each reviewer through it."""

import pytest

from tests.support.turns import LINES, with_lines

FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.removesuffix("\n"),
}


def accept(daemon, **options):
    return daemon.call("accept", id=daemon.wait_for_previews(1)[0]["id"], **options)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_merge_keeps_the_form_of_the_file(daemon, agent, scratch, form):
    call = agent.open_diff(scratch.file("a.txt", form(LINES)), form(with_lines(_20="theirs")))
    daemon.wait_for_previews(1)
    scratch.file("a.txt", form(with_lines(_2="mine")))

    assert accept(daemon)["error"]["data"]["merged"]["text"] == with_lines(_2="mine", _20="theirs")
    assert accept(daemon)["result"]["ending"]["kind"] == "accepted"
    assert call.accepted() == form(with_lines(_2="mine", _20="theirs"))


def test_a_proposal_with_lf_merges_with_a_crlf_file(daemon, agent, scratch):
    call = agent.open_diff(scratch.file("a.txt", FORMS["CRLF"](LINES)), with_lines(_20="theirs"))
    daemon.wait_for_previews(1)
    scratch.file("a.txt", FORMS["CRLF"](with_lines(_2="mine")))

    assert "overwrites" not in accept(daemon, force=True)["result"]
    assert call.accepted() == with_lines(_2="mine", _20="theirs")


@pytest.mark.parametrize(
    ("saved", "overwrites"),
    [
        (with_lines(_2="mine", _10="a", _11="b", _20="c"), "lines 10-11, 20"),
        (b"\0binary", "the whole file"),
    ],
    ids=["conflicts", "no text"],
)
def test_forcing_names_what_it_overwrites(daemon, agent, scratch, saved, overwrites):
    agent.open_diff(scratch.file("a.txt", LINES), with_lines(_10="one", _20="two"))
    daemon.wait_for_previews(1)
    scratch.file("a.txt", saved)

    assert accept(daemon)["error"]["data"] == {"overwrites": overwrites}
    assert accept(daemon, force=True)["result"]["overwrites"] == overwrites
