import json
import os
import re

import pytest

from tests.support.review import NEW, OLD, every_layout, new_and_existing
from tests.support.waiting import until

ACCEPTS = [":w<CR>", ":wq<CR>", ":x<CR>", "ZZ", ":update<CR>", ":CodePreview accept<CR>", "gA"]
REJECTS = [
    *(":q<CR>", ":q!<CR>", "ZQ", ":close<CR>", "<C-w>c", ":bwipeout<CR>", ":bdelete<CR>"),
    *(":CodePreview reject<CR>", ":CodePreview reject too long<CR>", "gRtoo long<CR>"),
]


@every_layout
@new_and_existing
def test_each_way_to_accept(review, exists):
    for keys in ACCEPTS:
        call = review.show()
        review.nvim.keys(keys)
        assert call.accepted() == NEW, keys
        review.assert_tidy()
    assert review.path.read_text() == OLD if exists else not review.path.exists()


@every_layout
@new_and_existing
def test_each_way_to_reject(review, layout, exists):
    for keys in REJECTS + [":tabclose<CR>"] * (layout != "vsplit"):
        call = review.show()
        review.nvim.keys(keys)
        assert call.rejected(), keys
        review.assert_tidy()
    assert review.path.exists() == exists


@every_layout
@new_and_existing
def test_a_correction_is_what_the_agent_gets(review):
    for keys in ACCEPTS:
        call = review.show()
        review.nvim.keys("/welcome<CR>cwhi<Esc>" + keys)
        assert call.accepted() == NEW.replace("welcome", "hi"), keys
        review.assert_tidy()


@every_layout
def test_the_preview_names_the_file_the_agent_and_how_to_decide(review):
    review.show()
    review.nvim.see(r"app\.py +Tester( in project)? +\+1 -1.*:w accept +:q reject")
    review.nvim.see("hello")
    review.nvim.see("welcome")
    assert review.nvim.eval("line('.')") == 2
    assert review.nvim.eval("synIDattr(synID(1, 1, 1), 'name')") == "pythonStatement"


def test_events_describe_the_preview(review):
    review.show()
    [listed] = review.daemon.previews()
    review.nvim.keys(":w<CR>")
    review.assert_tidy()
    about = {"id": listed["id"], "path": str(review.path), "status": "modified", "agent": "Tester"}
    about["owner"] = "Tester in project"
    assert review.nvim.events("Opened")[0].items() >= about.items()
    assert review.nvim.events("Closed") == [{**about, "ending": "accepted"}]


@pytest.mark.parametrize("layout", ["tab", "vsplit"])
def test_the_original_side_decides_too(review):
    for keys, answer in [(":w<CR>", "FILE_SAVED"), (":q<CR>", "DIFF_REJECTED")]:
        call = review.show()
        review.nvim.keys("<C-w>h" + keys)
        assert call.texts()[0] == answer
        review.assert_tidy()


@every_layout
def test_an_answer_given_elsewhere_closes_the_preview(review, world):
    call = review.show()
    assert review.agent.close_tab() == ["TAB_CLOSED"]
    assert call.rejected()
    review.assert_tidy()

    call = review.show()
    review.daemon.call("accept", id=review.daemon.previews()[0]["id"])
    assert call.accepted() == NEW
    review.assert_tidy()

    review.show()
    review.agent.close()
    review.assert_tidy()
    assert [e["ending"] for e in review.nvim.events("Closed")] == [
        "withdrawn",
        "accepted",
        "withdrawn",
    ]


@every_layout
def test_close_all_leaves_other_diffs_alone(review, world):
    review.nvim.command("vertical diffsplit app.py")
    review.remember()
    own = review.show(NEW + "# own\n")
    other = world.agent(review.daemon, name="Other").open_diff(review.path, NEW + "# other\n")
    review.wait_until_known(2)
    assert review.agent.tool("closeAllDiffTabs").texts() == ["CLOSED_1_DIFF_TABS"]
    assert own.rejected()
    review.nvim.wait_for_preview("# other")
    review.nvim.keys(":w<CR>")
    assert other.accepted() == NEW + "# other\n"
    review.assert_tidy()


@every_layout
@new_and_existing
@pytest.mark.parametrize("keys", [":w<CR>", ":wq<CR>"])
def test_a_file_that_changed_on_disk_needs_force(review, keys):
    call = review.show()
    review.path.write_text("newer\n")
    review.nvim.keys("/welcome<CR>cwhi<Esc>" + keys)
    review.nvim.see(r"⚠ app\.py was (changed|created) on disk")
    refusal = r"not accepted: app\.py was .*; :w! overwrites (line 1|the whole file)"
    until(lambda: re.search(refusal, review.nvim.messages()), review.nvim.messages)
    review.nvim.wait_for_preview("'hi '")
    assert call.is_pending()
    review.nvim.keys(":w!<CR>")
    assert call.accepted() == NEW.replace("welcome", "hi")
    review.assert_tidy()


@every_layout
def test_quitting_neovim_rejects_only_what_was_on_screen(review, start_nvim):
    shown, queued = review.show(), review.propose(NEW + "# queued\n", "second")
    review.wait_until_known(2)
    review.nvim.type(":qa\r")
    assert shown.rejected()
    until(lambda: not review.nvim.is_running())
    assert queued.is_pending()
    start_nvim().wait_for_preview("# queued")


def test_quitting_from_another_tab_rejects_nothing(review):
    call = review.show()
    review.nvim.type("gt:qa\r")
    until(lambda: not review.nvim.is_running())
    until(lambda: not review.daemon.status()["editors"])
    assert call.is_pending()


def test_wqa_accepts_the_preview_where_it_was_typed(review):
    shown, queued = review.show(), review.propose(NEW + "# queued\n", "second")
    review.wait_until_known(2)
    review.nvim.type(":wqa\r")
    assert shown.accepted() == NEW
    until(lambda: not review.nvim.is_running())
    assert queued.is_pending()


@every_layout
def test_opening_a_file_in_the_preview_window_decides_nothing(review):
    call = review.show()
    review.nvim.keys("/welcome<CR>cwhi<Esc>:edit notes.txt<CR>")
    review.nvim.see(r"app\.py waits for :CodePreview")
    assert call.is_pending()
    assert review.nvim.eval("[&winbar, &statuscolumn, &diff]") == ["", "", 0]
    review.nvim.keys(":CodePreview<CR>")
    review.nvim.wait_for_preview("'hi '")
    review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW.replace("welcome", "hi")


@every_layout
def test_edit_bang_goes_back_to_the_proposal(review):
    call = review.show()
    review.nvim.keys("/welcome<CR>cwhi<Esc>")
    review.nvim.wait_for_preview("'hi '")
    review.nvim.keys(":edit!<CR>")
    review.nvim.wait_for_preview("welcome")
    review.nvim.see(r"app\.py +Tester")
    review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW
    review.assert_tidy()


def test_corrections_that_were_not_applied_can_be_recovered(review):
    review.show()
    review.nvim.keys("/welcome<CR>cwhi<Esc>")
    review.nvim.wait_for_preview("'hi '")
    review.agent.close_tab()
    review.nvim.see("corrections not applied; :CodePreview recover")
    review.assert_tidy()
    review.nvim.keys(":CodePreview recover<CR>")
    until(lambda: review.nvim.lines() == NEW.replace("welcome", "hi").splitlines())


def kept_files(scratch):
    return list((scratch.home / ".local/state/nvim/code-preview/corrections").glob("*"))


def test_corrections_are_private_and_pruned_after_thirty_days(review, start_nvim):
    review.show()
    review.nvim.keys("/welcome<CR>cwhi<Esc>")
    review.nvim.wait_for_preview("'hi '")
    review.agent.close_tab()
    review.assert_tidy()
    [file] = kept_files(review.scratch)
    assert file.stat().st_mode & 0o777 == 0o600

    kept, day = json.loads(file.read_text()), 24 * 3600
    for days in (29, 31):
        aged = {**kept, "time": kept["time"] - days * day}
        file.with_name(f"{days}.json").write_text(json.dumps(aged))
    file.with_name("torn.json.part").write_text("{")
    os.utime(file.with_name("torn.json.part"), (0, kept["time"] - 31 * day))
    start_nvim()
    assert {each.name for each in kept_files(review.scratch)} == {file.name, "29.json"}


@pytest.mark.parametrize("quit_keys", [":qa\r", ":wqa\r"])
def test_quitting_does_not_drop_a_correction_that_cannot_be_stored(review, quit_keys):
    blocked = review.scratch.home / ".local/state/nvim/code-preview"
    blocked.parent.mkdir(parents=True, exist_ok=True)
    blocked.write_text("a file where the folder should be")
    review.show()
    review.nvim.type("/welcome\rcwhi\x1b")
    review.nvim.wait_for_preview("'hi '")
    review.nvim.wait_for_mode("n")
    # The second Enter dismisses Neovim's refusal.
    review.nvim.type(quit_keys + "\r")
    until(lambda: re.match("E37|E141|E162", review.nvim.eval("v:errmsg")), review.nvim.screen)
    unsaved = "map(getbufinfo({'bufmodified': 1}), {_, it -> getbufline(it.bufnr, 1, '$')})"
    assert review.nvim.eval(unsaved) == [NEW.replace("welcome", "hi").splitlines()]


@every_layout
@pytest.mark.parametrize("keys", [":w<CR>", ":wq<CR>"])
def test_a_merge_takes_the_place_of_the_proposal(review, keys):
    call = review.show()
    review.path.write_text(OLD + "# saved\n")
    review.nvim.keys("/welcome<CR>cwhi<Esc>" + keys)
    review.nvim.wait_for_preview("# saved")
    assert call.is_pending()
    review.nvim.wait_for("require('code_preview.state').view.preview.old:find('# saved') ~= nil")
    review.nvim.keys(":edit!<CR>")
    review.nvim.wait_for_preview("welcome")
    assert review.nvim.lines() == (NEW + "# saved\n").splitlines()
    review.nvim.keys(":q<CR>")
    review.assert_tidy()


@every_layout
def test_ten_proposals_leave_nothing_behind(review):
    paths = [review.scratch.workspace / f"new/{n}.py" if n % 2 else review.path for n in range(10)]
    calls = [review.propose(f"number = {n}\n", f"tab {n}", paths[n]) for n in range(10)]
    review.wait_until_known(10)
    for number, call in enumerate(calls):
        review.nvim.wait_for_preview(f"number = {number}")
        review.nvim.keys(":w<CR>" if number % 3 else ":q<CR>")
        assert call.texts()[0] == ("FILE_SAVED" if number % 3 else "DIFF_REJECTED")
    review.assert_tidy()
    assert len(review.nvim.events("Opened")) == 10
    assert {path.name for path in review.scratch.workspace.iterdir()} == {"app.py", "notes.txt"}
