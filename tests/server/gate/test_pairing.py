"""Claude Code's hook and its openDiff for one edit, in either order."""

import os

import pytest

from tests.support.claude_hooks import denial, edit, said
from tests.support.review import NEW, OLD
from tests.support.waiting import until

AS_CLAUDE = {"CLAUDE_PID": os.getpid()}
either_order = pytest.mark.parametrize("first", ["hook", "openDiff"])


@pytest.fixture
def review(world, start_review):
    review = start_review()
    review.agent = world.agent(review.daemon, pid=os.getpid())
    return review


@pytest.fixture
def both(review, claude, first):
    def start():
        call = review.show() if first == "openDiff" else None
        hook = claude("PermissionRequest", "Edit", edit(review.path), env=AS_CLAUDE)
        until(lambda: any(entry["event"] == "hook waits" for entry in review.scratch.log()))
        call = call or review.propose()
        assert call.is_pending()
        review.nvim.wait_for_preview("welcome")
        assert len(review.daemon.previews()) == 1
        return hook, call

    return start


def test_a_connected_claude_is_made_to_ask_and_another_is_not(review, claude):
    asked = claude("PreToolUse", "Edit", edit(review.path), env=AS_CLAUDE)
    assert said(asked)["permissionDecision"] == "ask"
    claude("PreToolUse", "Edit", edit(review.path), env={"CLAUDE_PID": review.nvim.pid})
    review.nvim.wait_for_preview("welcome")


@either_order
def test_an_accept_goes_by_open_diff_and_the_correction_by_the_next_hook(review, claude, both):
    review.scratch.file("app.py", OLD.replace("\n", "\r\n"))
    hook, call = both()
    review.nvim.keys("/welcome<CR>cwhi<Esc>:w<CR>")
    assert call.accepted() == NEW.replace("welcome", "hi")
    assert hook.answer() == {}
    told = said(claude("PostToolUse", "Edit", edit(review.path), env=AS_CLAUDE))
    assert "+    return 'hi ' + name" in told["additionalContext"]
    review.assert_tidy()
    assert len(review.nvim.events("Opened")) == 1


@either_order
def test_a_reason_goes_by_the_hook_once(review, claude, both):
    hook, call = both()
    review.nvim.keys(":CodePreview reject too formal<CR>")
    assert "too formal" in denial(hook)
    review.agent.close_tab()
    assert call.rejected()
    assert claude("UserPromptSubmit", env=AS_CLAUDE).answer() == {}


@either_order
@pytest.mark.parametrize("ending", ["plain rejection", "close_tab", "stop"])
def test_the_hook_has_no_opinion_on_any_other_ending(review, both, ending):
    hook, call = both()
    {
        "plain rejection": lambda: review.nvim.keys(":q<CR>"),
        "close_tab": review.agent.close_tab,
        "stop": review.daemon.stop,
    }[ending]()
    assert call.error() if ending == "stop" else call.rejected()
    assert hook.answer() == {}
    review.nvim.wait_until_as(review.before)


@either_order
def test_the_preview_outlives_the_hook_and_the_reason_waits_for_a_prompt(review, claude, both):
    hook, call = both()
    hook.close()
    assert call.is_pending()
    review.nvim.keys(":CodePreview reject too formal<CR>")
    assert call.rejected()
    assert "too formal" in said(claude("UserPromptSubmit", env=AS_CLAUDE))["additionalContext"]


def test_where_the_two_differ_the_agents_own_text_is_shown(review, claude):
    hook = claude("PermissionRequest", "Edit", edit(review.path), env=AS_CLAUDE)
    review.nvim.wait_for_preview("welcome")
    call = review.propose(NEW + "# as written\n")
    assert hook.answer() == {}
    review.nvim.wait_for_preview("# as written")
    review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW + "# as written\n"


def test_a_hook_for_another_text_is_not_given_the_decision(review, claude):
    call = review.show()
    other = edit(review.path, "bye", "farewell")
    assert claude("PermissionRequest", "Edit", other, env=AS_CLAUDE).answer() == {}
    assert call.is_pending()


def test_a_late_open_diff_gets_the_decision_on_its_hook(review, claude):
    hook = claude("PermissionRequest", "Edit", edit(review.path), env=AS_CLAUDE)
    review.nvim.wait_for_preview("welcome")
    review.nvim.keys("/welcome<CR>cwhi<Esc>:w<CR>")
    assert said(hook)["decision"]["behavior"] == "allow"
    assert review.propose().accepted() == NEW.replace("welcome", "hi")
    assert review.propose().is_pending()


def test_a_late_hook_opens_no_second_preview(review, claude):
    call = review.show()
    review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW
    assert claude("PermissionRequest", "Edit", edit(review.path), env=AS_CLAUDE).answer() == {}
    assert len(review.nvim.events("Opened")) == 1
