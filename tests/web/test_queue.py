"""Accepting the rest of a turn, and commands, plans and questions. The test is Claude Code."""

from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.claude_hooks import denial, said
from tests.support.requests import QUESTIONS, ask
from tests.support.turns import Talker

MARKUP = "<img src=x onerror=alert(1)><b id=made>"
PLAN = f"# Plan\n\n1. Rename the basket\n2. Drop the table {MARKUP}\n" + "3. Test it\n" * 12


def write(talker, name):
    given = {"file_path": str(talker.folder / name), "content": "new\n"}
    return talker.start("PreToolUse", tool_name="Write", tool_input=given, tool_use_id=name)


def test_the_rest_of_a_turn_passes_until_that_is_taken_back(tab, talker, scratch):
    talker.prompt()
    hooks = {}
    for name in ("a.txt", "b.txt", "c.txt"):
        hooks[name] = write(talker, name)
        tab.see(name)
    tab.open_file("c.txt")
    tab.append("new", " and mine")
    tab.open_file("a.txt")
    tab.press("Accept the rest")

    for hook in (hooks["a.txt"], hooks["b.txt"], write(talker, "d.txt")):
        assert said(hook)["updatedInput"]["content"] == "new\n"
    tab.see("Claude Code's edits pass until its turn ends")
    assert hooks["c.txt"].is_waiting()

    tab.press("Ask me again")
    tab.see_no("edits pass until")
    later = write(talker, "e.txt")
    tab.open_file("e.txt")
    tab.keys.press("Control+Shift+Enter")
    assert "updatedInput" in said(later)
    tab.see("edits pass until")
    talker.stop()
    tab.see_no("edits pass until")


def test_a_command_is_shown_whole_and_no_key_of_a_preview_approves_it(world, tab, scratch):
    lines = [f"echo '{MARKUP}' > out.txt \u202e", *["true"] * 80, "echo the end"]
    command = ask(world, "Bash", {"command": "\n".join(lines), "description": "Says so"})
    tab.see("asks to run a command")
    edit = write(Talker(world, "two"), "a.txt")
    expect(tab.page).to_have_title("(2) code-preview")
    tab.open_file("a.txt")
    tab.keys.press("Control+Enter")
    said(edit)
    expect(tab.page.locator("main")).to_have_count(0)

    tab.keys.press("j")
    for text in ("<U+202E>", "82 lines", "echo the end", "Says so", str(scratch.workspace)):
        tab.see(text)
    expect(tab.page.locator("main dd").last).to_contain_text("out.txt")
    expect(tab.button("Approve")).not_to_be_in_viewport()
    assert tab.page.locator("#made, img[src=x]").count() == 0
    expect(tab.button("Approve")).to_be_enabled()
    tab.button("Approve").focus()
    for key in ("Control+Enter", "Meta+Enter", "Control+Shift+Enter", *"aymrs"):
        tab.keys.press(key)
    tab.see("That key is for previews")
    tab.press("Refuse")
    tab.answer("not that")
    assert "not that" in denial(command)

    rule = {"toolName": "Bash", "ruleContent": "make:*"}
    offer = {"type": "addRules", "rules": [rule], "behavior": "allow", "destination": "session"}
    command = ask(world, "Bash", {"command": "make all"}, permission_suggestions=[offer])
    tab.follow("make all")
    tab.press("Approve, and allow")
    assert said(command)["decision"]["updatedPermissions"] == [offer]


def test_a_plan_is_corrected_commented_on_sent_back_and_approved(world, daemon, tab):
    def propose():
        hook = ask(world, "ExitPlanMode", {"plan": PLAN}, permission_mode="plan")
        tab.follow("has a plan")
        tab.wait_for_file("Claude Code has a plan to approve")
        return hook

    hook = propose()
    expect(tab.page.locator(".tok-heading").last).to_contain_text("Plan")
    expect(tab.line("Drop the table")).to_contain_text(MARKUP)
    assert tab.page.locator("#made, img[src=x], .cm-collapsedLines").count() == 0
    tab.line("Drop the table").click()
    tab.press("Comment")
    tab.answer("keep it")
    tab.keys.press("Control+Enter")
    tab.see("That key is for previews")
    tab.press("Send back")
    tab.answer("too bold")
    assert all(words in denial(hook) for words in ("too bold", "Drop the table", "keep it"))
    tab.see_no("has a plan")

    hook = propose()
    tab.append("Rename the basket", " to cart")
    tab.page.reload()
    tab.see("basket to cart")
    daemon.call("request/decide", id=daemon.status()["requests"][0]["id"], act="refuse")
    tab.see("Your corrections to the plan were not applied")

    hook = propose()
    tab.press("Use those corrections")
    tab.press("Approve")
    assert said(hook)["decision"]["updatedInput"]["plan"] == PLAN.replace(
        "basket", "basket to cart"
    )
    tab.see("Nothing is running")
    tab.see_no("were not applied")


def test_questions_are_answered_on_a_phone_by_choice_and_in_free_text(world, daemon, open_tab):
    phone = open_tab(device=PHONE)
    hook = ask(world, "AskUserQuestion", {"questions": QUESTIONS})
    phone.follow("has a question")
    for label in ("Green", "White"):
        phone.page.get_by_label(label).tap()
    phone.press("Answer")
    phone.see("This question has no answer yet: Which flowers?")
    for label in ("Violets", "Roses", "Violets", "Violets"):
        phone.page.get_by_label(label).tap()
    phone.page.get_by_label("In your own words").last.fill("and tulips")
    assert not phone.overflows()
    phone.page.reload()
    phone.press("Answer")
    assert said(hook)["decision"]["updatedInput"]["answers"] == {
        "Which colour?": "White",
        "Which flowers?": "Roses, Violets, and tulips",
    }
    phone.see("Nothing is running")
    phone.see_no("were not applied")


def test_a_request_is_handed_back_and_then_its_row_leads_to_the_session(world, tab, hold):
    session = hold(name="agent")
    # A subagent's own prompt is hidden for as long as its hook waits.
    hidden = {"agent_id": "helper", "env": {"CLAUDE_PID": session.pid}}
    hook = ask(world, "Bash", {"command": "make one"}, **hidden)
    tab.follow("make one")
    expect(tab.page).to_have_title("(1) code-preview")
    tab.press("Answer in the terminal")
    assert hook.answer() == {}
    expect(tab.page.locator("h1")).to_have_text("agent")

    tab.follow("code-preview")
    tab.see_no("Rename")
    tab.follow("in its terminal")
    expect(tab.page.locator("h1")).to_have_text("agent")
    # Nothing is held back from a person who looks at the agent's terminal.
    assert ask(world, "Bash", {"command": "make two"}, **hidden).answer() == {}
