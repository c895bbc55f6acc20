"""Rulings that meet each other, and what they do to the figures."""

import json
import subprocess
from urllib.request import urlopen

from driving import PROJECT, BrowserTest, commit, run
from selenium.webdriver import Keys

TOKEN = "open_repos = ['*']\n[[token]]\nname = 'duty'\nfile = 'operator.token'\nright = 'operator'\n"


class RulingsTest(BrowserTest):
    def test_a_ruling_that_changed_after_the_preview_is_not_replaced_unseen(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), run("p1", 1, "FAILED tests/test_io.py::test_a - OSError: short write\n", pr=1))
        self.open("rulings?kind=unstable&target=test", "Sign in")
        self.click("Sign in")
        self.element("[name=token]").send_keys("an-operators-long-secret", Keys.ENTER)
        self.element("[name=by]").send_keys("first shift")
        self.element("[name=why]").send_keys("new runners", Keys.ENTER)
        self.see("would newly excuse 1")

        ruling = {"type": "annotation", "id": "other", "kind": "unstable", "job": "test", "by": "second shift"}
        dates = {"time": "2026-03-02T05:00:00Z", "expires_at": "2026-03-03T00:00:00Z"}
        self.daemon.tell({**ruling, **dates, "why": "old runners"})
        self.see("expired", ".list")
        self.see("Withdraw", ".list summary")
        self.click("Record it", "button")
        self.see("Nothing was recorded, because second shift has changed", ".error")
        self.click("Preview", "button")
        self.see("It replaces the unstable ruling by second shift", ".error")
        self.click("Record it", "button")
        self.see("new runners", ".list")
        self.assertEqual(len(self.texts(".list tbody tr")), 1)

        self.click("Withdraw", "summary")
        self.element(".list [name=why]").send_keys("mended", Keys.ENTER)
        self.see("mended (ruled by first shift: new runners)", ".list")

    def test_a_ruling_is_no_revision_and_erases_no_mistake(self) -> None:
        self.serve()
        self.daemon.run("import", "-", text=subprocess.check_output([PROJECT / "scripts/demo-history"], text=True))
        before = json.load(urlopen(self.daemon.url + "v1/quality?repo=demo/payments"))
        identity = before["mistakes"][0]["window"]["identity"]
        self.daemon.run("rulings", "flake", identity, "--repo", "demo/payments", "--why", "it races", "--yes")
        self.open("quality", "Our mistakes1", ".tiles div")
        tiles = "".join(self.texts(".tiles div"))
        self.assertIn(f"%{before['totals']['revised']} by later evidence", tiles)
        self.assertNotIn("%0 by a person", tiles)
