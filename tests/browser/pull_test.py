"""A PR's headline and advice agree with its state, its gate and its earlier attempts."""

from driving import FAILED, BrowserTest, commit, green, run

OLD = FAILED.format("test_old")
OWN = FAILED.format("test_own")


class PullTest(BrowserTest):
    def setUp(self) -> None:
        self.serve()

    def test_a_landed_pr_names_its_commit_and_what_broke_there(self) -> None:
        self.daemon.tell(commit(1), green("t1", 1), green("p1", 1, pr=1), commit(2, pr=1), run("t2", 2, OWN))
        self.daemon.tell(green("p2", 1, pr=2), commit(3, pr=2), run("t3", 3, OWN))
        self.open("pr?pr=1", "This PR is merged. It landed as c2.", ".gate")
        self.see("PR 1 broke main when it landed", "h1")
        self.see("test_own", ".windows")
        self.open("pr?pr=2", "PR 2 has no failures", "h1")
        self.assertEqual(self.texts(".windows"), [])

    def test_a_merged_or_closed_pr_gets_no_advice(self) -> None:
        self.daemon.tell(commit(1), run("t1", 1, OLD), commit(2), green("t2", 2))
        self.daemon.tell(run("p1", 1, OLD, pr=1), run("p1x", 1, OWN, pr=1, job="x"), run("p1y", 1, OWN, pr=1, job="y"))
        self.open("pr?pr=1", "git push --force")
        for state in ("closed", "merged"):
            time = f"2026-03-02T0{5 + (state == 'merged')}:00:00Z"
            self.daemon.tell({"type": "change", "pr": 1, "head": "h1", "time": time, "state": state})
            for target, text in (("pr?pr=1", f"This PR is {state}"), ("run?id=p1", "test_old")):
                self.open(target, text)
                self.assertNotRegex(self.texts("main")[0], "(?i)rebase|retry|force|block")

    def test_all_jobs_name_one_commit_to_rebase_onto(self) -> None:
        other = FAILED.format("test_other")
        for n in range(1, 5):
            test = run(f"t{n}", n, OLD) if n < 2 else green(f"t{n}", n)
            io = run(f"i{n}", n, other, job="io") if n < 4 else green(f"i{n}", n, job="io")
            self.daemon.tell(commit(n), test, io)
        self.daemon.tell(run("p1", 1, OLD, pr=1), run("p1i", 1, other, pr=1, job="io"))
        self.assertEqual(self.daemon.get("run?id=p1")["rebase_onto"], "c2")
        for target in ("pr?pr=1", "run?id=p1"):
            self.open(target, "git rebase c4", "pre")
            self.assertNotRegex(self.texts("main")[0], "(rebase|onto) c2")

    def test_a_ruling_is_no_proof(self) -> None:
        self.daemon.tell(commit(1), green("t1", 1), run("p1", 1, OWN, pr=1))
        self.daemon.run("rulings", "unstable", "test", "--repo", "acme/app", "--why", "new runners", "--yes")
        self.open("pr?pr=1", "PR 1 has 1 failed job excused by a ruling", "h1")
        self.see("A person's ruling excuses test.", ".gate")
        self.see("new runners", ".gate")
        self.assertNotRegex(self.texts("main")[0], "proven|% chance")

    def test_an_earlier_attempt_counts_until_the_job_passes(self) -> None:
        self.daemon.tell(commit(1), green("t1", 1), commit(2), run("t2", 2, OLD), run("p1", 1, OWN, pr=1))
        self.daemon.tell(run("p1b", 1, None, pr=1, attempt=2, conclusion=None))
        self.open("pr?pr=1", "PR 1 broke 1 job in an earlier attempt", "h1")
        self.assertEqual(self.texts("td:is([data-label=Head], [data-label=Attempt])"), ["h1 (current)", "1"])
        self.daemon.tell(run("p1c", 2, OLD, pr=1, attempt=3))
        self.open("pr?pr=1", "test_old")
        self.assertNotIn("caused none", self.texts("h1")[0])
        self.daemon.tell(green("p1d", 1, pr=1, attempt=4))
        self.see("PR 1 has no failures", "h1")

    def test_a_job_that_does_not_block_gives_no_order(self) -> None:
        self.daemon.tell(commit(1), run("t1", 1, OLD), green("l1", 1, job="lint"), run("p1", 1, OLD, pr=1))
        self.daemon.tell(run("p1l", 1, OWN, pr=1, job="lint", required=False))
        self.open("pr?pr=1", "You may merge", ".gate")
        self.see("Failed with no excuse, but not required: lint.", ".gate")
        leads = ["It is not required, so it does not block the merge.", "It does not block the merge."]
        self.assertEqual(self.texts(".advice b"), leads)
        self.see("To make it pass, wait for trunk.", ".advice")

    def test_a_strip_shows_the_jobs_own_shard_or_says_whose(self) -> None:
        shard = {"job": "test 1/2"}
        self.daemon.tell(commit(1), green("a1", 1, "ok\n", **shard), run("b1", 1, OLD, job="test 2/2"))
        self.daemon.tell(run("p1", 1, OWN, pr=1, **shard))
        self.open("run?id=p1", "✓", ".squares")
        self.assertNotIn("related jobs", self.texts(".strip")[0])
        self.daemon.tell(commit(2), run("b2", 2, OWN, job="test 2/2"))
        self.see("Some squares are of related jobs: test 2/2.", ".strip")
