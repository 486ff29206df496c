from tests.support.browser import address
from tests.support.firefox import CONTROL, END, ENTER, SHIFT, firefox
from tests.support.turns import LINES, with_lines
from tests.support.waiting import until


def test_a_review_is_corrected_and_a_session_is_used(agent, hold, scratch):
    session = hold(name="shell")
    session.write("héllo from the program")
    call = agent.open_diff(scratch.file("a.txt", LINES), with_lines(_2="first", _28="second"))
    with firefox(scratch) as window:
        window.resize(1280, 800)
        window.open(address(scratch)["url"])
        window.click("//a[contains(., 'a.txt')]")
        window.wait_for("//footer/button[starts-with(., 'Accept') and @aria-disabled='false']")
        window.type("x")
        window.see("+1 −1")
        window.click("//*[@contenteditable='true']/div[. = 'second']")
        window.type(f"{END}, corrected{ENTER}and more")
        window.see("and more")
        window.type(CONTROL + ENTER)
        assert call.accepted() == with_lines(_28="second, corrected\nand more")
        window.see("was accepted")

        window.click("//a[contains(., 'shell') and contains(., '$ ')]")
        window.see("héllo from the program")
        window.type(f"oné{SHIFT}{ENTER}")
        window.type(f"two{ENTER}")
        session.wait_for_keys("oné\ntwo\r".encode())
        window.resize(600, 700)
        until(lambda: session.summary()["columns"] < 80, session.summary)
        session.write("\r\nafter the resize")
        window.see("after the resize")
        assert window.text().count("héllo from the program") == 1
