"""Nothing refreshes an installed plugin, so the released one must work with today's daemon."""

from tests.agents.opencode import OpenCode, edit
from tests.agents.poem import POEM
from tests.released import unpack_wiring
from tests.support.turns import Talker
from tests.support.waiting import until


def test_the_released_plugin_carries_a_correction_a_rejection_and_the_turn(world, scratch, poem):
    unpack_wiring(scratch)
    daemon = world.daemon()
    nvim = world.neovim(poem.name)
    daemon.wait_for_editor(nvim)
    opencode = OpenCode(world)
    steps = [edit(poem, "blue", "green"), edit(poem, "roses", "weeds")]
    opencode.start("run", "go", steps=steps, through_run=False)

    nvim.wait_for_preview("green")
    nvim.type(":%s/green/white/\r:w\r")
    nvim.wait_for_preview("weeds")
    nvim.type(":CodePreview reject keep the flowers\r")
    opencode.finish()

    assert poem.read_text() == POEM.replace("blue", "white")
    assert "+violets are white" in opencode.model.heard()
    assert "keep the flowers" in opencode.model.heard()
    talker = Talker(world)
    [turn] = until(lambda: talker.call("list")["turns"])
    assert (turn["prompt"], talker.statuses(turn)) == ("go", {"poem.txt": "modified"})
