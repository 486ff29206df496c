from tests.support.waiting import until

_LISTEN = """
local bridge = require("code_preview.daemon.bridge")
local sync = bridge.sync
heard = { endings = {}, notices = {} }
bridge.sync = function(message)
  vim.list_extend(heard.endings, message.endings)
  vim.list_extend(heard.notices, message.notices)
  return sync(message)
end
"""


class Endings:
    """The endings and notices that the daemon sends to an attached Neovim from now on."""

    def __init__(self, nvim):
        self._nvim = nvim
        nvim.lua(_LISTEN)

    def all(self):
        return self._nvim.lua("return heard.endings")

    def notices(self):
        return [notice["text"] for notice in self._nvim.lua("return heard.notices")]

    def kinds(self, name):
        return [each["kind"] for each in self.all() if each["text"].startswith(f"{name} ")]

    def wait_for(self, name, kind):
        """Wait until this is the latest ending of a file, and return its words."""
        until(lambda: self.kinds(name)[-1:] == [kind], self.all)
        return [each["text"] for each in self.all() if each["text"].startswith(f"{name} ")][-1]
