import socket

from server import config
from server.reviewers.web.access import Access
from tests.released import unpack
from tests.support.waiting import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_every_key_of_the_configuration_is_read(scratch):
    unpack(scratch, "daemon", IDE_PORT=1, WEB_PORT=2)
    read = config.load(scratch.config)
    assert (read.gate, list(read.skip), list(read.warnings)) == ("agent", ["*.lock"], [])
    assert (read.record_turns, read.history_days, read.history_mib) == (False, 3, 7)


def test_the_page_keeps_its_port_and_token(scratch, monkeypatch):
    unpack(scratch, "daemon", IDE_PORT=1, WEB_PORT=2)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    access = Access.stored()
    assert (access.port, access.token) == (2, "page-token")


def test_a_daemon_clears_up_after_a_released_one_and_takes_its_port(world, scratch):
    port = free_port()
    unpack(scratch, "daemon", IDE_PORT=port, WEB_PORT=port)
    (scratch.state / "web.json").unlink()
    socket_folder = scratch.folder("tmp/code-preview-nuehsb_6")

    daemon = world.daemon(forked=True)
    assert (daemon.port, socket_folder.exists()) == (port, False)
    assert daemon.token != "ide-token"


def test_neovim_recovers_a_kept_correction(scratch, nvim):
    unpack(scratch, "corrections")
    nvim.keys(":CodePreview recover<CR>")
    wanted = ["proposed and corrected", "", "Comment on line 1: a comment"]
    until(lambda: nvim.lines() == wanted, nvim.screen)
    assert nvim.eval("bufname()").endswith("/proposed.txt")
