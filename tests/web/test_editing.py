"""Whatever is done in the page's editor, the agent gets what is on the screen."""

import difflib
import random
import re
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.support.claude_hooks import said
from tests.support.turns import Talker

OLD = [f"value_{number} = {number}" for number in range(1, 41)]
# A changed line, a line that becomes two, an insertion and a removal.
NEW = [
    *OLD[:4],
    "five = 500",
    *OLD[5:19],
    "value_20 = 2000",
    "twenty = 0",
    *OLD[20:27],
    "added = 1",
]
NEW += [*OLD[27:35], *OLD[37:]]
TALL = {"viewport": {"width": 1280, "height": 1700}}

# It opens every fold, and gives each card with the number of lines that are drawn above it.
_READ_SCREEN = """() => {
  for (let fold; (fold = document.querySelector(".cm-merge-b .cm-collapsedLines")); ) fold.click();
  const lines = [], cards = [];
  for (const row of document.querySelectorAll(".cm-merge-b :is(.cm-line, .comment)")) {
    if (row.matches(".comment")) cards.push([row.textContent, lines.length]);
    else lines.push(row.textContent);
  }
  return { lines: lines.slice(0, -1), cards };
}"""

# The lines that both sides draw, at different heights.
_READ_UNEVEN = """() => {
  const rows = (side) => [...document.querySelectorAll(`.cm-merge-${side} .cm-line`)];
  const top = (row) => row.getBoundingClientRect().top;
  const old = new Map(rows("a").map((row) => [row.textContent, top(row)]));
  return rows("b")
    .filter((row) => row.textContent && Math.abs(old.get(row.textContent) - top(row)) > 2)
    .map((row) => row.textContent);
}"""


def as_text(lines):
    return "".join(f"{line}\n" for line in lines)


def exactly(text):
    return re.compile(f"^{re.escape(text)}$")


class Review:
    """Acts on the editor at random, and works out what each act must lead to.

    No two lines are alike, so there is only one diff, and a line's text says which it is.
    """

    def __init__(self, tab, chance):
        self.tab = tab
        self.chance = chance
        self.lines = NEW
        self.history = []
        # By its text, the line that each comment was made on, and whether that was a removed one.
        self.comments = {}
        self.log = []

    def screen(self):
        return self.tab.page.evaluate(_READ_SCREEN)

    def cards(self):
        """By its text, the line under which each comment is drawn. Its label must agree."""
        found = {}
        for label, above in self.screen()["cards"]:
            removed, number, text = re.fullmatch(r"On (removed )?line (\d+): (.*)", label).groups()
            quote, is_removed = self.comments[text]
            assert bool(removed) == is_removed, self.log
            assert int(number) == (OLD.index(quote) + 1 if removed else above), self.log
            found[text] = None if removed else above
        return found

    def check(self):
        self.tab.until(
            lambda: self.screen()["lines"] == self.lines,
            lambda: (self.log, self.lines, self.screen()),
        )
        uneven = partial(self.tab.page.evaluate, _READ_UNEVEN)
        self.tab.until(lambda: not uneven(), lambda: (self.log, uneven()))
        cards = self.cards()
        assert cards.keys() == self.comments.keys(), self.log
        for text, (quote, is_removed) in self.comments.items():
            if quote in self.lines and not is_removed:
                assert cards[text] == self.lines.index(quote) + 1, (text, self.log)

    def _become(self, lines):
        if lines != self.lines:
            self.history.append(self.lines)
        self.lines = lines

    def _click(self, text):
        """Click past the end of a line, on the new side if it is there, and else on the old."""
        rows = (
            ".cm-merge-b .cm-line"
            if text in self.lines
            else "div.cm-deletedLine, .cm-merge-a .cm-line"
        )
        self.log.append(text)
        self.tab.page.locator(rows).filter(has_text=exactly(text)).click()

    def _hunks(self):
        opcodes = difflib.SequenceMatcher(None, OLD, self.lines).get_opcodes()
        return [ranges for tag, *ranges in opcodes if tag != "equal"]

    def _some_line(self):
        """The place of a line, which is often one with a comment or in a hunk."""
        commented = [line - 1 for line in self.cards().values() if line and line <= len(self.lines)]
        changed = [at for at, line in enumerate(self.lines) if line not in OLD]
        every = range(len(self.lines))
        return self.chance.choice(self.chance.choice([commented, changed, every]) or every)

    def type(self):
        at = self._some_line()
        line = self.lines[at]
        word = f"typed_{len(self.log)}"
        self._click(line)
        # A move of the cursor makes what follows a step of its own to undo.
        self.tab.keys.press("Home")
        where = self.chance.choice(["above", "in", "in", "below"])
        if where == "above":
            self.tab.keys.insert_text(f"{word}\n")
            typed = [word, line]
        elif where == "below":
            self.tab.keys.press("End")
            self.tab.keys.insert_text(f"\n{word}")
            typed = [line, word]
        else:
            self._click(line)
            self.tab.keys.press("z")
            typed = [f"{line}z"]
        self._become([*self.lines[:at], *typed, *self.lines[at + 1 :]])

    def comment(self):
        taken = [
            self.lines[line - 1]
            for line in self.cards().values()
            if line and line <= len(self.lines)
        ]
        taken += [quote for quote, _ in self.comments.values()]
        differing = sorted({*OLD} ^ {*self.lines})
        pool = [line for line in self.chance.choice([differing, self.lines]) if line not in taken]
        if pool:
            line = self.chance.choice(pool)
            text = f"remark{len(self.comments)}"
            self._click(line)
            self.tab.press("Comment")
            self.tab.answer(text)
            self.tab.see(text)
            self.comments[text] = line, line not in self.lines

    def drop(self):
        if hunks := self._hunks():
            old_from, old_to, start, end = self.chance.choice(hunks)
            self._click(self.chance.choice(OLD[old_from:old_to] + self.lines[start:end]))
            self.tab.press("Drop hunk")
            self._become([*self.lines[:start], *OLD[old_from:old_to], *self.lines[end:]])

    def undo(self):
        self.tab.press("Undo edit")
        if self.history:
            self.lines = self.history.pop()

    def reset(self):
        self.tab.press("Reset")
        self._become(NEW)

    def switch_layout(self):
        self.tab.page.locator(".diff").focus()
        editors = self.tab.page.locator(".cm-editor")
        count = editors.count()
        self.tab.keys.press("l")
        expect(editors).to_have_count(3 - count)

    def act(self):
        acts = [self.type, self.comment, self.drop, self.undo, self.reset, self.switch_layout]
        (act,) = self.chance.choices(acts, [6, 4, 4, 3, 1, 1])
        self.log.append(act.__name__)
        act()
        self.check()


def propose(world, scratch, tab, layout):
    given = {"file_path": str(scratch.file("a.txt", as_text(OLD))), "content": as_text(NEW)}
    hook = Talker(world).start("PreToolUse", tool_name="Write", tool_input=given)
    tab.open_file("a.txt")
    if layout == "Side by side":
        tab.press(layout)
        expect(tab.page.locator(".cm-editor")).to_have_count(2)
    return hook


@pytest.mark.parametrize(
    ("seed", "layout", "decision"),
    [
        (1, "Unified", "Accept"),
        (2, "Side by side", "Accept"),
        (3, "Unified", "Reject"),
        (4, "Side by side", "Reject"),
    ],
)
def test_the_agent_gets_what_is_on_the_screen(
    world, daemon, open_tab, scratch, seed, layout, decision
):
    tab = open_tab(device=TALL)
    hook = propose(world, scratch, tab, layout)
    review = Review(tab, random.Random(seed))
    review.check()
    for _ in range(18):
        review.act()
    cards = review.cards()
    tab.press(decision)
    if decision == "Reject":
        tab.answer("")

    answer = said(hook)
    is_accepted = decision == "Accept" and review.lines != OLD
    assert (answer.get("permissionDecision") != "deny") == is_accepted
    tab.see(f"a.txt was {'accepted' if is_accepted else 'rejected'}")
    if is_accepted:
        assert answer["updatedInput"]["content"] == as_text(review.lines)
    told = answer["additionalContext" if is_accepted else "permissionDecisionReason"]
    notes = re.findall(r"commented on a\.txt:(\d+) (of|as).*:\n> (.*)\n(remark\d+)", told)
    assert len(notes) == len(review.comments) > 0
    for number, side, quote, text in notes:
        assert (quote, side == "as") == review.comments[text]
        if side == "as":
            assert OLD[int(number) - 1] == quote
        elif is_accepted:
            assert int(number) == cards[text]
        elif quote in NEW:
            assert NEW[int(number) - 1] == quote


@pytest.mark.parametrize("layout", ["Unified", "Side by side"])
def test_a_comment_in_a_fold_is_shown_and_typing_beside_it_keeps_the_line_break(
    world, tab, scratch, layout
):
    hook = propose(world, scratch, tab, layout)
    tab.page.locator(".cm-merge-b .cm-collapsedLines").first.click()
    tab.line("value_12 =").click()
    tab.press("Comment")
    tab.answer("hidden")
    tab.see("On line 12: hidden")
    tab.page.reload()
    tab.wait_for_file("a.txt")
    tab.see("On line 12: hidden")
    tab.line("value_12 =").click()
    tab.keys.type("9")
    tab.press("Accept")
    assert said(hook)["updatedInput"]["content"] == as_text(NEW).replace("= 12\n", "= 129\n")


def test_a_comment_on_a_deleted_file_names_its_line(world, tab, scratch):
    scratch.file("a.txt", as_text(OLD))
    given = {"command": "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch\n"}
    hook = Talker(world, agent="codex").start(
        "PreToolUse", tool_name="apply_patch", tool_input=given
    )
    tab.open_file("a.txt")
    tab.page.locator(".cm-deletedLine").nth(6).click()
    tab.keys.press("c")
    tab.answer("still used")
    tab.press("Reject")
    tab.answer("")
    told = said(hook)["permissionDecisionReason"]
    assert "a.txt:7 as it was before your change:\n> value_7 = 7\nstill used" in told


def test_switching_the_layout_keeps_the_place_and_the_cursor(tab, agent, scratch):
    old = "".join(f"line {number}\n" for number in range(900))
    new = old.replace("0\n", "0 changed\n")
    call = agent.open_diff(scratch.file("a.txt", old), new)
    tab.open_file("a.txt")
    tab.keys.type("n" * 40)
    for editors in (2, 1):
        expect(tab.line("line 400 changed")).to_be_in_viewport()
        tab.keys.press("l")
        expect(tab.page.locator(".cm-editor")).to_have_count(editors)
    expect(tab.line("line 400 changed")).to_be_in_viewport()
    tab.keys.press("x")
    tab.press("Accept")
    assert call.accepted() == new.replace("line 400 changed", "line 400")


def test_switching_the_layout_keeps_the_place_in_a_deleted_file(world, tab, scratch):
    scratch.file("a.txt", "".join(f"line {number}\n" for number in range(300)))
    given = {"command": "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch\n"}
    Talker(world, agent="codex").start("PreToolUse", tool_name="apply_patch", tool_input=given)
    tab.open_file("a.txt")
    line = tab.page.locator("div.cm-deletedLine, .cm-merge-a .cm-line", has_text="line 150")
    line.evaluate("row => row.scrollIntoView({ block: 'center' })")
    for editors in (2, 1):
        tab.keys.press("l")
        expect(tab.page.locator(".cm-editor")).to_have_count(editors)
        expect(line).to_be_in_viewport()


# Each pair is a text's colour, and the backgrounds behind it painted over each other.
_READ_COLOURS = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (colours) => {
    for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
  };
  const behind = (it) =>
    it ? [...behind(it.parentElement), getComputedStyle(it).backgroundColor] : [];
  const hasText = (it) => [...it.childNodes].some((node) => node.data?.trim());
  return [...document.querySelectorAll(".diff *")].filter(hasText).map((it) => ({
    classes: it.className,
    colours: [paint(behind(it)), paint([getComputedStyle(it).color])],
  }));
}"""


def luminance(colour):
    shares = [value / 255 for value in colour]
    linear = [
        each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares
    ]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_code_has_enough_contrast_on_every_ground_in_both_themes(tab, agent, scratch):
    code = 'def name(x="text", y=12): pass  # remark \u200b\n'
    middle = as_text(OLD)
    agent.open_diff(scratch.file("a.py", f"{code}{middle}_\n"), f"_\n{middle}{code}")
    tab.open_file("a.py")
    for editors in (1, 2):
        expect(tab.page.locator(".cm-editor")).to_have_count(editors)
        expect(tab.page.locator(".tok-keyword")).to_have_count(4)
        for theme in ("light", "dark"):
            tab.page.emulate_media(color_scheme=theme)
            texts = tab.page.evaluate(_READ_COLOURS)
            kinds = {name for text in texts for name in text["classes"].split()}
            assert kinds >= {"tok-string", "tok-number", "tok-comment", "tok-definition"}
            for text in texts:
                darker, lighter = sorted(map(luminance, text["colours"]))
                assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (theme, text)
        tab.keys.press("l")
