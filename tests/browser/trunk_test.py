"""What the pages say of trunk: what is broken, by whom, and where to go."""

from driving import FAILED, BrowserTest, commit, green, run

BROKEN = "src/{}.c:3:1: error: unknown type name 'pool_t'\n"


class TrunkTest(BrowserTest):
    def setUp(self) -> None:
        self.serve()

    def test_timeouts_on_trunk_are_a_breakage(self) -> None:
        self.daemon.tell(commit(1), green("t1", 1))
        for number in range(2, 8):
            self.daemon.tell(commit(number), run(f"t{number}", number, "working\n", conclusion="timed_out"))
        self.open("trunk", "main has 1 open breakage", "h1")
        self.see("First seen at c2", ".windows")
        self.click("", ".windows .name")
        self.see("6 runs", ".tiles")

    def test_switching_branch_leaves_the_old_ones_commits(self) -> None:
        release = commit(3, branch="release", sha="r1", parent="r0")
        self.daemon.tell(commit(1), commit(2), release, green("t1", 1), green("r", 3, commit="r1", branch="release"))
        self.open("trunk?from=c1", "Earlier commits of main", "h1")
        self.click("release", ".choice a")
        self.see("release has no open breakage", "h1")
        self.see("r1, is viable")

    def test_failures_with_no_log_or_only_an_exit_code_are_a_breakage(self) -> None:
        for job, log in (("silent", None), ("terse", "Error: Process completed with exit code 1.\n")):
            self.daemon.tell(commit(1), green(f"{job}1", 1, job=job))
            self.daemon.tell(*(event for n in (2, 3, 4) for event in (commit(n), run(f"{job}{n}", n, log, job=job))))
        self.open("trunk", "First seen at c2", ".windows")
        self.see("in silent, terse", ".windows")

    def test_one_commits_compile_errors_are_one_breakage(self) -> None:
        errors = "".join(BROKEN.format(f"unit_{letter}").replace("pool", letter) for letter in "abcdefg")
        self.daemon.tell(commit(1), green("t1", 1), commit(2), run("t2", 2, errors))
        self.open("trunk", "main has 1 open breakage", "h1")
        self.see("6 more failures that began with it", ".windows summary")
        self.see("Breaks 7 failures", ".notes")
        self.see("Broken by c2", ".windows")

    def test_a_job_that_fails_in_a_new_way_each_time_is_red(self) -> None:
        for n in range(1, 11):
            test = run(f"t{n}", n, FAILED.format(f"test_{'abc'[n % 3]}")) if n > 4 else green(f"t{n}", n)
            self.daemon.tell(commit(n), test)
        self.daemon.tell(commit(11), run("t11", 11, None, conclusion=None), green("l11", 11, job="lint"))
        self.open("trunk", "main is red in test, since c5", "h1")
        self.see("test has failed on 6 commits in a row", ".red")
        self.daemon.tell(green("t11", 11))
        self.until(lambda: self.daemon.get("trunk?repo=acme/app")["red"] == [], "no red job")

    def test_a_ruling_does_not_make_trunk_sound_green(self) -> None:
        failed = FAILED.format("test_a")
        self.daemon.tell(commit(1), green("t1", 1), commit(2), run("t2", 2, failed))
        self.daemon.tell(run("x2", 2, FAILED.format("test_b"), job="tests on the side", required=False))
        self.daemon.run("rulings", "unstable", "test*", "--repo", "acme/app", "--why", "new runners", "--yes")
        self.open("trunk", "main is red in test, since c2", "h1")
        self.see("ruled this job unstable: new runners", ".red")

    def test_a_failure_that_no_verdict_blames_on_a_commit_has_no_culprit_and_no_fix(self) -> None:
        self.daemon.tell(commit(1), green("t1", 1), commit(2), run("t2", 2, None), commit(3), green("t3", 3))
        self.open("trunk", "First seen at c2", ".windows")
        self.see("passes again from c3", ".windows")
        self.assertEqual(self.texts(".notes b"), ["Passes again", "First seen"])

    def test_a_pass_after_untested_commits_is_not_called_the_fix(self) -> None:
        self.daemon.tell(*(commit(n) for n in range(1, 6)), green("t1", 1), run("t2", 2, BROKEN.format("pool")))
        self.daemon.tell(green("t5", 5))
        self.open("trunk", "Broken by c2", ".windows")
        self.see("passes again from c5", ".windows")
        self.daemon.tell(green("t3", 3))
        self.see("fixed by c3", ".windows")

    def test_no_suspect_is_viable(self) -> None:
        self.daemon.tell(*(event for n in range(1, 19) for event in (commit(n), green(f"t{n}", n))))
        self.daemon.tell(green("n8", 8, job="nightly"), run("n16", 16, FAILED.format("test_a"), job="nightly"))
        self.open("trunk", "First seen at c16, and may have come with any of", ".windows")
        self.see("newest viable commit is c8")
        self.click("and 5 more", "summary")
        self.assertEqual(len(self.texts(".windows .sha")), 9)

    def test_a_flake_blames_nobody(self) -> None:
        failed = FAILED.format("test_a")
        self.daemon.tell(commit(1), run("t1", 1, failed), green("t1b", 1, attempt=2))
        self.daemon.tell(*(event for n in range(2, 5) for event in (commit(n), green(f"t{n}", n))))
        self.daemon.tell(*(event for n in range(5, 9) for event in (commit(n), run(f"t{n}", n, failed))))
        self.open("trunk", "First seen at c5, where it was judged a flake", ".windows")
        self.assertNotIn("Broken by", self.texts("main")[0])
        self.assertEqual(self.texts(".breaks b"), ["First seen"])

    def test_a_breakage_has_one_fix_and_the_rebase_avoids_a_broken_build(self) -> None:
        failed = FAILED.format("test_a")
        for n in range(1, 9):
            test = run(f"t{n}", n, failed) if n in (2, 3, 7) else green(f"t{n}", n)
            build = run(f"b{n}", n, BROKEN.format("pool"), job="build") if n == 4 else green(f"b{n}", n, job="build")
            self.daemon.tell(commit(n), test, build)
        self.daemon.tell(run("p1", 3, failed, pr=1))
        self.open("pr?pr=1", "It is gone from trunk since c4.")
        self.see("fixed by c4")
        self.see("git rebase c5", "pre")
        self.see("↑ upstream", ".strip .legend")

    def test_a_fix_that_was_undone_is_not_the_one_to_rebase_onto(self) -> None:
        failed = FAILED.format("test_a")
        for n in range(1, 8):
            self.daemon.tell(commit(n), run(f"t{n}", n, failed) if n in (2, 3, 5, 6) else green(f"t{n}", n))
        self.daemon.tell(run("p1", 3, failed, pr=1))
        self.open("pr?pr=1", "It came back after a first fix, and is gone from trunk since c7.")
        self.see("git rebase c7", "pre")
