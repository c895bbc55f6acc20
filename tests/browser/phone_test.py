"""The pages that a comment links to, on a small screen."""

from driving import BrowserTest, commit, run

LOG = "compiling\n" * 200 + "FAILED tests/test_io.py::test_a - OSError: short write\n"


class PhoneTest(BrowserTest):
    def resize(self, width: int, height: int) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute("executeCdpCommand", {"cmd": "Emulation.setDeviceMetricsOverride", "params": metrics})

    def test_the_log_and_the_excerpt_get_most_of_the_screen(self) -> None:
        self.serve()
        self.daemon.tell(commit(1), run("p1", 1, LOG, pr=1))
        for width, height in ((390, 720), (720, 390)):
            self.resize(width, height)
            self.open("log?id=p1", "test_a", ".selected")
            self.assertGreater(self.element(".log").size["height"], 0.6 * height)
            self.see("on PR 1", "h1")
            self.open("run?id=p1", "test_a", ".excerpt")
            self.assertGreater(self.element(".excerpt").size["width"], 0.85 * min(width, 600))
            self.open("pr?pr=1", "Blocked")
            self.assertLess(self.element("header").size["height"], 120)
            self.assertLessEqual(self.script("return document.documentElement.scrollWidth"), width)

    def test_a_reload_keeps_the_place(self) -> None:
        self.serve()
        self.daemon.tell(*(run(f"p{number}", 1, LOG, pr=number) for number in range(1, 30)))
        self.resize(390, 720)
        self.open("recent", "PR 29")
        self.script("scrollTo(0, 400)")
        self.browser.refresh()
        self.until(lambda: self.script("return scrollY") == 400, "the same place")
