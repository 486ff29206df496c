"""A subagent's edit is shown as that subagent's, with its own words and the person's prompt."""

from tests.agents.patch_reviews import recolour, see_why
from tests.agents.patchers import START_SECONDS, Copilot


def test_copilot_whose_subagent_writes_into_its_parents_transcript(world, nvim, copilot_cache):
    copilot = Copilot(world, copilot_cache)
    copilot.model.remarks += ["I will delegate.", "Green is fresher."]
    task = {"description": "help", "prompt": "Recolour it", "name": "help"}
    task |= {"agent_type": "general-purpose", "mode": "sync"}
    copilot.once(("task", task), recolour("blue", "green"))
    nvim.see(r"poem\.txt +Copilot CLI > subagent ", START_SECONDS)
    see_why(nvim, "go( on)?", "Green is fresher.")
