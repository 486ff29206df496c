"""basedpyright, which is asked for its diagnostics."""

import pytest

from tests.support.claude_hooks import said
from tests.support.language_servers import (
    PATIENCE,
    PYRIGHT,
    STANDARD,
    enable,
    overheard,
    wait_for_diagnostics,
)

LIBRARY = 'def double(number: int) -> int:\n    """Twice as much."""\n    return number * 2\n'
TRIPLE = "def triple(number: int) -> int:\n    return number * 3\n"
APP = "from library import double\n\nprint(double(1))\nprint(lost)\n"
KEYS = """
vim.api.nvim_create_autocmd("LspAttach", { callback = function(event)
  vim.keymap.set("n", "gd", vim.lsp.buf.definition, { buffer = event.buf })
  vim.keymap.set("n", "gX", "<Nop>", { buffer = event.buf })
end })
"""


@pytest.fixture
def start(start_review, scratch):
    def start(*arguments):
        scratch.file("library.py", LIBRARY)
        scratch.file("main.py", APP)
        command = overheard(PYRIGHT, scratch.root / "heard")
        init = enable("basedpyright", command, scratch.workspace, settings=STANDARD) + KEYS
        return start_review(*arguments, init=init, size=(120, 30))

    return start


def test_a_proposal_is_judged_read_and_corrected_beside_its_open_file(start, scratch):
    review = start("main.py")
    nvim = review.nvim
    wait_for_diagnostics(nvim, '4 ERROR "lost"')
    proposed = APP.replace("\n\n", "\n\nprint(missing)\n")
    call = review.show(proposed, path=scratch.workspace / "main.py")
    wait_for_diagnostics(nvim, '3 ERROR [new] "missing" is not defined', '5 HINT "lost"')
    nvim.see(r'(?s)1 new error.*^E +3 \+ print\(missing\) .*\[new\] "missing"')
    wait_for_diagnostics(nvim, '4 ERROR "lost" is not defined', buffer=1)

    nvim.keys("4GfdK")
    nvim.see("Twice as much", PATIENCE)
    nvim.keys("gd")
    nvim.wait_for("vim.fn.expand('%:t') == 'library.py'")
    nvim.wait_for("not require('code_preview.state').view")
    nvim.keys("<C-o>")
    nvim.wait_for("require('code_preview.state').view and vim.b.code_preview")
    nvim.see("1 new error")
    assert not nvim.eval("&buflisted")

    nvim.keys("3GgX")
    wait_for_diagnostics(nvim, '4 HINT "lost"')
    nvim.see("no new errors")
    nvim.keys("gE")
    nvim.see("nothing was decided")
    assert call.is_pending()
    nvim.keys("Godoub<C-x><C-o>")
    nvim.wait_for("vim.fn.getline('.') == 'double'")
    nvim.keys('("a")<Esc>')
    wait_for_diagnostics(nvim, '4 HINT "lost"', "5 ERROR [new] Argument of type")
    nvim.keys(":w<CR>")
    assert call.accepted() == APP + 'double("a")\n'
    wait_for_diagnostics(nvim, '4 ERROR "lost" is not defined', buffer=1)
    heard = (scratch.root / "heard").read_text()
    assert "print(missing)" in heard
    assert "code-preview://" not in heard


def test_the_files_of_a_patch_see_each_other_and_errors_are_the_reason(start, world, scratch):
    nvim = start().nvim
    scratch.file("last.py", "import library\n")
    patch = (
        "*** Begin Patch\n*** Update File: main.py\n@@\n print(lost)\n"
        "+from library import triple\n+import fresh\n+triple(fresh.VALUE)\n"
        "*** Update File: library.py\n@@\n     return number * 2\n"
        + "".join(f"+{line}\n" for line in TRIPLE.splitlines())
        + "*** Add File: fresh.py\n+VALUE = 1\n"
        "*** Update File: last.py\n@@\n import library\n"
        '+from typing import Final\n+KEY: Final = "hunter-two"\n+library.triple(KEY)\n'
        "*** End Patch\n"
    )
    call = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    hook = world.hook("codex", "PreToolUse", {"cwd": str(scratch.workspace), **call})
    nvim.wait_for_preview("import fresh")
    wait_for_diagnostics(nvim, '4 HINT "lost"', '6 HINT Import "fresh"')
    nvim.keys("Ggd")
    nvim.wait_for_preview("def triple")
    nvim.see(r"library\.py.*no new errors", PATIENCE)
    assert nvim.eval("line('.')") == 4
    for text in ("import fresh", "VALUE = 1", "KEY"):
        nvim.keys(":w<CR>")
        nvim.wait_for_preview(text)
    # The function is in a file that is accepted, and not yet written.
    wait_for_diagnostics(nvim, "4 ERROR [new] Argument of type \"Literal['hunter-two']\"")
    nvim.keys("gE")
    told = said(hook)["additionalContext"]
    assert 'last.py:\nline 4: Argument of type "Literal[…]"' in told
    assert "(reportArgumentType)\n> library.triple(KEY)" in told
    assert "hunter-two" not in told


def test_servers_hear_of_writes_and_a_turns_file_is_judged(start, talker, scratch):
    scratch.file("uses.py", "from library import triple\nimport made\ntriple(made.ONE)\n")
    nvim = start("uses.py").nvim
    unknown = ('1 ERROR "triple" is unknown', '2 ERROR Import "made"')
    wait_for_diagnostics(nvim, *unknown)
    with talker.turn():
        scratch.file("library.py", LIBRARY + TRIPLE + "\n" * 12 + "print(triple(1))\n")
        scratch.file("made.py", "ONE = 1\n")
    wait_for_diagnostics(nvim)

    nvim.type(":CodePreview turn\r")
    nvim.wait_for_preview("def triple")
    nvim.see("no new errors", PATIENCE)
    nvim.keys("4GVjgX")
    wait_for_diagnostics(nvim, '16 ERROR [new] "triple" is not defined')
    nvim.keys("gE")
    wait_for_diagnostics(nvim, unknown[0], buffer=1)
    talker.undo()
    assert not (scratch.workspace / "made.py").exists()
    wait_for_diagnostics(nvim, *unknown, buffer=1)
    assert 'line 16: "triple" is not defined' in talker.prompt()
