"""The pages say what the daemon knows, and no more."""

import json
from urllib.request import urlopen

from driving import BrowserTest, commit, run

FAILED = "FAILED tests/test_io.py::{} - OSError: short write\n"


def green(name: str, number: int, **fields: object) -> dict[str, object]:
    return run(name, number, "ok\n", conclusion="success", **fields)


class AnswersTest(BrowserTest):
    def setUp(self) -> None:
        self.serve()

    def test_a_pr_opens_with_the_gates_answer_and_names_each_job(self) -> None:
        failed = FAILED.format("test_a")
        running = run("p2", 1, "", pr=1, job="docs", conclusion=None)
        self.daemon.tell(commit(1), green("t1", 1), run("p1", 1, failed, pr=1), running)
        self.open("pr?pr=1", "Blocked, until", "main > :first-child")
        self.assertEqual(self.texts(".gate li"), ["you fix what this PR broke in test.", "the result is in for docs."])
        self.see("88% chance that the change caused it")
        self.see("So the chances are:88%", ".failures tr")
        self.daemon.tell(green("p1b", 1, pr=1, attempt=2), green("p2", 1, pr=1, job="docs"))
        self.see("You may merge", "main > :first-child")

    def test_a_likely_excuse_says_what_would_prove_it(self) -> None:
        self.daemon.tell(commit(1), green("t1", 1), run("t1x", 1, FAILED.format("test_a"), job="io"))
        self.daemon.tell(green("t1y", 1, job="io", attempt=2), run("p1", 1, FAILED.format("test_a"), pr=1, job="io"))
        self.open("pr?pr=1", "probably caused none", "h1")
        self.see("the likely excuse is proven for io. A rerun", ".gate li")
        self.see("likely flaky", ".title .badge")
        self.open("run?id=p1", "Likely, but not proven. A rerun", ".unproven")

    def test_a_masked_excuse_says_what_did_not_run(self) -> None:
        broken = "src/pool.c:3:1: error: unknown type name 'pool_t'\nmake: *** [Makefile:4: pool.o] Error 1\n"
        self.daemon.tell(commit(1), run("t1", 1, broken), run("p1", 1, broken, pr=1))
        self.open("pr?pr=1", "gets far enough to test the change in test", ".gate")
        not_run = json.load(urlopen(self.daemon.url + "v1/run?id=p1"))["not_run"]
        self.see(not_run.replace("`", ""), ".advice")

    def test_cancelled_jobs_are_no_success(self) -> None:
        self.daemon.tell(commit(1), run("p1", 1, None, pr=1, conclusion="cancelled"))
        self.open("pr?pr=1", "has 1 cancelled job", "h1")
        self.open("run?id=p1", "It has no log.")

    def test_a_summary_job_has_no_verdict_of_its_own(self) -> None:
        summary = run("all", 1, "exit 1\n", pr=1, job="all", summary=True)
        self.daemon.tell(commit(1), green("t1", 1), run("p1", 1, FAILED.format("test_a"), pr=1), summary)
        self.open("pr?pr=1", "Σ all", ".chips")
        self.assertEqual(self.texts("h3"), ["test"])
        self.open("run?id=all", "sums up others", "h1")

    def test_the_authors_own_failure_comes_first(self) -> None:
        old = "".join(FAILED.format(f"test_old_{letter}") for letter in "abcdefg")
        self.daemon.tell(commit(1), run("t1", 1, old), run("p1", 1, old + FAILED.format("test_own"), pr=1))
        for target in ("pr?pr=1", "run?id=p1"):
            self.open(target, "test_own", ".card > .failures > li:first-child")
        self.click("Open the log")
        self.see("test_own", ".log .selected")
        self.open("recent", "test_own", ".list")

    def test_a_failure_stands_beside_its_witness(self) -> None:
        failed = "FAILED tests/test_io.py::test_a - assert {} == 4\n"
        self.daemon.tell(commit(1), run("t1", 1, failed.format(3)))
        self.daemon.tell(run("p1", 1, failed.format(3), pr=1), run("p2", 1, failed.format(7), pr=2))
        self.open("run?id=p1", "with the same values", ".comparison")
        self.assertEqual(self.texts("mark"), [])
        self.open("run?id=p2", "but with other values", ".comparison")
        self.assertEqual(self.texts("mark"), ["7", "3"])

    def test_timeouts_on_trunk_are_a_breakage(self) -> None:
        self.daemon.tell(commit(1), green("t1", 1))
        for number in range(2, 8):
            self.daemon.tell(commit(number), run(f"t{number}", number, "working\n", conclusion="timed_out"))
        self.open("trunk", "main has 1 open breakage", "h1")
        self.see("Broken by c2", ".windows")
        self.click("", ".windows .name")
        self.see("6 runs", ".tiles")

    def test_a_sharded_tests_rate_counts_one_shard(self) -> None:
        for number in range(1, 5):
            shards = [green(f"t{number}-{shard}", number, job=f"test {shard}/3") for shard in (1, 2, 3)]
            if number == 2:
                shards[0] = run("t2-1", 2, FAILED.format("test_a"), job="test 1/3")
            self.daemon.tell(commit(number), *shards)
        self.open("run?id=t2-1", "history")
        self.click("history")
        self.see("25%1 of about 4 runs since", ".tiles")
        self.open(self.browser.current_url.removeprefix(self.daemon.url) + "&days=0", "Its runs")

    def test_switching_branch_leaves_the_old_ones_commits(self) -> None:
        release = commit(3, branch="release", sha="r1", parent="r0")
        self.daemon.tell(commit(1), commit(2), release, green("t1", 1), green("r", 3, commit="r1", branch="release"))
        self.open("trunk?from=c1", "Earlier commits of main", "h1")
        self.click("release", ".choice a")
        self.see("release has no open breakage", "h1")
        self.see("r1, is viable")

    def test_a_mistyped_repository_is_named(self) -> None:
        self.daemon.tell(commit(1))
        self.open("?repo=acme/ap", 'Nothing is stored for a repository named "acme/ap"')
