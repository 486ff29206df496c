import os

import pytest

from tools import fetch


@pytest.fixture(scope="module", autouse=True)
def newest_neovim():
    """These tests configure servers with vim.lsp.enable(), whichever Neovim the others use."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(fetch.folder("nvim-0.12")), prepend=os.pathsep)
        yield
