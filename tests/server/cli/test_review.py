import json


def test_a_preview_is_listed_shown_and_accepted_with_no_editor(scratch, daemon, agent):
    path = scratch.file("a.txt", "one\ntwo\n")
    call = agent.open_diff(path, "one\nTWO\n")
    daemon.wait_for_previews(1)

    (listed,) = json.loads(scratch.cli("status", "--json").stdout)["previews"]
    assert listed == {
        "id": listed["id"],
        "path": str(path),
        "status": "modified",
        "agent": "Tester",
    }
    assert scratch.cli("show", listed["id"]).stdout.endswith(" one\n-two\n+TWO\n")
    assert scratch.cli("accept", listed["id"]).returncode == 0

    assert call.accepted() == "one\nTWO\n"
    assert path.read_text() == "one\ntwo\n"
