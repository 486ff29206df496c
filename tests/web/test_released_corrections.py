import json

from tests.released import unpack


def test_corrections_that_the_released_page_kept_are_offered_again(world, scratch, open_tab):
    unpack(scratch, "history")
    unpack(scratch, "corrections")
    world.daemon(forked=True)
    tab = open_tab()
    stored = json.loads((scratch.root / "local-storage.json").read_text())
    tab.page.evaluate("stored => Object.assign(localStorage, stored) && null", stored)
    tab.page.reload()

    kept = tab.page.get_by_label("Corrections that were not applied")
    kept = kept.filter(has_text="proposed.txt")
    kept.get_by_role("button", name="Copy them").click()
    assert tab.until(tab.clipboard) == "proposed and corrected\n"
    kept.get_by_role("button", name="Copy comments").click()
    tab.until(lambda: tab.clipboard() == "Comment on line 1: on a preview")
    key = next(key for key in stored if key.startswith("draft:#turn/"))
    tab.page.evaluate("it => location.hash = it", key.removeprefix("draft:").rpartition("/")[0])
    tab.wait_for_file("page.txt")
    tab.see("agent and me")
    tab.see("on a turn")
    tab.press("Keep")
    tab.until(lambda: (scratch.workspace / "page.txt").read_text().startswith("agent and me\n2"))
