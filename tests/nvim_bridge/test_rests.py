"""Accepting more than was shown: the rest of a turn, or the whole queue."""

from tests.support.claude_hooks import said
from tests.support.review import settings
from tests.support.waiting import until

STATUS = "require('code_preview').status()"


def test_what_was_not_shown_stays_unreviewed(daemon, scratch, start_nvim, talker):
    nvim = start_nvim(init=settings())

    def propose(name):
        given = {"file_path": str(scratch.workspace / name), "content": f"in {name}\n"}
        return talker.start("PreToolUse", tool_name="Write", tool_input=given, tool_use_id=name)

    def write(**hooks):
        for name, hook in hooks.items():
            scratch.file(name, said(hook)["updatedInput"]["content"])

    talker.prompt()
    first = propose("first")
    nvim.wait_for_preview("in first")
    nvim.keys("gB")
    write(first=first)
    write(passed=propose("passed"))
    nvim.wait_for(f"{STATUS} == 'let through: Claude Code'")
    nvim.keys(":CodePreview accept-rest off<CR>")
    nvim.wait_for(f"{STATUS} == ''")

    shown = propose("shown")
    nvim.wait_for_preview("in shown")
    unseen = propose("unseen")
    nvim.wait_for(f"{STATUS} == '2 previews'")
    nvim.keys(":CodePreview accept-all<CR>")
    nvim.see("Accept all 2")
    nvim.keys("y")
    write(shown=shown, unseen=unseen)
    talker.stop()

    reviews = {name: file.get("review") for name, file in talker.files().items()}
    assert reviews == {"first": "gate", "passed": None, "shown": "gate", "unseen": None}
    until(lambda: len(nvim.events("Closed")) >= 2)
    assert len(nvim.events("Opened")) == 2
