"""Reading a changeset beside its panel: what is unread, stored work, staging and rewinding."""

from tests.support.panel import Panel
from tests.support.review import both_renderers
from tests.support.scopes import commit
from tests.support.turns import LINES, Talker, git, with_lines
from tests.support.waiting import until

LONG = "".join(f"line {number}\n" for number in range(1, 201))


def status(nvim, text):
    nvim.wait_for(f"require('code_preview').status() == '{text}'")


@both_renderers
def test_one_key_shows_every_changed_line_once_and_the_review_resumes(review, talker, scratch):
    nvim = review.nvim
    panel = Panel(nvim)
    scratch.file("a", LONG)
    scratch.file("b", LONG)
    with talker.turn():
        # A replaced line, a removal and an addition that are taller than the window, and the end.
        talker.shell("sed -i -e '1s/.*/first/' -e 40,99d -e 198,200d a; seq -f 'new %g' 70 > c")
        talker.shell("sed -i 150s/.*/second/ b; echo locked > uv.lock")
    status(nvim, "4 unread")
    panel.open("", "a")
    panel.see(r"● a +\+1 -64\n ● b +\+1 -1\n ● c +\+70\n ▸ 1 generated or lock")

    def read_on(wanted):
        """Press the key until these lines have been on the screen, as they must be in one file."""
        name = nvim.lua("return require('code_preview.state').review.file.name")
        for _ in range(12):
            nvim.command("redraw")
            nvim.api.api.echo([[marker := f"frame {len(wanted)} {_}"]], False, {})
            nvim.see(marker)
            wanted = {line for line in wanted if f"{line} " not in nvim.screen().replace("\n", " ")}
            if not wanted:
                return
            panel.press("<Tab>", name)
        raise AssertionError(f"{wanted} never came:\n{nvim.screen()}")

    read_on({"first", *(f"line {n}" for n in (*range(40, 100), 198, 199, 200))})
    panel.press("<Tab>", "b")
    panel.see("✓ a")
    status(nvim, "3 unread")
    panel.close()
    nvim.wait_until_as(review.before)

    with talker.turn():
        talker.shell("sed -i 60s/.*/revised/ a")
    panel.open("review", "a")
    assert panel.line() == "revised"
    panel.press("<Tab>", "b")
    assert panel.line() == "second"
    panel.press("<Tab>", "c")
    read_on({f"new {n}" for n in range(1, 71)})
    nvim.keys("<Tab>")
    nvim.see("all is reviewed, but for 1 folded away")
    panel.go_to_row("1 generated")
    nvim.keys("<CR>")
    panel.choose("uv.lock")
    panel.press("[f[f", "b")
    nvim.see("second +✓ read")
    panel.close()
    review.assert_tidy()


def test_work_survives_other_files_the_daemon_and_neovim(world, start_review, talker, scratch):
    review = start_review()
    panel = Panel(review.nvim)
    for name in "ab":
        scratch.file(name, LINES)
    with talker.turn():
        talker.shell("sed -i -e '2s/.*/one\\ntwo\\nthree/' -e 20s/.*/second/ a b")
    before = (scratch.workspace / "a").read_text()

    def assert_work_is_shown(nvim):
        nvim.see("second +▌ why")
        assert nvim.lines() == with_lines(_20="second").splitlines()

    panel.open("turn", "a")
    panel.press("22GgCwhy?<CR>]f", "b")
    panel.press("[f", "a")
    panel.press("2GgX]f", "b")
    panel.press("[f", "a")
    assert_work_is_shown(review.nvim)
    review.nvim.keys("gg")
    review.nvim.see("line 2 +✗ dropped")
    panel.see("1 comment")

    review.daemon.stop()
    review.nvim.keys("gg:CodePreview comment while it is down<CR>")
    until(lambda: ":CodePreview recover has your work" in review.nvim.messages())
    daemon = world.daemon()
    panel.see("2 comments")
    review.nvim.type("gg:CodePreview comment at the last moment\r:qa\r")
    until(lambda: not review.nvim.is_running())

    nvim = world.neovim()
    daemon.wait_for_editor(nvim)
    panel = Panel(nvim)
    panel.open("review", "a")
    assert_work_is_shown(nvim)
    nvim.keys("gg")
    nvim.see("▌ at the last moment")
    assert (scratch.workspace / "a").read_text() == before
    nvim.keys("u")
    until(lambda: nvim.lines() == before.splitlines())
    panel.press("<C-R>]f", "b")
    nvim.keys("gA")
    panel.at("a")
    nvim.keys("<Tab>")
    nvim.see("all is read; :w writes your changes to a")
    nvim.keys(":w<CR>")
    nvim.see("all is reviewed")
    assert (scratch.workspace / "a").read_text() == with_lines(_20="second")
    told = talker.prompt()
    assert "a:20:\n> second\nwhy?" in told
    assert ("at the last moment" in told, "while it is down" in told) == (True, False)


def test_a_branch_is_fixed_in_the_real_file_and_staged(review, scratch):
    nvim = review.nvim
    panel = Panel(nvim)
    commit(scratch, a=LINES, b=LINES)
    git(scratch, "switch", "-qc", "work")
    scratch.file("a", with_lines(_2="first", _28="second"))
    scratch.file("b", with_lines(_5="third"))
    scratch.file("c %{x}", "untracked\n")
    assert nvim.eval("getcompletion('CodePreview review un', 'cmdline')") == [
        "uncommitted",
        "unreviewed",
    ]
    assert nvim.eval("getcompletion('CodePreview review branch m', 'cmdline')") == ["main"]
    nvim.keys(":CodePreview review sideways<CR>")
    nvim.see("a review takes one of")

    panel.open("review branch main", "a")
    nvim.keys("gh")
    until(lambda: git(scratch, "show", ":a").decode() == with_lines(_2="first"))
    panel.at("a")
    nvim.keys("28Ggf")
    nvim.wait_for("vim.fn.bufname() == 'a' and vim.fn.line('.') == 28")
    assert nvim.eval("[&winbar, &statuscolumn, &diff]") == ["", "", 0]
    nvim.keys("A, fixed<Esc>:wq<CR>")
    nvim.wait_for_preview("second, fixed")
    panel.at("a")
    nvim.keys("gf")
    nvim.wait_for("vim.fn.bufname() == 'a'")
    nvim.keys("<C-O>")
    nvim.see("a .*:w keep")
    panel.at("a")
    panel.press("gH", "b")
    panel.press("<Tab>", "c %{x}")
    nvim.keys("gS")
    # `git diff` may lock the index, so it must not run while the daemon stages.
    panel.see(r"✓ a .*\n +staged\n ✓ b .*\n +staged\n")
    assert git(scratch, "diff", "--name-only") == b""
    assert git(scratch, "diff", "--cached", "--name-only") == b"a\nb\n"
    assert b"fixed" in git(scratch, "show", ":a")
    panel.close()
    assert nvim.eval("[tabpagenr('$'), winnr('$'), bufname()]") == [1, 1, "notes.txt"]


def test_a_notice_leads_to_its_turn_and_previews_share_the_view(world, review, talker, scratch):
    nvim = review.nvim
    panel = Panel(nvim)
    elsewhere = Talker(world, "two", folder=scratch.workspace / "other")
    elsewhere.folder.mkdir()
    git(scratch, "init", "-q", cwd=elsewhere.folder)
    elsewhere.prompt("interrupted")
    elsewhere.shell("echo old > old")
    for name in ("a", "b"):
        with talker.turn(f"make {name}"):
            talker.shell(f"echo {name} > {name}")
    latest = talker.latest()["id"]
    nvim.see(f"changed 1 file; :CodePreview turn {latest}")
    panel.open("turn", "b")

    call = review.propose()
    nvim.see("an agent waits")
    nvim.keys(":CodePreview<CR>")
    nvim.wait_for_preview("welcome")
    panel.press(":q<CR>", "b")
    call.rejected()
    nvim.keys("gT")
    call = review.show()
    panel.open("review", "b")
    assert call.is_pending()

    panel.go_to_row("make a")
    nvim.keys("gZ")
    nvim.see(r"Rewind:\n.*make a\n.*make b\n[\s\S]*Undo 2 files")
    nvim.type("y")
    until(lambda: not any((scratch.workspace / name).exists() for name in "ab"))
    assert (elsewhere.folder / "old").exists()
    nvim.wait_for_mode("n")
    panel.close()
    nvim.wait_for_preview("welcome")
    nvim.keys(":q<CR>")
    call.rejected()
    review.assert_tidy()


def test_a_fix_in_the_real_file_outlasts_the_daemon_and_an_undo(world, review, talker, scratch):
    file = scratch.file("a", LINES)
    with talker.turn():
        talker.shell("sed -i 's/^line 2$/first/' a")
    Panel(review.nvim).open("review", "a")
    review.nvim.keys("gf")
    review.nvim.wait_for("vim.fn.bufname() == 'a'")
    review.nvim.keys("20Gccfixed<Esc>:wq<CR>")
    review.nvim.wait_for_preview("fixed")
    review.daemon.stop()
    world.daemon(forked=True)

    assert "+fixed" in scratch.cli("review", "diff").stdout
    talker.undo()
    assert file.read_text() == with_lines(_20="fixed")
