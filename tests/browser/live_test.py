"""Pages as their store changes, and with text that looks like markup."""

import json
from urllib.parse import quote

from driving import FAILED, TOKEN, BrowserTest, commit, run
from selenium.webdriver import Keys


class LiveTest(BrowserTest):
    def test_an_empty_store_explains_itself_and_then_fills(self) -> None:
        self.serve()
        self.open("", "redcause import --socket SOCKET --db STORE")
        self.see("redcause-bot")
        self.daemon.tell(commit(1), run("t1", 1, "", conclusion="success"))
        self.see("main has no open breakage", "h1")
        self.daemon.tell(commit(2), run("t2", 2, FAILED.format("test_a")))
        self.see("main has 1 open breakage", "h1")

    def test_a_revised_verdict_appears_and_keeps_the_readers_place(self) -> None:
        self.serve()
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.open("pr?pr=1", "cause is unknown", "h1")
        self.type("summary", Keys.ENTER)
        self.daemon.tell(run("t1", 1, FAILED.format("test_a")))
        self.see("caused none of its failures", "h1")
        self.see("Log excerpt", "details[open] summary:focus")

    def test_a_failure_in_a_growing_log_is_listed(self) -> None:
        self.serve()
        event = run("live", 1, None, conclusion=None, repo="acme/app", pr=1)
        (self.daemon.folder / "logs/live.json").write_text(json.dumps(event))
        (self.daemon.folder / "logs/live.log").write_text(FAILED.format("test_a") + "working\n" * 100)
        self.open("pr?repo=acme/app&pr=1", "is failing in 1 running job", "h1")
        self.see("test_a", ".failures")
        self.open("run?id=live", "test_a", ".failures")

    def test_updates_keep_what_is_selected_and_typed(self) -> None:
        self.serve()
        self.daemon.tell(commit(1, author="someone"), run("t1", 1, "", conclusion="success"))
        self.open("trunk", "no open breakage", "h1")
        self.script("getSelection().selectAllChildren(document.querySelector('.author'))")
        self.daemon.tell(commit(2), run("t2", 2, FAILED.format("test_a")))
        self.see("1 open breakage", "h1")
        self.assertEqual(self.script("return getSelection().toString()"), "someone")
        self.type("[name=job]", "te")
        self.daemon.tell(commit(3), run("t3", 3, "", conclusion="success"))
        self.see("no open breakage", "h1")
        self.press("st")
        self.assertEqual(self.script("return document.activeElement.value"), "test")

    def test_new_rows_do_not_push_away_what_is_being_read(self) -> None:
        self.serve()
        self.daemon.tell(*(run(f"p{pr}", 1, FAILED.format("test_a"), pr=pr) for pr in range(10, 50)))
        self.open("recent", "PR 49")
        self.script("scrollTo(0, 400)")
        was = self.measure('[href$="pr=30"]')["top"]
        self.daemon.tell(run("late", 2, FAILED.format("test_late"), pr=99))
        self.see("test_late")
        self.assertAlmostEqual(self.measure('[href$="pr=30"]')["top"], was, delta=1)

    def test_a_closed_repository_and_a_stale_token_lead_to_signing_in(self) -> None:
        self.serve(TOKEN.replace("*", "acme/app"))
        self.daemon.tell(commit(1), run("o1", 1, FAILED.format("test_a"), pr=7, repo="acme/closed"))
        self.open("pr?repo=acme/closed&pr=7", "Sign in first", "h1")
        self.script("localStorage.setItem('token', 'a-token-that-was-replaced')")
        self.open("trunk", "Sign in first", "h1")
        self.click("Sign in with a token")
        self.see("Sign out", "main button")
        self.type("[name=token]", "an-operators-long-secret", Keys.ENTER)
        self.until(lambda: "sign-in" not in self.browser.current_url, "the home page")
        self.open("pr?repo=acme/closed&pr=7", "test_a")

    def test_markup_stays_text_and_only_web_addresses_are_links(self) -> None:
        self.serve()
        markup = "<img src=x onerror=alert(1)><script>alert(2)</script>"
        log = FAILED.format(f"test_a[{markup}]") + f"9.00s call     tests/test_io.py::test_b[{markup}]\n{markup}\n"
        named = {"job": markup, "runner": markup, "url": "javascript:alert(3)"}
        self.daemon.tell(
            commit(1),
            commit(2, author=markup),
            run("t1", 1, log.split("\n", 1)[1], conclusion="success", **named),
            run("t2", 2, log, **named),
            run(markup, 2, log, pr=1, **named),
            run("p2", 1, log, pr=2, **named),
            run("p2b", 1, "", pr=2, attempt=2, conclusion="success", job=markup, url="https://ci.example.com/2"),
        )
        signature = json.loads(self.daemon.run("flaky", "--json"))["signature"]
        pages = ["trunk", "recent", "pr?pr=1", "flaky", "slow", f"failure?signature={signature}"]
        for target in [*pages, *(name + quote(markup) for name in ("run?id=", "log?id=", "search?q=", "run?id=no"))]:
            with self.subTest(target):
                self.open(target, markup)
                self.assertEqual(self.texts("main img, main script, [href^=javascript]"), [])
        self.open("run?id=p2b", "CI page", 'a[href="https://ci.example.com/2"]')
