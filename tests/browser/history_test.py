"""Each page, on the demo's history."""

import json

from driving import BrowserTest, Daemon
from selenium.webdriver import Keys


class HistoryTest(BrowserTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.daemon = Daemon()
        cls.addClassCleanup(cls.daemon.stop)
        cls.daemon.tell_demo()

    def test_trunk_shows_open_windows_first_and_the_viable_commit(self) -> None:
        self.open("", "main has 1 open breakage", "h1")
        self.assertIn("test_rounding", self.texts(".windows li")[0])
        self.assertEqual(len(self.texts(".grid tbody tr")), 50)
        self.assertEqual(set(self.texts(".grid tbody tr:first-child .window .cell")), {"↑"})
        viable = self.daemon.run("viable")[:7]
        self.assertIn(viable, next(row for row in self.texts(".grid tr") if "newest viable" in row))
        self.see("reverted by")
        self.click("Older")
        self.see("Earlier commits", "h1")

    def test_the_grid_works_by_keyboard(self) -> None:
        self.open("trunk?job=lint", "lint", ".slanted")
        self.assertEqual(self.texts(".slanted"), ["lint"])
        self.assertEqual(len(self.texts('.grid [tabindex="0"]')), 1)
        self.type('.grid [tabindex="0"]', Keys.RIGHT, Keys.DOWN, Keys.ENTER)
        self.see("passed lint", "h1")

    def test_a_pr_leads_to_its_evidence_and_its_log(self) -> None:
        self.open("pr?pr=1200", "PR 1200 broke", "h1")
        self.see("It hung in", ".timeout")
        self.assertNotIn("ran out of time", self.texts("main")[0])
        self.see("The job timed out.", ".failures .message")
        self.see("PR 1200, attempt 1 (fails alike)", ".evidence")
        self.assertNotIn("attempt 2", self.texts(".evidence")[0])
        self.see("test_card", ".list")
        self.see("upstream", ".failures .badge")
        self.see("base", ".strip")
        self.see("↑", ".strip .same")
        self.click("(passed)", ".evidence a")
        self.see("Where the time went")
        self.browser.back()
        self.click("of the log")
        self.see("has timed out", ".log .selected")

    def test_flaky_tests_lead_to_their_history(self) -> None:
        self.open("flaky", "test_3ds", ".list")
        self.see(" to ", ".list th")
        self.click("test_3ds")
        self.see("First seen")
        self.see("browser (firefox)", ".list")
        self.see("linux-", ".list")
        self.assertEqual(len(self.texts(".chart")), 2)

    def test_flakes_show_their_states_and_owners(self) -> None:
        self.open("flaky", "in quarantine", ".list")
        self.click("Fixed")
        self.until(lambda: len(self.texts(".list tbody tr")) == 1, "only the fixed flake")
        self.click("test_replay")
        self.see(", when it had passed often enough", ".facts")
        self.click("@demo/storage")
        self.see("Flaky failures of @demo/storage", "h1")
        self.assertEqual(len(self.texts(".list tbody tr")), 2)
        self.open("", "owned by @demo/payments", ".windows li")

    def test_slow_tests_have_trends(self) -> None:
        self.open("slow", "test_card", "h2")
        self.assertIn("3× slower since", next(row for row in self.texts(".list tr") if "test_replay" in row))
        self.click("test_replay")
        self.see("test_replay", "h2")
        self.click("Steps")
        self.see("Run make build", ".list")

    def test_a_wrong_excuse_is_counted(self) -> None:
        self.open("quality", "Our mistakes1", ".tiles div")
        self.click("PR 1096")
        self.see("PR 1096 may have broken main when it landed", "h1")
        self.see("test_transfer too, and redcause excused it.")

    def test_a_hang_has_one_name_and_its_attempts_are_listed(self) -> None:
        self.open("recent", "The job timed out.", ".list")
        self.assertNotIn("ran out of time", self.texts("main")[0])
        self.open("pr?pr=1200", "attempt 2")
        self.click("unit (linux, 1, 3)", "h3 a")
        self.see("attempt 2 · all attempts: ✕ ✕", ".facts")

    def test_search_finds_lines_prs_and_commits(self) -> None:
        self.open("recent", "Recent failures", "h1")
        self.press("/", "one YEN", Keys.ENTER)
        self.until(lambda: "Recent failures" not in self.texts("h1"), "the search page")
        self.click("test_rounding")
        self.see("off by one yen", ".log .selected")
        self.open("search?q=%231200", "PR 1200", "main a")
        viable = self.daemon.run("viable")[:7]
        self.open(f"search?q={viable}", viable, "main a")
        self.click(viable)
        self.see(viable, "[data-reveal]")
        self.open(f"trunk?at={viable}", viable, "[data-reveal]")
        self.open(f"search?q={viable.upper()}", viable, "main a")
        self.open("search?q=PR+%231200", "PR 1200", "main a")
        self.open("search?q=2026-03-02T08:00:00.123Z+one+yen", "test_rounding", ".list")
        identity = json.loads(self.daemon.run("flaky", "--json").splitlines()[0])["signature"]
        self.open(f"search?q={identity}", "Go to")

    def test_what_is_unknown_gets_a_page_that_says_so(self) -> None:
        self.open("run?id=none", 'There is no run "none"')
        self.open("log?id=none", 'There is no run "none"')
        self.open("pr?pr=9", "Nothing is known of PR 9")
        self.open("pr?pr=nine", "expected a whole number")
        self.open("failure?signature=0123456789abcdef", "No stored run has")

    def test_the_theme_can_be_chosen(self) -> None:
        self.open("rulings", "Sign in")
        colours = set()
        for theme in ("light", "dark", "auto"):
            self.click("◐", "header button")
            self.see(theme, "header button")
            colours.add(self.script("return getComputedStyle(document.body).backgroundColor"))
        self.assertEqual(len(colours), 2)
