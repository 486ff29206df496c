"""The person's own handlers, and further calls, in the middle of a preview's opening or closing."""

import pytest

from tests.support.review import NEW, every_layout, new_and_existing
from tests.support.waiting import until

pytestmark = [every_layout, new_and_existing]

CLOSING = ["User CodePreviewClosed", "WinClosed *", "BufWipeout *", "BufHidden *"]
OPENING = ["User CodePreviewOpened", "WinEnter *", "BufEnter *", "Syntax *"]
# on("Event pattern", times, body) runs the body for the next so many such events.
HANDLERS = """
_G.entered, _G.released = 0, 0
function _G.on(what, times, body)
  local event, pattern = unpack(vim.split(what, " "))
  local group = vim.api.nvim_create_augroup("person", {})
  vim.api.nvim_create_autocmd(event, { group = group, pattern = pattern, callback = function()
    times = times - 1
    if times >= 0 then
      _G.entered = _G.entered + 1
      assert(loadstring(body))()
    end
  end })
end
function _G.hold()
  local mine = _G.entered
  assert(vim.wait(20000, function() return _G.released >= mine end, 5))
end
function _G.reload()
  for name in pairs(package.loaded) do
    if name:find("^code_preview") then package.loaded[name] = nil end
  end
  require("code_preview")
end
"""
OUR_BUFFERS = """vim.tbl_filter(function(buf)
  return vim.api.nvim_buf_get_name(buf):find("^code%-preview://.*proposed")
end, vim.api.nvim_list_bufs())"""


@pytest.fixture
def review(start_review):
    return start_review(init=HANDLERS)


def text(label):
    return f"{NEW}# {label}\n"


def arm(review, event, body, times=1):
    review.nvim.lua("entered, released = 0, 0; on(...)", event, times, body)


def wait_until_sent(review, label):
    review.nvim.wait_for(
        "vim.tbl_filter(function(p) return p.new:find("
        f"'# {label}', 1, true) end, require('code_preview.state').previews)[1] ~= nil"
    )


def accept(review, call, label):
    review.nvim.wait_for_preview(f"# {label}")
    review.nvim.keys(":w<CR>")
    assert call.accepted() == text(label)
    review.assert_tidy()


@pytest.mark.parametrize("depth", [1, 3])
def test_calls_arrive_while_a_closing_handler_runs_the_event_loop(review, depth):
    for event in CLOSING:
        calls = [review.show(text("first"))]
        arm(review, event, "hold()", depth)
        calls.append(review.propose(text("call 0")))
        for level in range(1, depth + 1):
            review.nvim.wait_for(f"entered == {level}")
            calls.append(review.propose(text(f"call {level}")))
            assert calls[-2].rejected(), event
            wait_until_sent(review, f"call {level}")
            review.nvim.lua("released = ...", level)
            if level < depth:
                # Some events fire twice for one preview, and the others need it replaced.
                here = f"vim.fn.getline('$') == '# call {level}'"
                review.nvim.wait_for(f"entered > {level} or {here}")
                calls.append(review.propose(text(f"between {level}")))
        accept(review, calls[-1], f"call {depth}")
        assert all(call.rejected() for call in calls[:-1]), event


def test_a_second_call_arrives_during_the_first_ones_setup(review):
    for event in OPENING:
        arm(review, event, "hold()")
        first = review.propose(text("first"))
        review.nvim.wait_for("entered == 1")
        second = review.propose(text("second"))
        assert first.rejected(), event
        wait_until_sent(review, "second")
        review.nvim.lua("released = 1")
        accept(review, second, "second")


@pytest.mark.parametrize(
    "body",
    [
        f"vim.api.nvim_buf_delete({OUR_BUFFERS}[1], {{ force = true }})",
        f"for _, w in ipairs(vim.fn.win_findbuf({OUR_BUFFERS}[1])) do "
        "vim.api.nvim_win_close(w, true) end",
    ],
    ids=["wipes", "closes"],
)
def test_a_handler_removes_the_proposal_during_setup(review, body):
    for event in OPENING[:3]:
        arm(review, event, body)
        assert review.propose().rejected(), event
        review.assert_tidy()
    accept(review, review.propose(text("after")), "after")


def test_a_handler_raises_an_error(start_review):
    review = start_review(init=HANDLERS, size=(400, 30))

    def see_the_error(event):
        review.nvim.see(f"mine on {event.split()[0]}")
        # Neovim reports some of them itself, with a hit-enter prompt.
        review.nvim.keys("<Esc>")

    for event in OPENING + CLOSING:
        arm(review, event, f"error('mine on {event}', 0)")
        call = review.propose(text("answer"))
        if event in OPENING:
            see_the_error(event)
        review.nvim.wait_for_preview("# answer")
        review.nvim.keys(":w<CR>")
        assert call.accepted() == text("answer")
        if event in CLOSING:
            see_the_error(event)
        review.nvim.command("messages clear | echo ''")
        review.assert_tidy()


def test_a_handler_switches_tabs(review):
    review.nvim.command("tabnew | tabfirst")
    review.remember()
    for event in OPENING:
        arm(review, event, "vim.cmd.tablast()")
        call = review.propose(text(event))
        review.nvim.wait_for("entered == 1")
        review.nvim.keys(f":call win_gotoid({review.before['current']})<CR>:CodePreview<CR>")
        accept(review, call, event)


def test_the_module_is_reloaded_during_setup_and_after(review):
    for event in OPENING:
        arm(review, event, "reload()")
        first = review.show(text("first"))
        review.nvim.lua("reload()")
        second = review.propose(text("second"))
        assert first.rejected()
        review.nvim.wait_for_preview("# second")
        review.nvim.lua("reload()")
        accept(review, second, "second")


def test_a_buffer_of_an_older_preview_is_left_over(review):
    first = review.show(text("first"))
    name = review.nvim.eval("bufname()")
    review.agent.close_tab()
    assert first.rejected()
    review.assert_tidy()
    review.nvim.lua("vim.cmd.split(vim.fn.fnameescape(...))", name)
    review.nvim.command("setlocal buftype=acwrite bufhidden=hide | wincmd p")
    review.remember()
    second = review.show(text("second"))
    review.nvim.lua("vim.api.nvim_set_current_win(vim.fn.win_findbuf(vim.fn.bufadd(...))[1])", name)
    review.nvim.keys(":w<CR>")
    review.nvim.see("left over from a preview")
    assert second.is_pending()
    review.nvim.lua("vim.api.nvim_set_current_win(...)", review.before["current"])
    review.nvim.keys(":CodePreview<CR>")
    accept(review, second, "second")


def test_a_call_arrives_while_neovim_exits(review, start_review):
    arm(review, "VimLeave *", "vim.fn.writefile({}, 'leaving'); hold()")
    review.nvim.type(":qa\r")
    until((review.scratch.workspace / "leaving").exists)
    call = review.propose(text("late"))
    wait_until_sent(review, "late")
    assert not review.nvim.events("Opened")
    review.nvim.api.exec_lua("released = 1", async_=True)
    until(lambda: not review.nvim.is_running())
    assert call.is_pending()
    following = start_review()
    following.nvim.wait_for_preview("# late")
    following.nvim.keys(":w<CR>")
    assert call.accepted() == text("late")


def test_an_accept_races_every_other_ending(review, world):
    """Both are on their way before either is taken. Whichever wins, there is one answer."""
    rivals = {
        "close_tab": lambda agent: agent.tool("close_tab", tab_name="tab"),
        "replacement": lambda agent: agent.open_diff(review.path, text("next")),
        "disconnect": lambda agent: agent.socket.close(),
        "reviewer": lambda _: review.daemon.call("reject", id=review.nvim_id),
    }
    for name, rival in rivals.items():
        review.agent = world.agent(review.daemon)
        call = review.show(text(name))
        review.nvim_id = review.nvim.eval("b:code_preview.id")
        review.nvim.keys("gA")
        rival(review.agent)
        until(lambda: review.nvim_id in [e["id"] for e in review.nvim.events("Closed")])
        if name != "disconnect":
            ending = review.nvim.events("Closed")[-1]["ending"]
            expected = (
                ["FILE_SAVED", text(name)] if ending == "accepted" else ["DIFF_REJECTED", "tab"]
            )
            assert call.texts() == expected
        review.agent.close()
        review.assert_tidy()
