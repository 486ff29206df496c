import http.client
import json
import socket
import stat
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect
from websockets import ConnectionClosed, InvalidStatus

from tests.support.browser import address
from tests.web.sockets import admitted, hello, open_socket

MARKUP = "<img src=x onerror=alert(1)><b id=made>"


@pytest.fixture
def url(daemon, scratch):
    return address(scratch)["url"]


def get(url, path, method="GET", **headers):
    link = http.client.HTTPConnection(urlsplit(url).netloc)
    link.request(method, path, headers=headers)
    response = link.getresponse()
    return response.status, response.headers, response.read()


def assert_refused(link):
    with pytest.raises(ConnectionClosed) as closed:
        link.recv(20)
    assert closed.value.rcvd.code == 4401


def test_it_listens_only_once_asked_and_only_on_loopback(daemon, scratch):
    def listening():
        links = psutil.Process(daemon.process.pid).net_connections()
        return {tuple(link.laddr) for link in links if link.status == "LISTEN"}

    before = listening()
    port = urlsplit(address(scratch)["url"]).port
    assert listening() - before == {("127.0.0.1", port)}
    assert stat.S_IMODE((scratch.state / "web.json").stat().st_mode) == 0o600


def test_the_token_leaves_the_address_and_is_in_no_cookie_request_or_message(url, open_tab):
    sent = []

    def watch(page):
        page.on("request", lambda request: sent.append(f"{request.url} {request.headers}"))
        page.on("websocket", lambda link: link.on("framesent", sent.append))

    tab, (page, _, token) = open_tab(url, before=watch), url.partition("#token=")
    tab.page.reload()
    tab.see("Nothing is running")
    assert (tab.page.url, tab.context.cookies()) == (page, [])
    assert tab.page.evaluate("localStorage.token") == token
    assert any("hello" in each for each in sent)
    assert [each for each in sent if token in each or not each.startswith(("{", page))] == []


@pytest.mark.parametrize("secret", ["", "#token=wrong", "#ticket=wrong"])
def test_without_the_token_a_browser_gets_nothing(url, open_tab, daemon, agent, scratch, secret):
    agent.open_diff(scratch.workspace / "private.txt", "new\n")
    tab = open_tab(url.partition("#")[0] + secret)
    tab.see("no valid token")
    assert ("private" in tab.page.content(), daemon.status()["pages"]) == (False, 0)
    tab.page.goto(url)
    tab.see("private.txt")


def test_a_ticket_works_once(daemon, open_tab, scratch):
    once = address(scratch)["once"]
    first = open_tab(once)
    first.page.reload()
    first.see("Nothing is running")
    open_tab(once).see("no valid token")


def test_a_new_token_shuts_the_browsers_out(tab, scratch):
    assert scratch.cli("web", "--print", "--new-token").returncode == 0
    tab.see("no valid token")


def test_a_socket_gets_nothing_and_does_nothing_without_a_fresh_proof(url, daemon, agent, scratch):
    call = agent.open_diff(scratch.workspace / "a.txt", "new\n")
    params = {"id": daemon.wait_for_previews(1)[0]["id"]}
    with open_socket(url) as link:
        used = hello(link, url.partition("token=")[2])
    accept = {"jsonrpc": "2.0", "id": 1, "method": "preview/accept", "params": params}
    for first in (json.dumps(accept), json.dumps(used), "not JSON", b"ihello"):
        with open_socket(url) as link:
            link.recv(20)
            link.send(first)
            assert_refused(link)
    with open_socket(url) as link:
        hello(link, "wrong", session="any")
        assert_refused(link)
    assert call.is_pending()
    with admitted(url) as link:
        link.send(json.dumps(accept))
        assert call.accepted() == "new\n"


def test_another_origin_gets_no_socket(url):
    for origin in (None, "null", "http://example.com", "http://127.0.0.1:1"):
        with pytest.raises(InvalidStatus, match="403"):
            open_socket(url, origin=origin)


def test_another_host_is_refused_but_a_tunnel_may_give_it_another_port(url):
    for host in ("example.com", "localhost.example.com:80", "localhost:1; x", ""):
        for path in ("/", "/main.js", "/socket"):
            assert get(url, path, Host=host, Origin=f"http://{host}")[0] == 403, (host, path)
    assert get(url, "/", Host="localhost:9000")[0] == 200


def test_no_route_serves_another_file(url, scratch):
    file = scratch.file("secret.txt", "secret")
    for path in ["/secret.txt", str(file).replace(" ", "%20"), "/../access.py", "/%2e%2e/http.py"]:
        assert get(url, path)[0] == 404
    assert get(url, "/", "POST")[0] == 405


def test_the_policy_stops_foreign_code(tab):
    for attempt in (
        "document.body.insertAdjacentHTML('beforeend', '<b>')",
        "document.head.append(Object.assign(document.createElement('script'), {text: '1'}))",
        "fetch('/main.js')",
    ):
        assert tab.page.evaluate(
            f"async () => {{ try {{ await {attempt} }} catch {{ return 1 }} }}"
        )
    tab.until(lambda: len(tab.errors) >= 3)
    tab.errors.clear()


def test_another_local_page_cannot_frame_it(tab, url, scratch):
    scratch.file("index.html", f'<iframe src="{url}"></iframe>')

    def handler(*given):
        return SimpleHTTPRequestHandler(*given, directory=scratch.workspace)

    with HTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, args=[0.02], daemon=True).start()
        tab.page.goto(f"http://127.0.0.1:{other.server_port}/")
        tab.until(lambda: any("frame-ancestors" in error for error in tab.errors))
        assert not tab.page.frames[1].url.startswith("http")
        tab.page.close()
        other.shutdown()
    tab.errors.clear()


def test_if_its_port_was_taken_the_page_gets_a_new_token(world, daemon, url, scratch):
    daemon.stop()
    with socket.create_server(("127.0.0.1", urlsplit(url).port)):
        world.daemon(forked=True)
        assert address(scratch)["url"].partition("#")[2] != url.partition("#")[2]
        refused = scratch.cli("web", "--print", "--port", urlsplit(url).port)
    assert (refused.returncode, "Cannot listen on port" in refused.stderr) == (1, True)


def test_paths_contents_prompts_and_titles_stay_text(tab, world, daemon, talker, hold, scratch):
    with talker.turn(MARKUP):
        scratch.file(f"{MARKUP}.turn", MARKUP)
    hold(name="held").write(f"\x1b]2;{MARKUP}\x07{MARKUP}")
    agent = world.agent(daemon, name=MARKUP)
    agent.open_diff(scratch.file(f"{MARKUP}\u202e.html", f"{MARKUP}\n"), f"\u202e{MARKUP}\u200b\n")

    for link, part in (("waits for", "h1"), ("held", ".title"), ("unreviewed", "h1")):
        tab.page.locator("nav").get_by_role("link", name=link).click()
        expect(tab.page.locator(f"main {part}")).to_contain_text(MARKUP)
        if link == "waits for":
            tab.see("2 invisible characters")
        assert tab.page.locator("#made, img[src=x]").count() == 0
        assert "\u202e" not in tab.page.locator("body").inner_text()
    assert tab.page.title() == "(1) code-preview"


def test_terminal_output_cannot_write_to_the_clipboard(tab, hold):
    session = hold(name="held")
    tab.open_session("held")
    session.write("ready")
    tab.see("ready")
    tab.page.evaluate("navigator.clipboard.writeText('mine')")
    session.write("\x1b]52;c;dGhlaXJz\x07written")
    tab.see("written")
    assert tab.clipboard() == "mine"
