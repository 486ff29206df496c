""":CodePreview goes to whatever has waited longest, in any project."""

from tests.support.requests import ask
from tests.support.review import settings
from tests.support.waiting import until


def test_it_goes_through_other_projects_in_order(world, daemon, scratch, start_nvim, hold):
    elsewhere = scratch.folder("elsewhere")
    nvim = start_nvim(init=settings(auto_open=False))
    far = world.agent(daemon, folder=elsewhere)
    far.open_diff(elsewhere / "far.txt", "from far away\n", "far")
    daemon.wait_for_previews(1)
    ask(world, "Bash", {"command": "make far"}, cwd=str(elsewhere))
    [request] = until(lambda: daemon.status()["requests"])
    hold("sh", "-c", "printf 'Go on? [y/n] '; read answer")
    nvim.wait_for("require('code_preview').status() == 'waiting: sh'")
    world.agent(daemon).open_diff(scratch.workspace / "near.txt", "from nearby\n", "near")
    nvim.wait_for("require('code_preview').status() == '1 preview, waiting: sh'")

    nvim.keys(":CodePreview<CR>")
    nvim.wait_for_preview("from far away")
    nvim.keys(":w<CR>")
    nvim.wait_for(f"require('code_preview.state').longest.id == '{request['id']}'")
    nvim.keys(":CodePreview<CR>")
    nvim.wait_for("vim.b.code_preview_request")
    # Only its terminal can answer that one, so the next time it is passed over.
    nvim.keys(":CodePreview<CR>")
    nvim.wait_for_preview("from nearby")
    nvim.keys(":w<CR>")
    world.hook("claude", "SessionEnd", {"session_id": "asking", "cwd": str(elsewhere)}).answer()
    nvim.wait_for("require('code_preview.state').longest.session")
    nvim.keys(":CodePreview<CR>")
    nvim.see(r"Go on\? \[y/n\]")
