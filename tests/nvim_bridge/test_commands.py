"""Options, keys, completion and :checkhealth."""

from tests.support.review import NEW
from tests.support.waiting import until


def test_a_wrong_option_is_named_once_and_the_default_applies(start_review):
    wrong = {"layout": "floating", "colour": 1, "keys": {"accept": 3}, "tree": "yes"}
    review = start_review(options=wrong)
    call = review.show()
    review.nvim.see(r"- +return 'hello")
    review.nvim.keys("gA")
    assert call.accepted() == NEW
    for problem in (
        'vim.g.code_preview.layout takes "inline", "tab", "vsplit"; the default applies',
        "vim.g.code_preview.colour is not an option",
        "vim.g.code_preview.keys.accept takes string or false",
        "vim.g.code_preview.tree takes a table",
    ):
        assert review.nvim.messages().count(problem) == 1


def test_keys_can_be_changed_or_turned_off_and_the_list_follows(start_review):
    init = "vim.keymap.set('n', '<F2>', '<Plug>(code-preview-accept)')"
    review = start_review(options={"keys": {"drop": "<F3>", "accept": False}}, init=init)
    call = review.show(NEW + "# added\n")
    review.nvim.keys("g?")
    review.nvim.see("<F3> +Drop the hunk")
    assert "gA" not in review.nvim.screen()
    assert review.nvim.eval("[maparg('gA'), maparg('gX')]") == ["", ""]
    review.nvim.keys("j")
    review.nvim.see_no("Drop the hunk")
    review.nvim.keys("g?G<F3><F2>")
    assert call.accepted() == NEW
    review.assert_tidy()


def test_completion_and_mistakes(review):
    nvim = review.nvim
    accepts = ["accept", "accept-all", "accept-rest"]
    assert nvim.eval("getcompletion('CodePreview acc', 'cmdline')") == accepts
    assert nvim.eval("getcompletion('CodePreview layout v', 'cmdline')") == ["vsplit"]
    for words, message in [
        ("", "no preview is pending"),
        ("aprove", "aprove is not a subcommand"),
        ("accept now", "accept takes no argument"),
        ("gate never", "gate takes one of: always, agent"),
        ("recover", "no corrections are kept"),
    ]:
        nvim.keys(f":CodePreview {words}<CR>")
        nvim.see(message)


def test_checkhealth(start_review):
    review = start_review(options={"colour": 1})

    def report():
        review.nvim.command("silent checkhealth code_preview")
        return until(lambda: "Daemon" in (text := "\n".join(review.nvim.lines())) and text)

    assert "connected; pending previews here: 0" in report()
    assert "vim.g.code_preview.colour is not an option" in report()
    review.daemon.stop()
    until(lambda: "ERROR not connected" in report())
