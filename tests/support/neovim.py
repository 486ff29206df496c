import itertools
import os
import shlex
import shutil
from contextlib import ExitStack

import psutil
import pynvim

from tests.support.detached import is_alive, kill
from tests.support.terminal import Terminal
from tests.support.waiting import until

_numbers = itertools.count()

# Loaded as the user's configuration. It tells the test where the Neovim is, and records events.
_INIT = """
_G.events = {}
vim.api.nvim_create_autocmd("User", { pattern = "CodePreview*", callback = function(event)
  table.insert(_G.events, { name = event.match, data = event.data })
end })
vim.api.nvim_create_autocmd("VimEnter", { callback = function()
  vim.fn.writefile({ vim.v.servername }, vim.env.TEST_ADDRESS .. ".part")
  os.rename(vim.env.TEST_ADDRESS .. ".part", vim.env.TEST_ADDRESS)
end })
vim.opt.shortmess:append("I")
"""
# For 0.3 s after a preview takes the cursor, no key decides it. A test is faster than a reader, so
# each of its keys finds that moment over.
_NO_GUARD = """
vim.on_key(function()
  local state = debug.getregistry().code_preview or {}
  local shown = { state.review and state.review.file }
  for _, preview in ipairs(vim.list_extend(shown, state.previews or {})) do
    preview.guarded_until = nil
  end
end)
"""

# What promise 6 covers: tabs, windows, sizes, options, cursors, and the buffers too.
_SNAPSHOT = """
local function values(scope, where)
  local found = {}
  for name, info in pairs(vim.api.nvim_get_all_options_info()) do
    if info.scope == scope and name ~= "scroll" and vim.fn.exists("+" .. name) == 1 then
      found[name] = vim.api.nvim_get_option_value(name, where)
    end
  end
  return found
end
local windows = {}
for _, win in ipairs(vim.api.nvim_list_wins()) do
  windows[tostring(win)] = {
    tab = vim.api.nvim_tabpage_get_number(vim.api.nvim_win_get_tabpage(win)),
    buffer = vim.api.nvim_win_get_buf(win),
    size = { vim.api.nvim_win_get_width(win), vim.api.nvim_win_get_height(win) },
    cursor = vim.api.nvim_win_get_cursor(win),
    top = vim.fn.line("w0", win),
    options = values("win", { win = win }),
  }
end
return {
  windows = windows,
  current = vim.api.nvim_get_current_win(),
  buffers = vim.api.nvim_list_bufs(),
  options = values("global", {}),
}
"""


def nvim_program():
    program = shutil.which("nvim")
    assert program, "These tests need nvim on PATH; `make test` provides one."
    return program


class Neovim(Terminal):
    """Plain `nvim` in a terminal: no plugin and no --listen. `init` is the user's Lua.

    With `shell` it is the job of an interactive shell, and so can be suspended. With `guard`, a
    preview cannot be decided in its first moment, as for a user.
    """

    def __init__(
        self,
        scratch,
        *arguments,
        init="",
        cwd=None,
        env=None,
        size=(100, 30),
        shell=False,
        guard=False,
    ):
        config = scratch.root / f"init-{next(_numbers)}.lua"
        config.write_text(_INIT + ("" if guard else _NO_GUARD) + init)
        told = config.with_suffix(".address")
        command = [nvim_program(), "-i", "NONE", "-u", config, *arguments]
        super().__init__(
            ["/bin/sh", "-i"] if shell else command,
            cwd=cwd or scratch.workspace,
            # Without COLORTERM, 'termguicolors' changes whenever the terminal's answer arrives.
            env=scratch.environ({"TEST_ADDRESS": told, "COLORTERM": "truecolor", **(env or {})}),
            size=size,
        )
        if shell:
            self.type(shlex.join(map(str, command)) + "\r")
        with ExitStack() as unless_it_starts:
            unless_it_starts.callback(super().close)
            until(told.exists, self.screen)
            self.address = told.read_text().strip()
            self.api = pynvim.attach("socket", path=self.address)
            self.pid = self.api.funcs.getpid()
            unless_it_starts.pop_all()
        self._server = psutil.Process(self.pid)

    def lua(self, code, *arguments):
        return self.api.exec_lua(code, *arguments)

    def eval(self, expression):
        return self.api.eval(expression)

    def command(self, command):
        """Run a command as a plugin would. `keys` is what a person does."""
        self.api.command(command)

    def keys(self, keys):
        self.api.input(keys)

    def mode(self):
        return self.api.api.get_mode()["mode"]

    def wait_for_mode(self, mode):
        until(lambda: self.mode() == mode, self.screen)

    def wait_for(self, lua_expression):
        return until(lambda: self.lua(f"return {lua_expression}"), self.screen)

    def lines(self):
        return self.api.current.buffer[:]

    def wait_for_preview(self, text):
        """Wait until the current window holds a proposal with this text in it."""
        here = """
        return vim.b.code_preview ~= nil
          and table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\\n"):find(..., 1, true)
        """
        until(lambda: self.lua(here, text), lambda: f"No preview of {text!r}:\n{self.screen()}")

    def events(self, name):
        """The data of each `User CodePreview<name>` so far."""
        return [e["data"] for e in self.lua("return events") if e["name"] == f"CodePreview{name}"]

    def messages(self):
        return self.api.command_output("messages")

    def snapshot(self):
        return self.lua(_SNAPSHOT)

    def wait_until_as(self, before):
        def differences():
            now = self.snapshot()
            return {key: _differences(before[key], now[key]) for key in now}

        until(lambda: self.snapshot() == before, lambda: f"{differences()}\n{self.screen()}")

    def signal(self, number):
        os.kill(self.pid, number)

    def is_running(self):
        return is_alive(self._server)

    def close(self):
        self.api.close()
        super().close()
        kill([self._server])


def _differences(before, now):
    if not (isinstance(before, dict) and isinstance(now, dict)):
        return None if before == now else (before, now)
    keys = [key for key in {**before, **now} if before.get(key) != now.get(key)]
    return {key: _differences(before.get(key), now.get(key)) for key in keys}
