"""A run with a wrong date changes no figure but its own."""

import unittest

from running import Daemon, Json, SiteCase
from stories import APP, at, failed


class WrongDates(SiteCase):
    def setUp(self) -> None:
        super().setUp()
        timed = "1.50s call     tests/test_io.py::test_slow\n"
        self.site.add([*APP.history(1, 40), APP.commit(41), APP.trunk_run(41, "=== slowest durations ===\n" + timed)])
        passed = "tests/test_io.py::test_flaky PASSED\n"
        self.site.add([APP.pull_run(50, 9, failed("test_flaky")), APP.pull_run(50, 9, passed, id="again", attempt=2)])
        self.daemon = self.start()

    def reports(self, daemon: Daemon) -> dict[str, Json]:
        signature = daemon.call("/v1/flaky")["flaky"][0]["signature"]
        paths = ("flaky", "opaque", "quality", "recent", "slow", "failure")
        found = {path: daemon.call(f"/v1/{path}", repo="acme/app", signature=signature) for path in paths}
        found["failure"] = {key: found["failure"][key] for key in ("days", "last_seen", "runs")}
        return found

    def test_a_run_from_the_far_future_changes_no_report(self) -> None:
        before = self.reports(self.daemon)
        self.assertTrue(before["opaque"]["opaque"] and before["quality"]["totals"]["runs"])
        future = {"started_at": "2137-01-01T00:00:00Z", "finished_at": "2137-01-01T00:10:00Z"}
        for source in "job", "forge":
            wrong = APP.pull_run(99, 1, failed("test_flaky"), id=f"wrong-{source}", source=source, **future)
            self.daemon.post([wrong, APP.trunk_run(1, id=f"green-{source}", job="other", source=source, **future)])
            self.assertEqual(self.reports(self.daemon), before)

    def test_a_jobs_own_date_does_not_move_the_period(self) -> None:
        before = self.reports(self.daemon)
        self.daemon.post([APP.pull_run(99, 1, failed("test_late"), source="job", finished_at=at(24 * 200))])
        after = self.reports(self.daemon)
        self.assertEqual((after["flaky"], after["opaque"]), (before["flaky"], before["opaque"]))
        self.assertEqual(after["quality"]["totals"]["runs"], before["quality"]["totals"]["runs"] + 1)


if __name__ == "__main__":
    unittest.main()
