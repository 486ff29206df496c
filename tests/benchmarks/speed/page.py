"""From a click on a preview until its diff is painted, in a real Chromium."""

import itertools
from contextlib import closing

from tests.support.browser import Tab, address, chromium
from tests.support.world import World

HUNKS = 50
_OPEN = """async () => {
  const frame = () => new Promise(requestAnimationFrame), start = performance.now();
  document.querySelector("a.waiting").click();
  while (!document.querySelector(".cm-changedText")) await frame();
  await frame();
  return (performance.now() - start) / 1000;
}"""


def texts(count):
    old = [f"value_{number:06} = compute({number}, 'old')\n" for number in range(count)]
    step = count // HUNKS
    new = [line if at % step != 10 else line.replace("old", "new") for at, line in enumerate(old)]
    return "".join(old), "".join(new)


def measure(samples, rounds):
    with World() as world, chromium(world.scratch) as browser:
        agent = world.agent(world.daemon())
        with closing(Tab(browser, address(world.scratch)["url"])) as tab:
            cases = itertools.product(
                range(rounds + 1), ("unified", "side by side"), (5_000, 50_000)
            )
            for number, layout, count in cases:
                old, new = texts(count)
                tab.page.evaluate("layout => localStorage.setItem('layout', layout)", layout)
                call = agent.open_diff(world.scratch.file("big.py", old), new)
                tab.see("waits for your review")
                seconds = tab.page.evaluate(_OPEN)
                tab.see(f"+{HUNKS} \N{MINUS SIGN}{HUNKS}")
                tab.press("Accept")
                assert call.accepted() == new
                tab.see("Nothing is running")
                # The first round loads the language.
                if number:
                    samples.add(layout, count, {"opened": seconds})
