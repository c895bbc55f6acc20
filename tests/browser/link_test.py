"""A reader with no token who follows the links in a PR's comment."""

import re

from driving import FAILED, BrowserTest, commit, run

CLOSED = "public_url = 'https://ci.example'\n[[token]]\nfile = 'operator.token'\n"


class LinkTest(BrowserTest):
    def test_a_link_opens_its_pr_with_its_runs_and_logs_and_no_more(self) -> None:
        self.serve(CLOSED)
        old, new = FAILED.format("test_old"), FAILED.format("test_new")
        self.daemon.tell(commit(1), run("t1", 1, old), run("p1", 1, old + new, pr=1), run("p2", 1, old, pr=2))
        comment = self.daemon.run("comment", "--repo", "acme/app", "--pr", "1")
        links = dict(re.findall(r"\[([^]]+)\]\(https://ci\.example/([^)]+)\)", comment))
        pull = links["See this PR on the dashboard"]

        self.open(pull, "PR 1", "h1")
        self.assertEqual(self.texts("header nav a"), ["PR 1"])
        self.click("test", "h3 a")
        self.click("Open the log")
        self.see("test_new", ".log")
        self.click("PR 1", "header a")
        self.see("test_old", ".comparison .pair > :last-child .excerpt")
        self.see("fails alike", ".evidence")
        opened = self.script("return [...document.querySelectorAll('main a[href]')].map((a) => a.href)")
        self.assertEqual([href for href in opened if "id=p1&" not in href], [])
        self.open(pull.replace("pr?", "run?id=t1&"), "link's own PR")

        self.script("localStorage.setItem('token', 'a-token-that-was-replaced')")
        self.open(links["failing line"], "FAILED", ".selected")
        self.open(pull.replace("pr=1", "pr=2"), "Sign in first", "h1")
        self.open(pull.replace("pr?", "trunk?"), "Sign in first", "h1")
        self.open(pull.partition("&key=")[0], "Sign in first", "h1")

        self.script("localStorage.setItem('token', 'an-operators-long-secret')")
        self.open(pull, "Trunk", "header nav")
        self.click("fails alike")
        self.see("run t1")
