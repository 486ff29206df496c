"""The rows that say why an edit is made, and the float with the whole text."""

from tests.support.claude_hooks import reply
from tests.support.review import NEW, OLD, both_renderers
from tests.support.turns import Talker


def propose(world, review, text, remark):
    transcript = world.scratch.file(world.scratch.home / "one.jsonl", reply("call", remark))
    talker = Talker(world)
    talker.prompt("Be kind")
    given = {"file_path": str(review.path), "content": text}
    call = {"tool_name": "Write", "tool_use_id": "call", "tool_input": given}
    talker.start("PreToolUse", **call, transcript_path=str(transcript))
    review.nvim.wait_for_preview("")


@both_renderers
def test_the_rows_are_in_sight_wherever_the_first_hunk_is(world, review):
    for text in (NEW, OLD.replace("greet", "hail"), f"top\n{OLD}", OLD.partition("\n")[2], ""):
        propose(world, review, text, "Gladly.")
        review.nvim.see(r"Prompt: Be kind.*\n.*Model: Gladly\.")
        review.nvim.see("def greet")
        if text and review.nvim.eval("&diff"):
            review.nvim.see("def leave.*def leave")
        review.nvim.keys(":q<CR>")
        review.assert_tidy()

    review.path.unlink()
    propose(world, review, "first\n" + "more\n" * 99, "Gladly.")
    review.nvim.see(r"Prompt: Be kind.*\n.*Model: Gladly\..*\n.*first")


def test_the_whole_text_scrolls_and_closing_it_decides_nothing(world, review):
    nvim = review.nvim
    propose(world, review, NEW, "".join(f"step {number}\0\n" for number in range(99)))
    nvim.see(r"Model: step 0\^@ step 1.*… \(gW\)")
    nvim.keys("gW")
    nvim.see("again to scroll")
    nvim.keys("gWG")
    nvim.see("step 98")
    nvim.keys(":q<CR>")
    nvim.see_no("step 98")
    nvim.keys("gW")
    nvim.see("again to scroll")
    nvim.keys("j")
    nvim.see_no("again to scroll")
    assert len(review.daemon.previews()) == 1

    nvim.keys("gWgW")
    nvim.see("again to scroll")
    review.daemon.call("reject", id=review.daemon.previews()[0]["id"])
    review.assert_tidy()
