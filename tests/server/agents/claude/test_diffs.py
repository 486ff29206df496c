import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings

from tests.support.raw_agent import diff_call
from tests.support.texts import texts


def test_an_accept_returns_the_text_and_writes_nothing(daemon, propose, path):
    call, preview = propose(path)
    assert (preview["old"], preview["new"], preview["status"]) == ("old\n", "new\n", "modified")

    daemon.call("accept", id=preview["id"])

    assert call.texts() == ["FILE_SAVED", "new\n"]
    assert path.read_text() == "old\n"


def test_a_rejected_new_file_leaves_nothing_on_disk(daemon, propose, folder):
    call, preview = propose(folder / "sub/new.txt")
    assert (preview["old"], preview["status"]) == ("", "created")

    daemon.call("reject", id=preview["id"], reason="no")

    assert call.texts() == ["DIFF_REJECTED", "tab"]
    assert list(folder.iterdir()) == []


def test_any_untouched_text_comes_back_exactly(daemon, propose, path):
    @settings(max_examples=40)
    @given(texts)
    def check(text):
        call, preview = propose(path, text)
        daemon.call("accept", id=preview["id"])
        assert call.accepted() == preview["proposed"] == text

    check()


def test_close_tab_rejects_only_the_callers_preview(agent, connect, propose, path):
    ours, other_tab = propose(path)[0], propose(path, tab="other")[0]
    theirs, _ = propose(path, by=connect())

    assert [agent.close_tab() for _ in range(3)] == [["TAB_CLOSED"]] * 3

    assert ours.rejected()
    assert other_tab.is_pending()
    assert theirs.is_pending()


def test_close_all_closes_only_the_callers_previews(daemon, agent, connect, propose, path):
    ours = [propose(path, tab=tab)[0] for tab in "ab"]
    theirs = [propose(path, f"{n}\n", tab="a", by=connect()) for n in range(2)]

    assert agent.tool("closeAllDiffTabs").texts() == ["CLOSED_2_DIFF_TABS"]
    assert agent.tool("closeAllDiffTabs").texts() == ["CLOSED_0_DIFF_TABS"]

    assert all(call.rejected() for call in ours)
    for number, (call, preview) in enumerate(theirs):
        daemon.call("accept", id=preview["id"])
        assert call.accepted() == f"{number}\n"


def test_a_burst_for_one_tab_name_leaves_the_last(daemon, agent, path):
    *replaced, last = [agent.open_diff(path, f"{number}\n") for number in range(20)]

    assert all(call.rejected() for call in replaced)
    (preview,) = daemon.previews()
    daemon.call("accept", id=preview["id"])
    assert last.accepted() == "19\n"


def test_a_close_sent_with_its_open_does_not_overtake_it(daemon, raw, path):
    params = {"name": "close_tab", "arguments": {"tab_name": "tab"}}

    raw.send(diff_call(1, path, "new\n"), {**diff_call(2, path, ""), "params": params})

    answers = {r["id"]: r["result"]["content"][0]["text"] for r in (raw.read(), raw.read())}
    assert answers == {1: "DIFF_REJECTED", 2: "TAB_CLOSED"}
    assert daemon.previews() == []


def test_a_cancelled_call_is_rejected_and_no_other(agent, connect, propose, path):
    call, kept = propose(path)[0], propose(path, tab="other")[0]
    theirs, _ = propose(path, by=connect())
    assert theirs.id == call.id

    for request_id in (call.id, call.id, str(kept.id), 999):
        agent.send(method="notifications/cancelled", params={"requestId": request_id})

    assert call.rejected()
    assert kept.is_pending()
    assert theirs.is_pending()


def test_a_disconnect_withdraws_only_that_agents_previews(daemon, connect, raw, propose, path):
    kept, preview = propose(path)
    polite = connect()
    propose(path, by=polite)
    raw.send(diff_call(1, path, "new\n"))
    daemon.wait_for_previews(3)

    polite.close()
    raw.close()

    assert daemon.wait_for_previews(1)[0]["id"] == preview["id"]
    assert kept.is_pending()


def test_a_diff_sent_as_a_notification_leaves_no_preview(daemon, agent, path):
    agent.send(method="tools/call", params=diff_call(0, path, "new\n")["params"])
    agent.request("ping").reply()

    assert daemon.previews() == []
    assert None not in agent.replies


def test_a_relative_path_resolves_from_the_agents_root(propose, path):
    _, preview = propose("sub/../a.txt")

    assert (preview["path"], preview["display_path"]) == (str(path), "a.txt")
    assert preview["old"] == "old\n"


def test_without_roots_it_resolves_from_the_agents_process(connect, propose, scratch, path):
    options = {"cwd": path.parent, "env": scratch.env, "stdin": subprocess.PIPE}
    with subprocess.Popen(["cat"], **options) as process:
        _, preview = propose("a.txt", by=connect(folder=None, pid=process.pid))

    assert preview["path"] == str(path)


def test_with_no_known_folder_a_relative_path_is_refused(connect):
    error = connect(folder=None).open_diff("a.txt", "new\n").error()

    assert error["code"] == -32001
    assert "a.txt is relative" in error["message"]


def test_a_path_is_real_and_taken_literally(propose, folder):
    real = folder / "~ $HOME %41 [a]*?#`x`\n'\".txt"
    real.write_text("old\n")
    (folder / "link").symlink_to(real)

    for name in (real.name, "link"):
        _, preview = propose(name)
        assert (preview["path"], preview["old"]) == (str(real), "old\n")


@pytest.mark.parametrize("overwrites", [False, True])
def test_a_move_is_compared_with_the_old_path(daemon, agent, path, overwrites):
    target = path.with_name("b.txt")
    if overwrites:
        target.write_text("other\n")
    paths = {"old_file_path": str(path), "new_file_path": str(target)}
    call = agent.tool("openDiff", **paths, new_file_contents="new\n", tab_name="tab")

    preview = daemon.call("show", id=daemon.wait_for_previews(1)[0]["id"])["result"]
    assert (preview["path"], preview["old"]) == (str(target), "old\n")
    assert preview["warnings"] == [
        "compared with a.txt" + ", and overwrites this file" * overwrites
    ]

    path.write_text("newer\n")
    assert "a.txt was changed" in daemon.call("accept", id=preview["id"])["error"]["message"]
    path.write_text("old\n")
    daemon.call("accept", id=preview["id"])
    assert call.accepted() == "new\n"


def test_each_of_three_edits_starts_from_the_last(daemon, propose, path):
    for text in ("1\n", "2\n", "3\n"):
        call, preview = propose(path, text)
        assert preview["old"] == path.read_text()
        daemon.call("accept", id=preview["id"])
        path.write_text(call.accepted())


RIVALS = {
    "close_tab": lambda daemon, agent, preview: agent.close_tab(),
    "replacement": lambda daemon, agent, preview: agent.open_diff(preview["path"], "rival\n"),
    "reject": lambda daemon, agent, preview: daemon.call("reject", id=preview["id"]),
}


@pytest.mark.parametrize("rival", RIVALS)
def test_an_accept_that_is_confirmed_is_what_the_agent_gets(daemon, agent, propose, path, rival):
    with ThreadPoolExecutor(1) as pool:
        for number in range(10):
            call, preview = propose(path, f"{number}\n")
            accepting = pool.submit(daemon.call, "accept", id=preview["id"])
            # The accept gets a head start that differs from round to round.
            for _ in range(number % 3):
                daemon.status()
            RIVALS[rival](daemon, agent, preview)

            if "result" in accepting.result():
                assert call.accepted() == f"{number}\n"
            else:
                assert accepting.result()["error"]["code"] == -32005
                assert call.rejected()


@pytest.mark.parametrize("rival", RIVALS)
def test_an_accepted_preview_keeps_file_saved(daemon, agent, propose, path, rival):
    call, preview = propose(path)
    daemon.call("accept", id=preview["id"])

    RIVALS[rival](daemon, agent, preview)

    assert not call.is_pending()
    assert call.accepted() == "new\n"
    assert len(call.replies) == 1
