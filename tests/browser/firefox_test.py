"""Every page, and what readers do on them, in Firefox."""

from browsers import start_firefox
from driving import FAILED, TOKEN, BrowserTest, commit, run
from selenium.webdriver import Keys, Remote


class FirefoxTest(BrowserTest):
    @staticmethod
    def start_browser() -> Remote:
        return start_firefox()

    def check_console(self) -> None:
        """Marionette does not pass it on. A page that throws shows an error in place of its content."""

    def test_every_page_is_drawn(self) -> None:
        self.serve()
        self.daemon.tell_demo()
        self.open("trunk", "newest viable", ".grid")
        self.open("recent", "test_rounding", ".list")
        self.open("slow", "test_replay", ".list")
        self.open("quality", "Our mistakes1", ".tiles div")
        self.open("search?q=one+yen", "test_rounding", ".list")
        self.open("flaky", "test_3ds", ".list")
        self.click("test_3ds")
        self.see("First seen")
        self.open("pr?pr=1200", "Blocked, until", ".gate")
        self.click("(passed)", ".evidence a")
        self.see("Where the time went")

    def test_an_update_keeps_the_selection_and_the_log_takes_keys(self) -> None:
        self.serve()
        self.daemon.tell(commit(1), run("p1", 1, "compiling\n" * 900 + FAILED.format("test_a"), pr=1))
        self.open("pr?pr=1", "cause is unknown", "h1")
        self.script("getSelection().selectAllChildren(document.querySelector('h3'))")
        self.daemon.tell(run("t1", 1, FAILED.format("test_a")))
        self.see("caused none of its failures", "h1")
        self.assertEqual(self.script("return getSelection().toString()"), "test")
        self.click("of the log")
        self.see("test_a", ".log:focus .selected")
        self.press("f", "COMPILING", Keys.ENTER)
        self.see("1 of 900 lines", ".found")
        self.see("1compiling", ".selected")

    def test_an_operator_signs_in_and_rules(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.open("rulings?target=test_a", "Sign in")
        self.click("Sign in")
        self.type("[name=token]", "an-operators-long-secret", Keys.ENTER)
        self.type("[name=by]", "on duty", Keys.TAB, "a full disk", Keys.ENTER)
        self.click("Record it", "button")
        self.see("active", ".list")
