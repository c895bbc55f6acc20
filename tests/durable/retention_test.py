"""What is pruned, what is not, and what becomes of verdicts."""

import json
import signal
import unittest

from running import Daemon, Json, SiteCase
from stories import APP, WIDGET_PATTERN, Repo, at, chatter, failed

CODE = ["lib/other.py"]


def decisions(daemon: Daemon) -> dict[str, list[object]]:
    fields = ("verdict", "reason", "explanation", "evidence", "action", "masked")
    return {run: [verdict[field] for field in fields] for run, verdict in daemon.verdicts().items()}


class Retention(SiteCase):
    def prune(self, settings: str = "") -> Daemon:
        self.site.configure(settings)
        daemon = self.start().says("pruned")
        self.assertEqual(self.site.faults(), [])
        return daemon

    def age(self, old: list[Json], new: list[Json]) -> dict[str, list[object]]:
        """Stores both, so that the old events are past every limit. Returns the verdicts so far."""
        self.site.add(old)
        self.site.pass_days(390)
        self.site.add(new)
        self.site.configure("[retention]\nlog_days = 999\nrun_days = 999\n")
        self.site.pass_days(20)
        daemon = self.start()
        before = decisions(daemon)
        daemon.stop()
        return before

    def test_logs_go_after_a_month_and_their_failures_stay(self) -> None:
        self.site.add(APP.history(1, 10, lines=2000))
        self.site.pass_days(29)
        self.site.add([APP.pull_run(20, 9, chatter(10) + failed("test_new"))])
        daemon = self.start()
        before, windows = daemon.verdicts(), daemon.call("/v1/windows")
        daemon.stop()
        self.assertNotIn("pruned", daemon.journal())
        size, logs = self.site.store.stat().st_size, self.site.count("logs") - 1
        self.site.pass_days(2)
        self.site.run("verdicts")
        self.site.add([APP.commit(11)])
        self.assertGreaterEqual(self.site.store.stat().st_size, size, "only `serve` prunes")

        daemon = self.prune()
        self.assertRegex(daemon.journal(), f"pruned {logs} logs.* by age")
        self.assertEqual(daemon.metrics()["pruned_logs_total"], logs)
        self.assertLess(self.site.store.stat().st_size, size / 2)
        self.assertEqual((daemon.verdicts(), daemon.call("/v1/windows")), (before, windows))
        self.assertEqual(daemon.call("/v1/lines", id="app-p20")["total"], 11)
        lines = daemon.call("/v1/lines", id="app-t4")
        self.assertEqual((lines["total"], lines["missing"]), (0, 2002))
        self.assertIn(f"{logs} pruned logs could not be searched", self.site.attempt("search", "blob").stderr)
        (self.site.folder / "widget.toml").write_text(WIDGET_PATTERN)
        told = self.site.attempt("reclassify", "--patterns", "widget.toml")
        self.assertIn(f"{logs} pruned logs kept", told.stdout + told.stderr)
        self.assertEqual(daemon.verdicts(), before)

        self.site.run("export", "exported")
        copy = self.new_site()
        copy.run("import", str(self.site.folder / "exported"))
        self.assertEqual(copy.run("verdicts", "--json"), self.site.run("verdicts", "--json"))

    def test_a_confirmed_run_keeps_the_scan_of_the_log_that_its_job_sent(self) -> None:
        claim = APP.pull_run(1, 1, failed("test_own"), source="job")
        self.site.add([APP.commit(1), APP.trunk_run(1), claim, claim | {"log": None, "source": "forge"}])
        self.assertIn("app-p1", self.site.run("search", "test_own"))
        self.site.pass_days(32)
        daemon = self.prune()
        daemon.post([APP.trunk_run(1, failed("test_other"), id="again", attempt=2)])
        self.assertIn("test_own", daemon.call("/v1/run", id="app-p1")["failures"][0]["subject"])

    def test_a_withdrawn_ruling_does_not_let_a_gap_excuse(self) -> None:
        self.site.add([*map(APP.commit, (1, 2, 3)), APP.trunk_run(1)])
        self.site.pass_days(402)
        shared = failed("test_shared")
        self.site.add([APP.trunk_run(2, shared), APP.trunk_run(3, shared), APP.change(1), APP.pull_run(1, 1, shared)])
        signature = json.loads(self.site.run("explain", "app-p1", "--json"))["failures"][0]["signature"]
        ruling = APP.ruling("r1", "flake", signature=signature, expires_at=at(1000))
        self.site.add([ruling])
        daemon = self.prune()
        daemon.post([ruling | {"withdrawn": True}])
        self.assertEqual(daemon.call("/v1/run", id="app-p1")["verdict"], "unknown")

    def test_old_runs_go_with_all_that_is_theirs_and_other_verdicts_stay(self) -> None:
        rulings = [
            APP.ruling("spent", "unstable", job="gpu", expires_at=at(100)),
            APP.ruling("lasting", "unstable", job="gpu", expires_at=at(9999)),
            APP.ruling("pointless", "overrule", run="app-t4", verdict="flaky"),
        ]
        before = self.age(APP.history(1, 204) + rulings, APP.history(205, 230))
        daemon = self.prune()
        after = decisions(daemon)
        self.assertEqual(after, {run: verdict for run, verdict in before.items() if int(run[5:].split("-")[0]) > 204})
        self.assertEqual(daemon.request("/v1/run", id="app-t4")[0], 404)
        self.assertEqual([one["id"] for one in daemon.call("/v1/rulings")["rulings"]], ["lasting"])
        windows = [(one["first_bad"], one["fixed_by"]) for one in daemon.call("/v1/windows")["windows"]]
        self.assertEqual(windows, [("c224", "c227"), ("c214", "c217"), ("c205", "c207")])
        unmerged = self.site.count("(SELECT DISTINCT pull FROM pruned_results)")
        self.assertLess(unmerged, 150)
        for table in "changes", "pulls":
            self.assertEqual(self.site.count(table), 26 + unmerged, table)
        self.assertEqual(self.site.count("logs"), self.site.count("runs"))
        self.assertEqual(self.site.count("outcomes"), len(after))
        self.assertEqual(self.site.count("tallies WHERE runs = 0") + self.site.count("volumes WHERE runs = 0"), 0)
        self.assertLess(self.site.count("hash_lists"), 100)
        self.assertLess(self.site.count("commits"), 150)
        for path in (
            "pr",
            "comment",
            "trunk",
            "flaky",
            "viable",
            "quality",
            "recent",
            "opaque",
            "run",
            "strip",
            "timing",
        ):
            status, text = daemon.request(f"/v1/{path}", repo="acme/app", pr=205, id="app-p205")
            self.assertEqual(status, 200, text)

    def test_a_pruned_pass_at_the_base_makes_no_excuse(self) -> None:
        # But for the pass at c1, trunk's failures just after it would speak for a PR on c1.
        broken = failed("test_shared")
        old = [*map(APP.commit, (1, 2, 3)), APP.trunk_run(1)]
        new = [
            APP.trunk_run(2, broken),
            APP.trunk_run(3, broken),
            APP.change(1, files=CODE),
            APP.pull_run(1, 1, broken),
        ]
        blind = self.new_site()
        blind.add(old[:-1] + new)
        self.assertEqual(json.loads(blind.run("explain", "app-p1", "--json"))["verdict"], "upstream")

        before = self.age(old, new)
        self.assertEqual(before["app-p1"][0], "introduced")
        daemon = self.prune()
        self.assertEqual(decisions(daemon), before)
        daemon.post([APP.change(2, files=CODE), APP.pull_run(2, 1, broken), APP.change(3), APP.pull_run(3, 2, broken)])
        self.assertIn("has been pruned", daemon.verdict_of("app-p2")["explanation"])
        self.assertEqual(daemon.verdict_of("app-p3")["verdict"], "upstream")
        daemon.stop()

        self.site.configure("[judge]\nreach_commits = 59\n")
        daemon = self.start()
        self.assertEqual(daemon.verdict_of("app-p1")["verdict"], "unknown")
        daemon.post([APP.pull_run(1, 1, id="app-again", attempt=2)])
        self.assertEqual(daemon.verdict_of("app-p1")["reason"], "passed_on_retry")

    def test_a_failure_that_was_fragile_does_not_become_a_known_flake(self) -> None:
        golden = failed("test_golden")
        trunk = [event for number in range(1, 10) for event in (APP.commit(number), APP.trunk_run(number))]
        old = [APP.change(pr, files=["tests/test_io.py"]) for pr in (1, 2, 3)] + [
            APP.pull_run(pr, 1, golden) for pr in (1, 2, 3)
        ]
        new = [APP.change(pr, files=CODE) for pr in (4, 5, 6, 7)]
        new += [APP.pull_run(pr, base, golden) for pr, base in ((4, 2), (6, 4), (7, 6), (5, 8))]
        blind = self.new_site()
        blind.add(trunk + new)
        self.assertEqual(json.loads(blind.run("explain", "app-p5", "--json"))["reason"], "known_flake")

        self.assertEqual(self.age(old, trunk + new)["app-p5"][0], "introduced")
        self.prune().stop()
        self.site.configure("[judge]\nreach_commits = 59\n")
        self.assertEqual(self.start().verdict_of("app-p5")["verdict"], "unknown")

    def test_an_excuse_whose_evidence_is_pruned_does_not_become_blame(self) -> None:
        flake = failed("test_flaky")
        old = [APP.change(1), APP.pull_run(1, 1, flake), APP.pull_run(1, 1, id="app-again", attempt=2)]
        new = [APP.commit(1), APP.commit(2), APP.trunk_run(2), APP.change(2), APP.pull_run(2, 2, flake)]
        self.assertEqual(self.age(old, new)["app-p2"][1], "known_flake")
        daemon = self.prune()
        self.assertEqual(daemon.verdict_of("app-p2")["reason"], "known_flake")
        daemon.stop()
        self.site.configure("[judge]\nreach_commits = 59\n")
        self.assertEqual(self.start().verdict_of("app-p2")["verdict"], "unknown")

    def test_a_failed_job_is_not_pruned_from_beside_a_later_pass(self) -> None:
        old = [APP.commit(1), APP.trunk_run(1, job="other"), APP.change(1), APP.pull_run(1, 1, failed("test_own"))]
        self.age(old, [APP.pull_run(1, 1, id="app-lint", job="lint")])
        gate = self.prune().call("/v1/pr", repo="acme/app", pr=1)["gate"]
        self.assertEqual([job["run"] for job in gate["blocking"]], ["app-p1"])

    def assert_awaits_a_rerun(self, daemon: Daemon) -> None:
        def gate() -> Json:
            answer: Json = daemon.call("/v1/pr", repo="acme/app", pr=1)["gate"]
            return answer

        self.assertEqual(daemon.request("/v1/run", repo="acme/app", id="app-p1")[0], 404)
        daemon.post([APP.change(1), APP.pull_run(1, 1, id="app-lint", job="lint")])
        self.assertEqual((gate()["pass"], [job["job"] for job in gate()["blocking"]]), (False, ["test"]))
        self.assertNotIn("No failures", daemon.request("/v1/comment", repo="acme/app", pr=1)[1])
        daemon.post([APP.pull_run(1, 1, id="app-skipped", attempt=2, conclusion="skipped")])
        self.assertFalse(gate()["pass"])
        daemon.post([APP.pull_run(1, 1, id="app-again", attempt=3)])
        self.assertTrue(gate()["pass"])

    def test_a_failure_that_is_pruned_by_age_still_blocks_until_it_is_run_again(self) -> None:
        retried = [APP.pull_run(1, 1, log, id=f"e{n}", job="e2e", attempt=n) for n, log in ((1, failed("e")), (2, ""))]
        self.age([APP.change(1), APP.pull_run(1, 1, failed("test_own")), *retried], [APP.commit(1)])
        self.assert_awaits_a_rerun(self.prune())

    def test_a_branchs_failure_that_is_pruned_blocks_the_pr_that_is_opened_later(self) -> None:
        self.age([APP.pull_run(1, 1, failed("test_own")) | {"pr": None, "branch": "topic"}], [APP.commit(1)])
        self.assert_awaits_a_rerun(self.prune())

    def test_a_failure_that_is_pruned_by_size_still_blocks_until_it_is_run_again(self) -> None:
        self.site.add([APP.change(1), APP.pull_run(1, 1, failed("test_own")), *APP.history(2, 1200)])
        self.assert_awaits_a_rerun(self.prune("[retention]\nmax_mb = 3\n"))

    def test_a_late_pass_on_an_earlier_head_does_not_stand_in_for_a_pruned_failure(self) -> None:
        heads = [APP.change(1, head="earlier"), APP.change(1, time=at(1))]
        self.age([*heads, APP.pull_run(1, 1, failed("test_own"))], [APP.commit(1)])
        daemon = self.prune()
        daemon.post([APP.pull_run(1, 5, id="app-late", commit="earlier")])
        pull = daemon.call("/v1/pr", repo="acme/app", pr=1)
        self.assertEqual((pull["head"], pull["gate"]["pass"]), ("h1", False))

    def test_an_open_prs_required_jobs_outlast_its_runs(self) -> None:
        self.age([APP.change(1, state="open", required_jobs=["test", "lint"]), APP.trunk_run(1)], [APP.commit(1)])
        daemon = self.prune()
        daemon.post([APP.pull_run(1, 1, job="lint")])
        self.assertFalse(daemon.call("/v1/pr", repo="acme/app", pr=1)["gate"]["pass"])

    def test_a_busy_repository_does_not_use_up_a_quiet_ones_history(self) -> None:
        busy = Repo("busy")
        self.site.add(
            [APP.commit(1), APP.trunk_run(1), APP.change(1, files=CODE), APP.pull_run(1, 1, failed("test_own"))]
        )
        self.site.add(busy.history(1, 1200) + busy.history(1201, 1230, lines=2000))
        daemon = self.prune("[retention]\nmax_mb = 4\n")
        self.assertEqual(daemon.request("/v1/run", id="busy-t4")[0], 404)
        self.assertEqual(daemon.call("/v1/lines", id="busy-t1201")["total"], 0)
        self.assertEqual(daemon.call("/v1/lines", id="app-p1")["total"], 1)
        daemon.post([APP.pull_run(1, 1, id="app-lint", job="lint")])
        gate = daemon.call("/v1/pr", repo="acme/app", pr=1)["gate"]
        self.assertEqual([(job["run"], job["why"]) for job in gate["blocking"]], [("app-p1", "introduced")])

    def test_a_jump_of_the_clock_counts_as_one_day(self) -> None:
        self.site.add(APP.history(1, 10))
        self.site.pass_days(5)
        for days, years in enumerate((-10, 20), 6):
            self.site.sql(f"UPDATE days SET date = date + {years} * 365", "rw")
            daemon = self.start()
            daemon.wait_until(lambda: self.site.count("days") >= days)
            daemon.stop()
            self.assertNotIn("pruned", daemon.journal())
        self.assertLessEqual(self.site.count("days"), 8)

    def test_new_runs_do_not_inherit_the_age_of_pruned_keys(self) -> None:
        self.age(APP.history(1, 3), [APP.commit(4)])
        daemon = self.prune()
        self.assertEqual(self.site.count("runs"), 0)
        daemon.post([APP.trunk_run(4, failed("test_new"))])
        daemon.stop()
        self.site.pass_days(31)
        self.assertEqual(list(self.prune().verdicts()), ["app-t4"])

    def test_past_the_size_limit_the_oldest_logs_go_and_a_growing_one_stays(self) -> None:
        self.site.configure("[retention]\nmax_mb = 3\n")
        daemon = self.start()
        (self.site.logs / "a.log").write_text(chatter(3000) + failed("test_a"))
        daemon.wait_until(lambda: daemon.metrics()["growing_logs"])
        daemon.post(APP.history(1, 20, lines=3000))
        daemon.says("logs by size")
        self.assertLess(self.site.store.stat().st_size, 3 << 20)
        self.assertEqual(daemon.call("/v1/lines", id="app-t1")["total"], 0)
        self.assertEqual(daemon.call("/v1/lines", id="app-t20")["missing"], 0)
        (self.site.logs / "a.json").write_text(json.dumps(APP.pull_run(101, 5, conclusion="failure") | {"log": None}))
        daemon.verdict_of("app-p101")
        self.assertEqual(daemon.call("/v1/lines", id="app-p101")["total"], 3001)

    def test_runs_go_by_size_only_after_logs_and_a_reload_applies_the_limit(self) -> None:
        self.site.add(APP.history(1, 1500) + APP.history(1501, 1502, lines=2000))
        daemon = self.start()
        before = decisions(daemon)
        megabytes = (self.site.store.stat().st_size * 3 // 4) >> 20
        self.site.configure(f"[retention]\nmax_mb = {megabytes}\n")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.says("by size")
        self.assertLess(self.site.store.stat().st_size, megabytes << 20)
        after = decisions(daemon)
        self.assertLess(len(before) / 3, len(after))
        self.assertLessEqual(after.items(), before.items())
        self.assertIn("app-t1496", after)
        self.assertNotIn("app-t4", after)
        self.assertEqual(daemon.call("/v1/lines", id="app-t1502")["missing"], 0)
        self.assertEqual(self.site.faults(), [])

    def test_a_growing_log_in_a_folder_that_is_no_longer_watched_goes_by_age(self) -> None:
        daemon = self.start()
        (self.site.logs / "a.log").write_text(chatter(3000))
        daemon.wait_until(lambda: daemon.metrics()["growing_logs"])
        daemon.stop()
        self.site.pass_days(31)
        (self.site.folder / "redcause.toml").write_text('db = "data/store.db"\nsocket = "api.sock"\n')
        self.start().wait_until(lambda: self.site.count("frames") + self.site.count("live_logs") == 0)

    def test_bad_limits_are_refused(self) -> None:
        for setting, cause in (
            ("max_mb = 0", "between 1 and"),
            ("log_days = 500", "over run_days"),
            ("days = 3", "days"),
        ):
            self.site.configure(f"[retention]\n{setting}\n")
            result = self.site.attempt("serve")
            self.assertEqual(result.returncode, 2)
            self.assertRegex(result.stderr, f"redcause.toml:5.*{cause}")


if __name__ == "__main__":
    unittest.main()
