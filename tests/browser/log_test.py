"""The log's page."""

import json

from driving import FAILED, BrowserTest, commit, green, run
from relay import Relay
from selenium.webdriver import Keys


class LogTest(BrowserTest):
    def report(self, conclusion: str | None) -> None:
        event = run("live", 1, None, conclusion=conclusion, repo="acme/app")
        (self.daemon.folder / "logs/live.json").write_text(json.dumps(event))

    def append(self, text: str) -> None:
        with (self.daemon.folder / "logs/live.log").open("a") as file:
            file.write(text)

    def start_job(self) -> None:
        self.serve()
        self.append("starting\n")
        self.report(None)
        self.until(lambda: self.daemon.get("repos")["repos"], "the run")

    def test_a_long_log_opens_at_its_failure_and_holds_few_lines(self) -> None:
        self.serve()
        filler = "".join(f"compiling unit {number}\n" for number in range(100_000))
        log = filler + FAILED.format("test_a") + filler + FAILED.format("test_b") + "the end\n"
        self.daemon.tell(run("big", 1, log))
        self.open("log?id=big", "test_a", ".selected.failed")
        self.press("n")
        self.see("test_b", ".selected.failed")
        self.assertTrue(self.browser.current_url.endswith("#L200002"))
        self.press("f", "UNIT 777", Keys.ENTER)
        self.see("778compiling unit 777", ".selected")
        self.assertEqual(self.texts("mark"), ["unit 777"])
        self.press(Keys.ESCAPE, "n")
        self.see("test_a", ".selected.failed")
        self.open("log?id=big#L5000", "compiling unit 4999", ".selected")

        def scrolled_to(line: int, by: int) -> bool:
            self.script("document.querySelector('.log').scrollTop += arguments[0]", by)
            return str(line) in self.texts(".log .number")

        self.until(lambda: scrolled_to(7000, 5000), "later lines")
        self.until(lambda: scrolled_to(4000, -5000), "earlier lines")
        numbers = [int(number) for number in self.texts(".log .number")]
        self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
        self.assertLessEqual(len(numbers), 1500)

    def test_find_counts_goes_back_and_ignores_case_in_any_script(self) -> None:
        self.serve()
        self.daemon.tell(run("t1", 1, "Übung eins\nnothing\nübung, ÜBUNG\nzwei\nletzte übung\n" + "a.b\n" * 10_002))
        self.open("log?id=t1#L2", "nothing", ".selected")
        self.press("f", "übung", Keys.ENTER)
        self.see("2 of 3 lines", ".found")
        self.see("übung, ÜBUNG", ".selected")
        self.assertEqual(self.texts("mark"), ["Übung", "übung", "ÜBUNG", "übung"])
        for count, line in (("1 of 3", "eins"), ("3 of 3", "letzte")):
            self.click("↑", "button")
            self.see(count, ".found")
            self.see(line, ".selected")
        self.type("main input", "a.b", Keys.ENTER)
        self.see("1 of at least 10,000 lines", ".found")
        self.script("location.hash = 'L10005'")
        self.see("10005", ".selected")
        self.click("↓", "button")
        self.see("10,001 of 10,002 lines", ".found")
        self.type("main input", "a*b", Keys.ENTER)
        self.see("No line has it", ".found")
        self.press(Keys.ESCAPE)
        self.assertEqual(self.texts("mark, .log:not(:focus)"), [])

    def test_a_growing_log_is_followed_to_its_verdict(self) -> None:
        self.start_job()
        self.open("log?repo=acme/app&id=live", "starting", ".log")
        self.append("working\n" * 500 + FAILED.format("test_a"))
        self.see("test_a", ".log .failed")
        self.see("running", "h1")
        self.report("failure")
        self.see("unknown", "h1")
        self.daemon.tell(commit(1), green("again", 1, attempt=2))
        self.see("flaky", "h1")

    def test_an_unfinished_line_is_shown_without_its_secrets(self) -> None:
        self.start_job()
        self.append("tests/test_io.py::test_hangs ")
        self.open("log?repo=acme/app&id=live", "test_hangs", ".unfinished")
        self.append("PASSED\nconnecting with DB_PASSWORD=x8Kq2mVz9Lr4 and ghp_A1b2C3d4")
        self.see("connecting with", ".unfinished")
        self.see("test_hangs PASSED", ".log")
        self.assertNotRegex(self.texts(".log")[0], "x8Kq|A1b2")
        self.append("\n")
        self.until(lambda: self.texts(".unfinished") == [""], "the line's end")

    def test_a_run_that_ends_while_the_daemon_is_down_is_caught_up_with(self) -> None:
        self.start_job()
        relay = Relay(self.daemon)
        self.addCleanup(relay.stop)
        self.browser.get(relay.url + "log?repo=acme/app&id=live")
        self.see("starting", ".log")
        self.daemon.pause()
        self.see("The daemon does not answer")
        self.append(FAILED.format("test_a"))
        self.report("failure")
        self.daemon.start()
        self.see("test_a", ".log .failed")
        self.see("unknown", "h1")
        self.until(lambda: "does not answer" not in self.texts("main")[0], "the error go")
        self.assertNotIn("still growing", self.texts("main")[0])
