"""Reviews that go the same way for every agent that has an apply_patch tool."""

from tests.agents.poem import GREEN, POEM
from tests.support.patches import patch


def apply_patch(*lines):
    return "apply_patch", patch(*lines)


def recolour(old, new):
    return apply_patch(
        "*** Update File: poem.txt", "@@", f"-violets are {old}", f"+violets are {new}"
    )


def decide(nvim, shown, keys):
    """Type into the next preview, and wait until it has gone."""
    nvim.wait_for_preview(shown)
    closed = len(nvim.events("Closed"))
    nvim.keys(keys)
    nvim.wait_for(
        f"#vim.tbl_filter(function(e) return e.name:find('Closed') end, events) > {closed}"
    )


def see_why(nvim, prompt, remark):
    """The preview on the screen has the prompt and the model's remark above its hunk."""
    nvim.see(rf"Prompt: {prompt}\s[\s│]*Model: {remark}\s")


def accept_correct_and_reject(agent, nvim, poem, send):
    """One turn with each decision in it. `send` has the model make these calls."""
    new = poem.parent / "50% #1.py"
    agent.model.remarks += ["Green is fresher.", "Or pink."]
    send(
        recolour("blue", "green"),
        recolour("green", "pink"),
        recolour("vïolet", "black"),
        apply_patch(f"*** Add File: {new}", "+print('hi')"),
    )
    nvim.wait_for_preview("violets are green")
    see_why(nvim, "go( on)?", "Green is fresher.")
    assert poem.read_text() == POEM
    decide(nvim, "violets are green", ":w<CR>")

    nvim.wait_for_preview("violets are pink")
    see_why(nvim, "go( on)?", "Or pink.")
    assert poem.read_text() == GREEN
    assert "The user corrected" not in agent.model.heard()
    decide(nvim, "violets are pink", "G$ciwvïolet<Esc>:w<CR>")

    nvim.wait_for_preview("violets are black")
    assert "-violets are pink\n+violets are vïolet" in agent.model.heard()
    decide(nvim, "violets are black", "GgCtoo dark<CR>:CodePreview reject keep it cheerful<CR>")

    nvim.wait_for_preview("print('hi')")
    assert not new.exists()
    assert "keep it cheerful" in agent.model.heard()
    assert "> violets are black\ntoo dark" in agent.model.heard()
    decide(nvim, "print('hi')", ":w<CR>")

    agent.finish()
    assert poem.read_bytes() == "roses are red\nviolets are vïolet\n".encode()
    assert new.read_bytes() == b"print('hi')\n"
    assert len(nvim.events("Opened")) == 4
    assert agent.previews() == []


def several_files(agent, nvim, poem, send):
    """One patch: a file is rejected, a move corrected, a deletion accepted, a CRLF file kept so."""
    scratch = agent.scratch
    source, doomed = scratch.file("from.txt", "moving\n"), scratch.file("doomed.txt", "bye\n")
    dos = scratch.file("dos.txt", "one\r\ntwo\r\n")
    send(
        apply_patch(
            *("*** Update File: poem.txt", "@@", "-violets are blue", "+violets are green"),
            *("*** Update File: from.txt", "*** Move to: sub/to.txt", "@@", "-moving", "+moved"),
            "*** Delete File: doomed.txt",
            *("*** Update File: dos.txt", "@@", " one", "-two", "+TWO"),
        )
    )
    decide(nvim, "violets are green", ":CodePreview reject not the poem<CR>")
    decide(nvim, "moved", "A far<Esc>:w<CR>")
    nvim.wait_for("vim.b.code_preview and vim.fn.bufname():find('doomed')")
    decide(nvim, "", ":w<CR>")
    nvim.wait_for_preview("TWO")
    assert source.exists() and doomed.exists()
    decide(nvim, "TWO", ":w<CR>")

    agent.finish()
    assert poem.read_text() == POEM
    assert (scratch.workspace / "sub/to.txt").read_bytes() == b"moved far\n"
    assert not source.exists() and not doomed.exists()
    assert dos.read_bytes() == b"one\r\nTWO\r\n"
    assert "not the poem" in agent.model.heard()
    assert len(nvim.events("Opened")) == 4


def one_corrected_review(agent, nvim, poem, send):
    agent.model.remarks.append("Green is fresher.")
    send(recolour("blue", "green"))

    nvim.see("Model: Green is fresher.")
    decide(nvim, "violets are green", "GA too<Esc>:w<CR>")
    agent.finish()

    assert poem.read_text() == "roses are red\nviolets are green too\n"
    assert len(nvim.events("Opened")) == 1
    assert agent.model.heard().count("The user corrected") == 1
