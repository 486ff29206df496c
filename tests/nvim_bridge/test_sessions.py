"""`:CodePreview agent`: a session in a window of Neovim."""

import signal
from itertools import product

import psutil
import pytest

from tests.support.review import NEW, NOTES
from tests.support.sessions import REPAINTER
from tests.support.waiting import until

TOGGLE = "vim.keymap.set({ 'n', 't' }, '<F2>', '<Cmd>CodePreview agent<CR>')\n"
NORMAL = r"<C-\><C-n>"
every_window = pytest.mark.parametrize("window", ["vsplit", "split", "float"])


@pytest.fixture
def window():
    return "vsplit"


@pytest.fixture
def review(start_review, window):
    return start_review(init=TOGGLE, options={"agent": {"window": window, "command": "cat -u"}})


@pytest.fixture
def nvim(review):
    return review.nvim


def wait_until_listed(nvim, count):
    nvim.wait_for(f"#require('code_preview').sessions() == {count}")


def show(nvim, session):
    nvim.wait_for(f"vim.inspect(require('code_preview').sessions()):find('{session.pid}')")
    nvim.keys(f":CodePreview agent {session.name}<CR>")
    nvim.wait_for_mode("t")
    wait_until_it_fits(nvim, session)


def wait_until_it_fits(nvim, session):
    session.wait_for_size((nvim.eval("winwidth(0)"), nvim.eval("winheight(0)")))


def read_at_line_100(nvim, session):
    show(nvim, session)
    session.write("".join(f"line {number}\r\n" for number in range(300)))
    nvim.see("line 299")
    nvim.keys(f"{NORMAL}?line 100$<CR>zt")
    nvim.see("line 100 *\n.*line 101")


def assert_each_word_is_there_once(nvim, total):
    said = [word for word in "".join(nvim.lines()).replace(" ", "").split(".") if word[0] == "w"]
    assert said == [f"w{number:05}" for number in range(total)]


def words(lines):
    return " ".join(lines).split()


@every_window
def test_one_key_starts_hides_and_shows_the_agent_and_leaves_no_window(review, nvim, daemon):
    nvim.keys("<F2>typed ahead<CR>")
    nvim.see(r"typed ahead[\s\S]*typed ahead")
    (session,) = daemon.status()["sessions"]
    assert (session["command"], session["folder"]) == (["cat", "-u"], str(review.scratch.workspace))

    nvim.keys("<F2>")
    nvim.see_no("typed ahead")
    nvim.wait_for_mode("n")
    nvim.keys("<F2>")
    nvim.wait_for_mode("t")
    nvim.keys("<C-d>")
    nvim.see("cat exited with code 0")
    nvim.keys("dd<CR>")

    until(lambda: daemon.status()["sessions"] == [])
    review.assert_tidy()
    assert nvim.lines() == NOTES.splitlines()


def test_a_command_is_split_into_words_and_nothing_in_it_is_expanded(nvim):
    nvim.keys(""":CodePreview agent printf '[%s]' "a b" $HOME \\"c | %<CR>""")

    nvim.see(r'\[a b\]\[\$HOME\]\["c\]\[\|\]\[%\]')


@pytest.mark.parametrize(
    ("text", "cause"), [("no-such", "no-such: command not found"), ("a 'b", "quote is not closed")]
)
def test_a_bad_command_is_named(review, nvim, text, cause):
    nvim.keys(f":CodePreview agent {text}<CR>")

    until(lambda: cause in nvim.messages(), nvim.screen)
    nvim.keys("<CR>gg")
    review.assert_tidy()


def test_with_several_there_is_a_picker_and_completion(nvim, hold):
    hold("cat", name="first")
    hold("sh", "-c", "echo I am the second; cat", name="second")
    wait_until_listed(nvim, 2)
    assert nvim.eval("getcompletion('CodePreview agent ', 'cmdline')") == ["first", "second"]

    nvim.keys("<F2>")
    nvim.see(r"1: first .*\n2: second .*\n3: Start cat -u here")
    nvim.keys("2<CR>")

    nvim.see("I am the second")
    nvim.wait_for_mode("t")


def test_another_projects_session_is_neither_taken_nor_in_the_way(review, nvim, hold, daemon):
    hold("sh", name="theirs", folder=str(review.scratch.folder("elsewhere")))
    wait_until_listed(nvim, 1)

    nvim.keys(":CodePreview agent sh<CR>echo $((6 * 7))<CR>")

    nvim.see("42")
    assert daemon.status()["sessions"][1]["folder"] == str(review.scratch.workspace)
    nvim.keys(f"{NORMAL}<C-w>h<F2>")
    nvim.see_no("42")
    nvim.keys("<F2>")
    nvim.see("42")


def test_a_neovim_in_a_session_does_not_show_itself(nvim, hold):
    hold("cat", name="outer")
    wait_until_listed(nvim, 1)
    nvim.command("let $CODE_PREVIEW_SESSION = 'outer'")

    nvim.keys(":CodePreview rename outer renamed<CR>")
    nvim.wait_for("require('code_preview').sessions()[1].name == 'renamed'")
    nvim.keys(":CodePreview agent renamed<CR>")
    nvim.see("cannot show itself")
    nvim.keys("<F2>")

    wait_until_listed(nvim, 2)


def test_an_old_window_does_not_dismiss_a_new_session_of_its_name(nvim, hold, daemon):
    old = hold("cat")
    show(nvim, old)
    nvim.keys("<C-d>")
    nvim.see("exited with code 0")
    old.call("kill")
    new = hold("sh", "-c", "echo unseen", name="cat")
    nvim.wait_for(f"(require('code_preview').sessions()[1] or {{}}).pid == {new.pid}")
    new.wait_for(state="exited")

    nvim.keys("<CR>")
    nvim.see_no("exited with code 0")

    nvim.keys("<F2>")
    nvim.see("unseen")


@pytest.mark.parametrize("window", ["float"])
def test_the_float_follows_the_editors_size(nvim, hold):
    session = hold()
    show(nvim, session)

    nvim.resize((140, 40))

    session.wait_for_size((119, 32))


@every_window
def test_hiding_and_showing_repeats_no_line_and_keeps_the_cursor_on_the_prompt(nvim, hold):
    session = hold(*REPAINTER, "tall")
    session.see("busy")
    show(nvim, session)
    nvim.see(r"\d+ by \d+, busy")

    for _ in range(6):
        nvim.keys("<F2>")
        nvim.see_no("busy")
        nvim.keys("<F2>")
        nvim.see("busy")
    nvim.keys(".")

    total = int(nvim.see(r"total (\d+)")[1])
    until(lambda: "total" in nvim.screen().split("\n")[nvim.cursor()[1]], nvim.screen)
    assert_each_word_is_there_once(nvim, total)


def test_resizing_the_window_doubles_and_loses_nothing(nvim, hold):
    session = hold(*REPAINTER, "tall", size=(40, 28))
    session.see("busy")
    show(nvim, session)

    for width in (70, 35, 55):
        nvim.command(f"vertical resize {width}")
        wait_until_it_fits(nvim, session)
    nvim.keys(".")

    total = int(nvim.see(r"total (\d+)")[1])
    assert_each_word_is_there_once(nvim, total)


def test_a_long_history_comes_whole_and_before_the_output_that_follows_it(nvim, hold):
    session = hold(size=(40, 28))
    # The colours make its paint several times as long as what Neovim is given at once.
    rows = ("".join(f"\x1b[3{n}m{row}é " for n in range(5)) + "\r\n" for row in range(4000))
    session.write("".join(rows))
    session.see("3999é")
    show(nvim, session)
    nvim.see("3999é")
    session.write("news")
    nvim.see("news")

    expected = [*(f"{row}é" for row in range(4000) for _ in range(5)), "news"]
    until(lambda: words(nvim.lines()) == expected, nvim.screen)


def test_a_hidden_window_asks_for_no_size(nvim, hold):
    session = hold()
    session.view((90, 40))
    show(nvim, session)

    for away, back in (("<F2>", "<F2>"), (f"{NORMAL}:tabnew<CR>", ":tabclose<CR>")):
        nvim.keys(away)
        session.wait_for_size((90, 40))
        nvim.keys(back)
        session.wait_for(columns=40)


@pytest.mark.parametrize(("away", "back"), [("<C-w>h", "<C-w>l"), ("<F2>", "<F2>")])
def test_the_reading_position_is_kept(nvim, hold, away, back):
    session = hold()
    read_at_line_100(nvim, session)

    nvim.keys(away)
    nvim.wait_for("vim.bo.buftype == ''")
    session.write("".join(f"more {number}\r\n" for number in range(50)))
    session.see("more 49")
    nvim.keys(back)

    nvim.wait_for("vim.fn.search('more 49', 'nw') > 0")
    assert (nvim.eval("getline('w0')"), nvim.eval("getline('.')")) == ("line 100", "line 100")
    assert nvim.mode() == "nt"


def test_a_repaint_waits_until_the_person_has_done_reading(nvim, hold):
    session = hold()
    read_at_line_100(nvim, session)

    other = session.view((30, 10))
    session.wait_for_size((30, 10))
    session.write("news")
    other.see("news")

    assert nvim.eval("getline('w0')") == "line 100"
    nvim.keys("i")
    nvim.see("news")
    assert words(nvim.lines()) == session.tail(history=True).split()


def test_a_window_that_is_scrolled_back_does_not_hold_up_one_that_is_typed_in(nvim, hold):
    session = hold("sh", "-c", "seq 200; cat")
    show(nvim, session)
    nvim.see("200")
    nvim.keys(f"{NORMAL}50G:split<CR>")
    wait_until_it_fits(nvim, session)

    nvim.keys("ivisible")

    nvim.see("visible")


def test_a_window_that_was_left_follows_the_output(nvim, hold):
    session = hold()
    show(nvim, session)

    nvim.keys(f"{NORMAL}<C-w>h")
    nvim.wait_for("vim.bo.buftype == ''")
    session.write("".join(f"line {number}\r\n" for number in range(300)))

    nvim.see("line 299")


def test_a_long_paste_is_one_paste(nvim, hold):
    session = hold()
    show(nvim, session)
    session.write("\x1b[?2004hready")
    nvim.see("ready")
    lines = [f"line {number} of a long prompt" for number in range(3000)]

    nvim.type("\x1b[200~" + "\r".join(lines) + "\x1b[201~")

    until(lambda: session.heard().endswith(b"2999 of a long prompt\x1b[201~"), session.heard)
    assert session.heard().decode().splitlines() == (
        f"\x1b[200~{chr(10).join(lines)}\x1b[201~"
    ).split("\n")


@every_window
def test_neovim_survives_a_terminal_that_is_closed_at_once(review, nvim, daemon):
    for _ in range(3):
        nvim.command("execute 'CodePreview! agent cat' | bwipeout! | stopinsert")

    wait_until_listed(nvim, 3)
    review.assert_tidy()


@every_window
def test_a_handler_that_moves_windows_never_costs_the_persons_buffer(nvim, hold):
    hold("cat")
    wait_until_listed(nvim, 1)
    nvim.command("call setline(1, 'unsaved') | augroup moving | augroup END")
    # The last pair stays last: Neovim 0.9 crashes if its windows are closed afterwards.
    events = ["BufLeave", "WinLeave", "WinEnter", "BufEnter", "TermOpen"]
    moves = ["wincmd p", "wincmd t", "new", "silent! close", "tabnew"]

    for event, move in product(events, moves):
        keep_only(nvim, nvim.eval("win_findbuf(bufnr('notes.txt'))[0]"))
        nvim.command(f"vsplit | autocmd moving {event} * ++once {move}")

        nvim.command("CodePreview agent")

        nvim.keys(f"<Cmd>let g:settled = '{event} {move}'<CR>")
        nvim.wait_for(f"vim.g.settled == '{event} {move}'")
        assert nvim.eval("getbufline('notes.txt', 1)") == ["unsaved"], (event, move)
        windows = nvim.eval("win_findbuf(bufnr('notes.txt'))")
        assert len(windows) >= 2 - ("close" in move), (event, move)
        assert nvim.mode() in ("n", "nt", "t"), (event, move)
        assert "traceback" not in nvim.messages(), (event, move)


def keep_only(nvim, window):
    """Take the moving handler away, and all buffers and windows but this one."""
    nvim.command("autocmd! moving")
    nvim.keys(f"{NORMAL}<Cmd>call win_gotoid({window})<CR>")
    nvim.wait_for(f"vim.fn.win_getid() == {window}")
    for buffer in nvim.eval("filter(map(getbufinfo(), 'v:val.bufnr'), 'v:val != bufnr()')"):
        nvim.command(f"bwipeout! {buffer}")
    nvim.command("silent tabonly | silent only")
    nvim.wait_for_mode("n")


def test_the_statusline_says_who_is_waiting(nvim, hold, daemon):
    nvim.command("set laststatus=2 statusline=[%{v:lua.require'code_preview'.status()}]")
    sessions = [hold(name=name) for name in ("one", "two", "three")]

    for session in sessions[::2]:
        session.write("\x1b]7501;state=blocked\x07")

    nvim.see(r"\[waiting: one, three\]")
    daemon.stop(signal.SIGKILL)
    nvim.see(r"\[\]")


def test_a_window_outlives_the_daemon_and_shows_its_holders_death(
    world, review, nvim, hold, daemon
):
    session = hold("cat")
    show(nvim, session)

    daemon.stop(signal.SIGKILL)
    nvim.keys("alone<CR>")
    nvim.see(r"alone[\s\S]*alone")
    world.daemon(forked=True).wait_for_editor(nvim)
    nvim.keys("again<CR>")
    nvim.see(r"again[\s\S]*again")
    psutil.Process(session.pid).parent().kill()

    nvim.see("holder has gone")
    nvim.keys("<CR>")
    nvim.wait_until_as(review.before)


@every_window
def test_a_preview_comes_beside_the_agent_and_takes_none_of_its_keys(
    world, review, nvim, hold, window
):
    session = hold()
    show(nvim, session)

    call = world.agent(review.daemon, pid=session.pid).open_diff(review.path, NEW)

    if window == "float":
        # There is no room beside a float.
        until(lambda: "app.py waits for :CodePreview" in nvim.messages(), nvim.screen)
    else:
        nvim.see("welcome")
    nvim.keys(":w<CR>")
    session.wait_for_keys(b":w\r")
    assert call.is_pending()
    session.wait_for(state="waiting", previews=[review.daemon.previews()[0]["id"]])


def test_the_agent_and_its_preview_outlive_neovim_and_follow_to_the_next(
    world, review, nvim, hold, start_nvim, scratch
):
    session = hold(name="held")
    show(nvim, session)
    nvim.keys("<F2>")
    nvim.wait_for_mode("n")
    call = world.agent(review.daemon, pid=session.pid).open_diff(review.path, NEW)
    nvim.wait_for_preview("welcome")

    nvim.type(":qa\r")
    until(lambda: not nvim.is_running(), nvim.screen)

    # It is in another folder, so only the session can bring the preview there.
    other = start_nvim(cwd=scratch.folder("elsewhere"))
    assert "editor" not in review.daemon.previews()[0]
    show(other, session)
    other.see("welcome")
    other.keys(f"{NORMAL}:CodePreview<CR>")
    other.wait_for_preview("welcome")
    other.keys(":w<CR>")
    assert call.accepted() == NEW


def test_previews_go_to_the_neovim_that_showed_the_session_last(
    world, review, nvim, hold, start_nvim
):
    session, other = hold(), start_nvim()
    show(nvim, session)
    world.agent(review.daemon, pid=session.pid).open_diff(review.path, NEW)
    nvim.see("welcome")

    show(other, session)

    other.see("welcome")
    nvim.see_no("welcome")
