"""The pages say what the daemon knows, and no more."""

import os
import subprocess
from urllib.parse import quote

from driving import FAILED, REDCAUSE, TOKEN, BrowserTest, commit, green, run
from selenium.webdriver import Keys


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
        self.see("Times are in", "footer")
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
        self.see("has 1 job that stopped before the change was tested", "h1")
        not_run = self.daemon.get("run?id=p1")["not_run"]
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
        self.open("recent", "sums up othersall", ".list tr")
        self.daemon.tell({"type": "change", "pr": 1, "head": "newer", "time": "2026-03-02T09:00:00Z"})
        self.open("recent", "sums up othersall", ".list tr")
        self.open("run?id=all", "sums up others", "h1")

    def test_a_chart_of_zeros_has_an_axis(self) -> None:
        self.daemon.tell(commit(1), green("t1", 1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.open("quality", "The share that is unknown")
        self.assertEqual(self.texts(".chart:has(svg) :is(.top, .zero)"), ["100%", "0%"])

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

    def test_a_mistyped_repository_is_named(self) -> None:
        self.daemon.tell(commit(1))
        self.open("?repo=acme/ap", 'Nothing is stored for a repository named "acme/ap"')

    def test_a_token_for_no_stored_repository_is_told_so(self) -> None:
        self.serve("[[token]]\nfile = 'operator.token'\nright = 'read'\nrepos = ['acme/other']\n")
        self.daemon.tell(commit(1))
        self.sign_in()
        self.open("", "Your token covers none of the repositories")

    def test_a_pr_that_is_known_only_from_its_commit_says_where_it_landed(self) -> None:
        self.daemon.tell(commit(1, pr=7))
        self.open("trunk", "PR 7")
        self.click("PR 7")
        self.see("It landed as c1")
        self.open("search?q=%237", "Go to PR 7")

    def test_an_unknown_address_gets_a_page(self) -> None:
        self.daemon.tell(commit(1))
        for target in ("nowhere", "pr/12/files"):
            self.open(target, "no page at this address")
            self.assertGreater(self.measure(".brand img")["height"], 0)
            self.click("Go to the dashboard")
            self.see("no open breakage", "h1")

    def test_experiments_are_counted_on_both_sides(self) -> None:
        project = self.daemon.folder / "project"
        project.mkdir()
        git = "git -c user.name=test -c user.email=test@example.com"
        script = f"""{git} init -q -b main
            echo 'def test_a(): assert True' >test_io.py; {git} add .; {git} commit -qm one
            {git} checkout -qb change; echo 'def test_a(): assert 1 == 2' >test_io.py; {git} commit -qam two"""
        subprocess.run(["sh", "-ec", script], cwd=project, check=True)
        where = ["--repo", "acme/app", "--id", "p1", "--job", "test", "--pr", "1", "--socket", "../api.sock"]
        tests = ["/usr/bin/python3", "-B", "-m", "pytest", "-p", "no:cacheprovider"]
        base = subprocess.check_output(["git", "rev-parse", "main"], cwd=project, text=True).strip()
        command = [REDCAUSE, "run", "--prove", *where, "--base", base, "--", *tests]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.daemon.folder)}
        subprocess.run(command, cwd=project, env=environment, capture_output=True)
        self.open("pr?repo=acme/app&pr=1", "Run again with the change: ✕", ".experiment")
        self.assertRegex(self.texts(".experiment")[0], r"At the base: ✓ \d+ passed")

    def test_a_revised_verdict_says_what_it_was_and_the_figures_lead_to_it(self) -> None:
        self.daemon.tell(commit(1), run("p1", 1, FAILED.format("test_a"), pr=1))
        self.daemon.tell(run("p2", 1, FAILED.format("test_b"), pr=2, job="other"))
        self.daemon.tell(run("t1", 1, FAILED.format("test_a")))
        for text, selector in (("1 changed by later evidence", ".tiles a"), ("1", ".list .number a")):
            self.open("quality", "Revised")
            self.click(text, selector)
            self.see("Verdicts that", "h1")
            self.assertEqual(self.texts(".list .job a"), ["test"])
        self.click("test", ".job a")
        self.see("At first this run was judged ? unknown")

    def test_a_killed_test_runner_is_timed_by_its_timestamps(self) -> None:
        results = {"01:00:00": "test_a PASSED", "01:00:02": "test_b PASSED", "01:20:02": "test_crawl PASSED"}
        log = "".join(f"2026-03-02T{at}.0000000Z tests/test_io.py::{result} [ 10%]\n" for at, result in results.items())
        self.daemon.tell(commit(1), run("p1", 1, log, pr=1, conclusion="timed_out"))
        self.open("run?id=p1", "test_crawl~20 min", ".list tr")

    def test_a_test_that_became_far_slower_says_since_when(self) -> None:
        durations = "{:.2f}s call     tests/test_io.py::test_a\n9.00s call     tests/test_io.py::test_b\n"
        for number in range(1, 13):
            self.daemon.tell(commit(number), green(f"t{number}", number, durations.format(0.4 if number < 5 else 90)))
        self.open("slow", "new or far slower since c5", ".list tr")
        self.assertIn("far slower since c5", self.daemon.run("slow"))

    def test_a_flake_that_stopped_is_followed_by_empty_days(self) -> None:
        later = run("p9", 1, FAILED.format("test_b"), pr=9, job="other", finished_at="2026-03-23T01:00:00Z")
        self.daemon.tell(commit(1), run("t1", 1, FAILED.format("test_a")), green("t1b", 1, attempt=2), later)
        self.open("flaky", "22 Feb 2026 to 23 Mar 2026", ".list th")
        filled = self.script("return [...document.querySelectorAll('.column')].map((day) => day.children.length)")
        self.assertEqual(filled, [0] * 8 + [1] + [0] * 21)

    def test_search_takes_what_people_paste(self) -> None:
        log = "connecting to the replica\n" + FAILED.format("test_a") + FAILED.format("test_b")
        self.daemon.tell(commit(1), {**run("p1", 1, log, pr=1), "commit": "abc123" * 6 + "abcd"})
        self.open("search?q=ABC123A", "PR 1, which has had the head abc123a")
        self.open("search?q=" + quote("tests/test_io.py::test_b\nOSError: short write"), "test_b", ".list .name")
        paste = """const clipboardData = new DataTransfer();
            clipboardData.setData("text", arguments[0]);
            document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));"""
        self.open("recent", "test_a")
        self.press("/")
        self.script(paste, "12:00:01 connecting to the replica\r\n12:00:02 " + FAILED.format("test_a"))
        self.press(Keys.ENTER)
        self.see("Search: connecting to the replica ⏎ FAILED", "h1")
        self.see("test_a", ".list .name")
        self.open("search?q=" + quote("some other line\nOSError: short write"), "None of the latest")

    def test_each_cut_list_says_so(self) -> None:
        self.serve(TOKEN)
        slow = "".join(f"{number + 2}.00s call     tests/test_io.py::test_{number}\n" for number in range(101))
        runs = (run(f"p{pr}", 1, FAILED.format("test_a"), pr=pr, runner=f"linux-{pr}") for pr in range(1, 56))
        self.daemon.tell(commit(1), green("t1", 1, slow), *runs)
        self.sign_in()
        self.open("search?q=short+write", "More than 15 runs have it")
        self.see("The latest 50:", ".sightings")
        self.see("In logs since 23 Feb 2026", "h2")
        self.see("First in this period")
        self.open("run?id=t1", "Test (the longest 8)", "th")
        self.open("slow", "These are the slowest 100.")
        self.open("run?id=p1", "history")
        self.click("history")
        self.see("Runner (the top 20)", "th")
        self.see("The latest 50 runs", "h2")
        self.open("rulings?kind=unstable&target=test", "New ruling")
        self.type("[name=by]", "on duty", Keys.TAB, "new runners", Keys.ENTER)
        self.see("The latest 20 of the 55:")
