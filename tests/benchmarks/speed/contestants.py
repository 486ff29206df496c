"""Each shows a proposal in a Neovim of its own, and says how long that took."""

import json
import subprocess
import types
from pathlib import Path

from tests.benchmarks.speed.editor import TimedNeovim, path_with
from tests.support.review import settings
from tests.support.waiting import until
from tests.support.world import World
from tools import fetch

CLAUDECODE = {"claudecode.nvim, unified": "unified", "claudecode.nvim, side by side": "vertical"}
_FLOOR = """
local old, new, side_by_side = ...
local function window(command, text)
  vim.cmd(command .. " | setlocal buftype=nofile bufhidden=wipe")
  local lines = vim.split(text:sub(1, -2), "\\n", { plain = true })
  vim.api.nvim_buf_set_lines(0, 0, -1, true, lines)
end
if side_by_side then
  window("tabnew", old)
  window("rightbelow vnew", new)
  return vim.cmd("windo diffthis")
end
window("tabnew", new)
local marks, diff = vim.api.nvim_create_namespace("floor"), vim.text and vim.text.diff or vim.diff
local removed = vim.split(old, "\\n", { plain = true })
for _, hunk in ipairs(diff(old, new, { result_type = "indices" })) do
  local rows = vim.tbl_map(function(line) return { { line, "DiffDelete" } } end,
    vim.list_slice(removed, hunk[1], hunk[1] + hunk[2] - 1))
  vim.api.nvim_buf_set_extmark(0, marks, hunk[3] - 1, 0, { virt_lines = rows,
    virt_lines_above = true, end_row = hunk[3] + hunk[4] - 1, hl_group = "DiffAdd", hl_eol = true })
end
"""


def _plugin(checkout, setup):
    return f"vim.opt.runtimepath:prepend({json.dumps(str(checkout))})\n{setup}\n"


def _edit_payload(sample):
    given = {
        "file_path": str(sample.path),
        "old_string": sample.replaced,
        "new_string": sample.mark,
    }
    fields = {"tool_name": "Edit", "tool_input": {**given, "replace_all": True}}
    return {"session_id": "bench", "cwd": str(sample.path.parent), **fields}


class Contestant:
    def __init__(self, stack, init=""):
        self.world = stack.enter_context(World())
        self.nvim = TimedNeovim.start(self.world, init)

    def run(self, case):
        sample = case.sample(self.world.scratch.workspace)
        times = self.show(sample)
        self.nvim.clear()
        sample.path.unlink()
        return times


class Floor(Contestant):
    """One call on an open connection, with no feature at all."""

    def __init__(self, stack, *, side_by_side):
        super().__init__(stack)
        self._side_by_side = side_by_side

    def show(self, sample):
        texts = sample.old, sample.new
        return self.nvim.measure(sample, lambda: self.nvim.lua(_FLOOR, *texts, self._side_by_side))


class _IdeServer(Contestant):
    def show(self, sample):
        path, call = str(sample.path), self.agent.next_call()
        given = {"old_file_path": path, "new_file_path": path, "new_file_contents": sample.new}
        params = {"name": "openDiff", "arguments": {**given, "tab_name": path}}
        frame = json.dumps(
            {"jsonrpc": "2.0", "id": call.id, "method": "tools/call", "params": params}
        )
        times = self.nvim.measure(sample, lambda: self.agent.socket.send(frame))
        self.nvim.keys(":w<CR>")
        assert call.accepted() == sample.new
        self.agent.tool("close_tab", tab_name=path).reply()
        call.replies[0].clear()
        return times


class Ours(_IdeServer):
    def __init__(self, stack, layout="inline", init=""):
        super().__init__(stack, init + settings(layout=layout))
        self.daemon = self.world.daemon()
        self.daemon.wait_for_editor(self.nvim)
        self.agent = self.world.agent(self.daemon, compression=None)


class OurHook(Ours):
    def __init__(self, stack):
        super().__init__(stack)
        scratch = self.world.scratch
        scratch.cli("install", "claude")
        hooks = json.loads((scratch.workspace / ".claude/settings.local.json").read_text())["hooks"]
        self.command = ["/bin/sh", "-c", hooks["PreToolUse"][0]["hooks"][0]["command"]]

    def show(self, sample):
        hooks, payload = [], _edit_payload(sample)

        def start():
            hooks.append(self.world.hook("claude", "PreToolUse", payload, command=self.command))

        times = self.nvim.measure(sample, start)
        self.nvim.keys(":w<CR>")
        assert "updatedInput" in hooks[0].answer()["hookSpecificOutput"]
        return times


class ClaudeCodeNvim(_IdeServer):
    def __init__(self, stack, checkout, layout, init):
        setup = f"require('claudecode').setup({{ diff_opts = {{ layout = '{layout}' }} }})"
        super().__init__(stack, init + _plugin(checkout, setup))
        [lockfile] = until(lambda: list(self.world.scratch.lockfiles.glob("*.lock")))
        token = until(lambda: lockfile.read_text() and json.loads(lockfile.read_text()))[
            "authToken"
        ]
        server = types.SimpleNamespace(port=int(lockfile.stem), token=token)
        self.agent = self.world.agent(server, folder=None, compression=None)


class CodePreviewNvim(Contestant):
    def __init__(self, stack, checkout):
        super().__init__(stack, _plugin(checkout, "require('code-preview').setup({})"))
        self._scripts = Path(checkout, "backends/claudecode")
        # If the Neovim named to it does not answer, its hook takes any that it finds in /tmp.
        if any(path.is_socket() for path in Path("/tmp").glob("nvim.*/**/*0")):
            raise SystemExit("code-preview.nvim's hook could reach another Neovim: close it first")
        changes = {"PATH": path_with(fetch.folder("jq")), "NVIM_LISTEN_ADDRESS": self.nvim.address}
        self._env = self.world.scratch.environ(changes)

    def _hook(self, script, sample):
        subprocess.run(
            [self._scripts / script],
            input=json.dumps(_edit_payload(sample)).encode(),
            cwd=sample.path.parent,
            env=self._env,
            capture_output=True,
            check=True,
        )

    def show(self, sample):
        times = self.nvim.measure(sample, lambda: self._hook("code-preview-diff.sh", sample))
        self._hook("code-close-diff.sh", sample)
        return times


def claudecode(stack, peers, init=""):
    """Both layouts of claudecode.nvim, if it is among the peers."""
    return {
        name: ClaudeCodeNvim(stack, checkout, layout, init)
        for checkout in peers
        if (checkout / "lua/claudecode").is_dir()
        for name, layout in CLAUDECODE.items()
    }


def line_up(stack, peers):
    found = {
        "ours": Ours(stack),
        "ours, side by side": Ours(stack, "tab"),
        "ours, by hook": OurHook(stack),
        "floor": Floor(stack, side_by_side=False),
        "floor, side by side": Floor(stack, side_by_side=True),
        **claudecode(stack, peers),
    }
    for checkout in peers:
        if (checkout / "lua/code-preview").is_dir():
            found["code-preview.nvim, by hook"] = CodePreviewNvim(stack, checkout)
    return found
