"""A phone's screen, upright and on its side, with a browser that keeps no page for Back."""

from browsers import start_chromium
from driving import BrowserTest, Daemon, run
from selenium.webdriver import Remote

SCREENS = ((390, 720), (720, 390))


class PhoneTest(BrowserTest):
    hung: str

    @staticmethod
    def start_browser() -> Remote:
        return start_chromium("--disable-features=BackForwardCache")

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.daemon = Daemon()
        cls.addClassCleanup(cls.daemon.stop)
        cls.daemon.tell_demo()
        jobs = cls.daemon.get("pr?repo=demo/payments&pr=1200")["jobs"]
        cls.hung = next(job["run"] for job in jobs if job["conclusion"] == "timed_out")

    def resize(self, width: int, height: int) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute("executeCdpCommand", {"cmd": "Emulation.setDeviceMetricsOverride", "params": metrics})

    def leave_and_return(self) -> None:
        self.script("window.isOldPage = true")
        self.open("rulings", "So far")
        self.browser.back()
        self.until(lambda: self.script("return !window.isOldPage"), "the page load anew")

    def test_the_log_and_the_excerpt_get_most_of_the_screen(self) -> None:
        for width, height in SCREENS:
            self.resize(width, height)
            self.open(f"log?id={self.hung}", "has timed out", ".selected")
            self.assertGreater(self.measure(".log")["height"], 0.6 * height)
            self.see("on PR 1200", "h1")
            self.open(f"run?id={self.hung}", "has timed out", ".excerpt")
            self.assertGreater(self.measure(".excerpt")["width"], 0.85 * min(width, 600))
            self.assertLess(self.measure("header")["height"], 120)

    def test_no_page_is_wider_than_the_screen(self) -> None:
        signature = self.daemon.get("flaky")["flaky"][0]["signature"]
        pages = ["trunk", "recent", "pr?pr=1200", "flaky", "slow", "quality", "rulings", "search?q=yen"]
        for target in [*pages, f"run?id={self.hung}", f"failure?signature={signature}"]:
            self.open(target, "", "main h1")
            for width, height in SCREENS:
                with self.subTest(target, width=width):
                    self.resize(width, height)
                    self.assertLessEqual(self.script("return document.documentElement.scrollWidth"), width)

    def test_lists_and_fields_show_their_text_with_no_scrolling_sideways(self) -> None:
        self.resize(390, 720)
        self.daemon.tell(run("any", 1, "exit 1\n", repo="demo/zoo"))
        for target in ("recent", "flaky"):
            self.open(f"{target}?repo=demo/payments", "test_", ".list .name")
            box = "const box = document.querySelector('.scrolls'); return box.scrollWidth - box.clientWidth"
            self.assertEqual(self.script(box), 0)
            self.assertGreater(self.measure("header select")["width"], 150)
        self.open(f"log?repo=demo/payments&id={self.hung}", "has timed out", ".selected")
        self.assertGreater(self.measure(".viewer input")["width"], 160)

    def test_the_grids_names_stay_in_view_and_back_finds_the_place(self) -> None:
        self.resize(390, 720)
        self.open("trunk", "lint", ".slanted")
        grid = "document.querySelector('.scrolls')"
        self.script(f"{grid}.scrollTo(300, 200); scrollTo(0, 250)")
        box = self.measure(".scrolls")
        self.assertAlmostEqual(self.measure(".grid thead")["top"], box["top"], delta=2)
        self.assertAlmostEqual(self.measure(".grid .sha")["left"], box["left"], delta=2)
        place = f"return [scrollY, {grid}.scrollLeft, {grid}.scrollTop]"
        for come_back in (self.leave_and_return, self.browser.refresh):
            come_back()
            self.until(lambda: self.script(place) == [250, 300, 200], "the same place")

    def test_back_finds_the_place_in_a_log(self) -> None:
        self.resize(390, 720)
        log = "".join(f"unit {number}\n" for number in range(1, 3000))
        self.daemon.tell(run("long", 1, log, repo="demo/zoo"))
        self.open("log?repo=demo/zoo&id=long#L1000", "unit 1000", ".selected")
        self.script("document.querySelector('.log').scrollTop += 900")
        top = "return document.querySelector('[href=\"#L1050\"]').getBoundingClientRect().top"
        was = self.script(top)
        self.leave_and_return()
        self.until(lambda: abs(self.script(top) - was) < 20, "the same line")
