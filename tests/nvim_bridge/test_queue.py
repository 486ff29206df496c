"""Many proposals at once."""

import pytest

from tests.support.waiting import until


def propose_three(review):
    calls = [
        review.propose(f"text of {name}\n", name, review.scratch.workspace / f"{name}.txt")
        for name in ("a", "b", "c")
    ]
    review.wait_until_known(3)
    return calls


def test_the_bar_counts_and_deciding_opens_the_next(review):
    calls = propose_three(review)
    for call, bar in zip(
        calls, [r"a\.txt.* 1/3", r"b\.txt.* 1/2", r"c\.txt.*-0  +:w"], strict=True
    ):
        review.nvim.see(bar)
        review.nvim.keys(":w<CR>")
        assert call.accepted()
    review.assert_tidy()


def test_list_picks_through_ui_select_and_corrections_wait(start_review):
    picker = """vim.ui.select = function(all, how, take)
      _G.labels = vim.tbl_map(how.format_item, all)
      take(all[3])
    end"""
    review = start_review(init=picker)
    first, _, third = propose_three(review)
    review.nvim.wait_for_preview("text of a")
    review.nvim.keys("A!<Esc>:CodePreview list<CR>")
    review.nvim.wait_for_preview("text of c")
    assert review.nvim.lua("return labels")[1] == "b.txt  +1 -0  Tester in project"
    review.nvim.see("3/3")
    review.nvim.keys(":q<CR>")
    assert third.rejected()
    review.nvim.wait_for_preview("text of a!")
    review.nvim.keys(":w<CR>")
    assert first.accepted() == "text of a!\n"


def test_reject_all(review):
    calls = propose_three(review)
    review.nvim.keys(":CodePreview reject-all wrong approach<CR>")
    assert all(call.rejected() for call in calls)
    review.assert_tidy()


def test_accept_all_names_what_was_not_shown_and_asks(review):
    calls = propose_three(review)
    review.nvim.wait_for_preview("text of a")
    question = r"Not yet shown: *\n +b\.txt.*\n +c\.txt.*\nAccept all 3\?"
    review.nvim.keys(":CodePreview accept-all<CR>")
    review.nvim.see(question)
    review.nvim.keys("<CR>")
    review.nvim.see_no(question)
    assert all(call.is_pending() for call in calls)

    review.nvim.keys(":CodePreview accept-all<CR>")
    review.nvim.see(question)
    late = review.propose()
    review.daemon.wait_for_previews(4)
    review.nvim.keys("y")
    assert [call.accepted() for call in calls] == [f"text of {name}\n" for name in "abc"]
    review.nvim.wait_for_preview("welcome")
    assert late.is_pending()


def test_previews_can_wait_to_be_asked_for(start_review):
    review = start_review(options={"auto_open": False})
    call = review.propose()
    review.nvim.see(r"app\.py waits for :CodePreview")
    assert review.nvim.snapshot() == review.before
    review.nvim.keys(":CodePreview<CR>")
    review.nvim.wait_for_preview("welcome")
    review.nvim.keys(":w<CR>")
    assert call.accepted()
    review.assert_tidy()


def test_visible_only_mode_and_its_toggle(start_review):
    review = start_review(options={"visible_only": True})
    hidden = review.propose()
    review.wait_until_known(1)
    review.nvim.wait_for("next(require('code_preview').changes()) ~= nil")
    visible = review.show("in a window\n", "notes", review.scratch.workspace / "notes.txt")
    review.nvim.keys(":w<CR>")
    assert visible.accepted() == "in a window\n"
    review.nvim.wait_until_as(review.before)
    assert hidden.is_pending()
    review.nvim.keys(":CodePreview visible-only<CR>")
    review.nvim.wait_for_preview("welcome")


def test_the_statusline_is_redrawn_with_no_key(start_review):
    review = start_review(options={"auto_open": False})
    review.nvim.command("""set statusline=<%{v:lua.require'code_preview'.status()}>""")
    review.nvim.see("^<>")
    propose_three(review)
    review.nvim.see("^<3 previews>")
    review.agent.close()
    review.nvim.see("^<>")


def test_gate_switches_the_running_daemon(review):
    assert "gate" not in review.daemon.status()
    for words, gate in [("", "agent"), ("", "always"), (" agent", "agent")]:
        review.nvim.keys(f":CodePreview gate{words}<CR>")
        review.nvim.see(f'gate = "{gate}"')
        assert review.daemon.status()["gate"] == gate


@pytest.mark.parametrize("ending", ["accept", "reject", "close_tab", "disconnect", "stop"])
def test_a_change_is_cleared_however_its_proposal_ends(review, start_nvim, ending):
    changes = "return require('code_preview').changes()"
    new = review.scratch.workspace / "new.py"
    review.show()
    review.propose(tab="new", path=new)
    wanted = {str(review.path): "modified", str(new): "created"}
    editors = [review.nvim, start_nvim()]
    until(lambda: all(nvim.lua(changes) == wanted for nvim in editors))
    assert review.daemon.status()["changes"] == wanted
    for preview, tab in zip(review.daemon.previews(), ["tab", "new"], strict=True):
        if ending in ("accept", "reject"):
            review.daemon.call(ending, id=preview["id"])
        elif ending == "close_tab":
            review.agent.close_tab(tab)
    if ending in ("disconnect", "stop"):
        (review.agent.close if ending == "disconnect" else review.daemon.stop)()
    until(lambda: not any(nvim.lua(changes) for nvim in editors))
    told = until(lambda: review.nvim.events("Changes"))
    assert {path for event in told for path in event["paths"]} == set(wanted)


def test_a_file_keeps_its_change_while_another_proposal_touches_it(review):
    review.propose(tab="one")
    review.propose(tab="two")
    review.agent.close_tab("one")
    assert review.daemon.status()["changes"] == {str(review.path): "modified"}
