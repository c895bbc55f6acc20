"""Rulings that meet each other, and what they do to the figures."""

import json

from driving import FAILED, TOKEN, BrowserTest, commit, green, run
from selenium.webdriver import Keys


class RulingsTest(BrowserTest):
    def preview(self, query: str) -> None:
        self.open("rulings?" + query, "New ruling")
        self.type("[name=by]", "on duty", Keys.TAB, "a full disk", Keys.ENTER)

    def rulings(self) -> list[tuple[str, str]]:
        return sorted((ruling["state"], ruling["kind"]) for ruling in self.daemon.get("rulings")["rulings"])

    def test_an_operator_rules_and_withdraws(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.open("sign-in", "Token")
        self.type("[name=token]", "a-wrong-token-of-some-length", Keys.ENTER)
        self.see("not one of the daemon's", ".error")
        self.type("[name=token]", "an-operators-long-secret", Keys.ENTER)
        self.see("Sign out", "header")
        self.open("search?q=SHORT+write", "short write", ".sightings .list")
        self.open("run?id=p1", "unknown", "h1")
        self.click("history")
        self.click("Mark as a flake")
        self.type("[name=by]", "on duty")
        self.type("[name=why]", "a full disk", Keys.ENTER)
        self.see("would newly excuse 1")
        self.click("Record it", "button")
        self.see("activeflaketests/test_io.py::test_a", ".list tr")
        self.assertEqual(json.loads(self.daemon.run("verdicts", "--json"))["reason"], "ruled_flake")
        self.click("Withdraw", "summary")
        self.type(".list [name=why]", "mended", Keys.ENTER)
        self.see("withdrawn", ".list")

    def test_an_operator_quarantines_a_test_and_marks_it_fixed(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell_demo()
        self.open("sign-in", "Token")
        self.type("[name=token]", "an-operators-long-secret", Keys.ENTER)
        self.see("Sign out", "header")
        for button, kind, state in (("Quarantine", "quarantine", "in quarantine"), ("Mark as fixed", "fixed", "fixed")):
            self.open("flaky", "test_3ds", ".list")
            self.click("test_3ds")
            self.click(button)
            self.type("[name=by]", "on duty", Keys.TAB, "a slow frame", Keys.ENTER)
            self.click("Record it", "button")
            self.see(f"active{kind}tests/test_web.py::TestCheckout::test_3ds", ".list tr")
            self.open("flaky", "test_3ds", ".list")
            self.assertIn(state, next(row for row in self.texts(".list tr") if "test_3ds" in row))

    def test_marking_a_test_as_fixed_ends_its_flake_ruling(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.daemon.tell(green("p2", 1, pr=1, attempt=2))
        self.sign_in()
        self.preview("target=test_a")
        self.click("Record it", "button")
        self.see("active", ".list")
        self.open("flaky", "test_a", ".list")
        self.click("test_a")
        self.see("a flake ruling excuses it until")
        self.preview("kind=fixed&target=test_a")
        self.see("It ends the flake ruling by on duty: a full disk")
        self.click("Record it", "button")
        self.see("Its test was fixed", ".list")
        self.assertIn("Withdraw", next(row for row in self.texts(".list tr") if row.startswith("ended")))

    def test_a_ruling_that_changed_after_the_preview_is_not_replaced_unseen(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), run("p1", 1, "FAILED tests/test_io.py::test_a - OSError: short write\n", pr=1))
        self.open("rulings?kind=unstable&target=test", "Sign in")
        self.click("Sign in")
        self.type("[name=token]", "an-operators-long-secret", Keys.ENTER)
        self.type("[name=by]", "first shift")
        self.type("[name=why]", "new runners", Keys.ENTER)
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
        self.see("replaced by ruling", ".list")
        self.assertEqual(self.rulings(), [("active", "unstable"), ("withdrawn", "unstable")])

        self.click("Withdraw", "summary")
        self.type(".list [name=why]", "mended", Keys.ENTER)
        self.see("new runners Withdrawn by first shift", ".list tr")
        self.see(": mended", ".list")

    def test_a_ruling_is_no_revision_and_erases_no_mistake(self) -> None:
        self.serve()
        self.daemon.tell_demo()
        before = self.daemon.get("quality?repo=demo/payments")
        identity = before["mistakes"][0]["window"]["identity"]
        self.daemon.run("rulings", "flake", identity, "--repo", "demo/payments", "--why", "it races", "--yes")
        self.open("quality", "Our mistakes1", ".tiles div")
        tiles = "".join(self.texts(".tiles div"))
        self.assertIn(f"%{before['totals']['revised']} changed by later evidence", tiles)
        self.assertNotIn("%0 changed by a person", tiles)

    def test_overruled_counts_the_verdicts_that_the_preview_said_would_change(self) -> None:
        self.serve(TOKEN)
        failed = FAILED.format("test_a")
        self.daemon.tell(commit(1), run("p1", 1, failed, pr=1), green("p1b", 1, pr=1, attempt=2))
        self.daemon.tell(run("p2", 1, failed, pr=2, job="other"))
        self.sign_in()
        self.preview("kind=unstable&target=*t*")
        self.see("applies to 2 stored runs, and changes 1 verdict")
        self.click("Record it", "button")
        self.see("active", ".list")
        self.open("quality", "1 changed by a person's ruling", ".tiles a")
        self.click("by a person's ruling")
        self.see("Verdicts that a ruling changed", "h1")
        self.assertEqual(self.texts(".list .job a"), ["other"])

    def test_a_flaky_test_is_named_by_a_part_of_its_name(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell_demo()
        self.sign_in()
        self.preview("kind=quarantine&target=other.py::test_3ds")
        self.see("Did you mean", ".error")
        self.assertRegex(self.texts(".error")[0], r'^demo/payments has no flaky test .*"\?$')
        self.preview("kind=quarantine&target=test_3ds")
        self.click("Record it", "button")
        self.see("activequarantinetests/test_web.py::TestCheckout::test_3ds", ".list tr")

    def test_a_target_is_typed_by_its_name(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), *(run(name, 1, FAILED.format(f"test_{name}"), pr=ord(name)) for name in "ab"))
        self.sign_in()
        self.preview("target=test_c")
        self.see('No recent failure has "test_c"', ".error")
        self.preview("kind=unstable&target=tset")
        self.see('No job named "tset" has failed', ".error")
        self.assertEqual(self.texts(".primary"), [])
        self.preview("target=test_io")
        self.see("2 failures have that text")
        self.click("This one", "button")
        self.see("It would unblock PR 98")
        self.click("Record it", "button")
        self.see("activeflaketests/test_io.py::test_b", ".list tr")

    def test_a_preview_has_every_change_and_makes_none(self) -> None:
        self.serve(TOKEN)
        failed = FAILED.format("test_a")
        self.daemon.tell(commit(1), green("t1", 1), commit(2), run("t2", 2, failed), run("p1", 2, failed, pr=1))
        before = self.daemon.get("verdicts")
        self.sign_in()
        self.preview("target=test_a")
        self.see("↑ upstreamtestPR 1~ flaky", ".outcome tr")
        self.preview("kind=overrule&target=p1")
        self.see("It would block PR 1", ".outcome .error")
        self.assertEqual((self.daemon.get("verdicts"), self.rulings()), (before, []))

    def test_a_slow_preview_is_dropped_once_the_form_has_changed(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.sign_in()
        self.open("rulings?kind=unstable&target=test", "New ruling")
        self.script(
            """const real = fetch;
            window.fetch = async (url, options) => {
              const answer = await real(url, options);
              if (!url.includes("preview")) return answer;
              const body = await answer.json();
              return { ok: true, json: () => new Promise((resolve) => (window.release = () => resolve(body))) };
            };"""
        )
        self.type("[name=by]", "on duty", Keys.TAB, "new runners", Keys.ENTER)
        self.until(lambda: self.script("return Boolean(window.release)"), "the request")
        self.press(" and disks")
        self.script("release()")
        self.assertEqual(self.texts(".outcome"), [""])

    def test_the_command_and_the_page_keep_one_ruling_on_a_target(self) -> None:
        self.serve(TOKEN)
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.sign_in()
        self.preview("target=test_a")
        self.click("Record it", "button")
        self.see("active", ".list")
        identity = self.daemon.get("run?id=p1")["failures"][0]["identity"]
        said = self.daemon.run("rulings", "breakage", identity, "--repo", "acme/app", "--why", "it is trunk's", "--yes")
        self.assertIn("It replaces the flake ruling by on duty: a full disk", said)
        self.assertEqual(self.rulings(), [("active", "breakage"), ("withdrawn", "flake")])
