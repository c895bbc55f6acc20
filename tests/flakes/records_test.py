"""A flake's record and quarantine, from first sighting to fix."""

import json
import random
import unittest
from unittest import TestCase

from running import Daemon, Site
from story import REPO, TEST, FlakeTest, Story, failing, stamp

OTHERS = [f"tests/test_{name}.py::test_it" for name in ("alpha", "beta", "gamma")]
POLICY = f'[judge]\nmax_quarantined = 2\n[[repo]]\nname = "{REPO}"\nquarantine_after = 3\n'


class Records(FlakeTest, TestCase):
    def test_a_flake_is_found_quarantined_fixed_released_and_back(self) -> None:
        self.story.land(60)
        self.story.flake(6)
        record = self.record()
        self.assertEqual([record[name] for name in ("state", "runs", "prs", "trend")], ["flaky", 6, 6, "rising"])
        self.assertEqual((record["since"]["first_bad"], record["since"]["last_good"]), ("c62", "c12"))

        self.story.rule("quarantine")
        covered = self.story.fail()
        self.assertEqual((self.record()["state"], self.reason(covered)), ("quarantined", "quarantined"))
        self.assertIn("flake       In quarantine", self.site.run("explain", covered))

        self.story.land(self.record()["passes_needed"] - 1)
        self.assertEqual(self.quarantined(), [TEST])
        self.story.land()
        self.assertEqual((self.record()["state"], self.quarantined()), ("fixed", []))
        self.assertEqual(self.reason(covered), "quarantined")

        # One failure may be the change's own, so it takes a pass on a rerun to show a return.
        self.assertNotEqual(self.reason(self.story.fail()), "quarantined")
        self.assertEqual(self.record()["state"], "fixed")
        self.story.flake()
        self.assertEqual((self.record()["state"], self.quarantined()), ("back", []))
        self.assertEqual(self.record()["since"]["first_bad"], f"c{self.story.commits}")

        self.story.rule("quarantine")
        self.assertEqual(self.reason(self.story.fail()), "quarantined")

    def test_a_rarer_flake_needs_more_passes(self) -> None:
        self.story.flake(6, commits_between=20)
        self.story.flake(6, failing(OTHERS[0]))
        self.assertEqual([self.record(test)["passes_needed"] for test in (TEST, OTHERS[0])], [168, 50])
        self.story.land(60)
        by_state = {state: self.rows("flaky", "--state", state) for state in ("fixed", "flaky,back")}
        self.assertEqual([[flake["test"] for flake in flakes] for flakes in by_state.values()], [[OTHERS[0]], [TEST]])

    def test_a_long_list_counts_passes_as_each_record_does(self) -> None:
        tests = [f"tests/test_part{n}.py::test_it" for n in range(12)]
        for test in tests:
            self.story.flake(1, failing(test))
            self.story.land(50)
        # Some passes start in the same second.
        for event in self.story.events:
            if "started_at" in event:
                event["started_at"] = str(event["started_at"])[:15] + "0:00Z"
        listed = {flake["test"]: flake for flake in self.rows("flaky")}
        self.assertEqual(listed, {test: self.record(test) for test in tests})
        self.assertEqual({flake["state"] for flake in listed.values()}, {"flaky", "fixed"})

    def test_the_trend_ignores_the_time_before_its_job_ran(self) -> None:
        self.story.flake(8)
        self.assertEqual(self.record()["trend"], "steady")
        self.story.rule("fixed")
        self.assertEqual(self.record()["trend"], "falling")

    def test_all_failures_of_a_test_share_its_record(self) -> None:
        self.story.flake(2)
        self.story.flake(1, failing(message="OSError: the queue is closed"))
        self.assertEqual([(flake["test"], flake["runs"]) for flake in self.rows("flaky")], [(TEST, 3)])

    def test_a_mistake_that_many_changes_make_is_no_flake(self) -> None:
        for _ in range(6):
            self.story.land(2)
            last = self.story.fail("The reference is out of date\n")
        self.assertEqual((self.rows("flaky"), self.rows("explain", last)[0]["verdict"]), ([], "introduced"))

    def test_runs_that_skip_the_test_do_not_fix_it(self) -> None:
        self.story.flake(6)
        self.story.land(60, f"{TEST} SKIPPED (in quarantine)\n")
        self.assertEqual(self.record()["state"], "flaky")
        self.assertIn("did not run it", self.site.run("flaky", "--repo", REPO, "--test", TEST))
        self.story.land(50, f"{TEST} PASSED\n")
        self.assertEqual(self.record()["state"], "fixed")

    def test_a_base_from_before_the_mark_is_no_return(self) -> None:
        self.story.flake(3)
        old = self.story.commits
        self.story.rule("fixed")
        self.story.fail(retried=True, base=old)
        self.assertEqual((self.record()["state"], self.record()["fixed"]["by"]), ("fixed", "duty"))
        self.story.flake()
        self.assertEqual(self.record()["state"], "back")


class Rulings(FlakeTest, TestCase):
    def test_a_person_quarantines_a_test_and_marks_it_fixed(self) -> None:
        self.story.flake(2)
        blocked = self.story.fail()
        self.rule("quarantine", TEST)
        self.assertEqual((self.quarantined(), self.reason(blocked)), ([TEST], "quarantined"))
        self.rule("fixed", TEST)
        self.assertEqual((self.quarantined(), self.record()["state"]), ([], "fixed"))
        self.rule("quarantine", TEST)
        self.assertEqual(self.quarantined(), [TEST])

    def test_a_flake_ruling_puts_its_test_on_the_list(self) -> None:
        self.story.fail()
        self.rule("flake", self.rows("verdicts")[0]["failures"][0]["signature"])
        self.assertEqual(self.quarantined(), [TEST])
        self.story.land(300)
        self.assertEqual(self.quarantined(), [])
        for command in ("flaky", "quarantine"):
            self.assertRegex(self.site.run(command), "excused by ruling|excuses its failure")
        self.assertEqual(self.reason(self.story.fail()), "ruled_flake")

    def test_a_mark_ends_a_flake_ruling_for_later_runs(self) -> None:
        earlier = self.story.fail()
        signature = self.rows("verdicts")[0]["failures"][0]["signature"]
        self.story.rule("flake", signature=signature, expires_at="2100-01-01T00:00:00Z")
        self.story.rule("fixed")
        later = self.story.fail()
        self.assertEqual(self.reason(earlier), "ruled_flake")
        self.assertIn("ended its flake ruling", self.rows("explain", later)[0]["explanation"])
        self.assertEqual({one["kind"]: one["state"] for one in self.rows("rulings", "list")}["flake"], "ended")
        self.rule("flake", signature)
        self.assertEqual(self.reason(later), "ruled_flake")
        self.assertIn("It ends the flake ruling", self.rule("fixed", TEST))

    def test_quick_rulings_keep_their_order(self) -> None:
        self.site.configure("[judge]\nmax_quarantined = 2\n")
        for test in (*OTHERS, TEST):
            self.story.flake(2, failing(test))
        for test in OTHERS[:2]:
            self.rule("quarantine", test)
        for test in (OTHERS[2], TEST):
            self.assertIn("is full", self.refusal("rulings", "quarantine", test, "--why", "it races", "--yes"))
            self.assertIn("must wait", self.rule("flake", self.record(test)["signature"]))
        self.assertEqual(self.quarantined(), OTHERS[:2])

    def test_a_mistyped_test_takes_no_flakes_place(self) -> None:
        self.site.configure("[judge]\nmax_quarantined = 1\n")
        self.story.flake(3)
        self.story.rule("quarantine", "tests/test_queue.py::test_redelivry")
        self.story.rule("quarantine")
        self.assertEqual((self.quarantined(), self.reason(self.story.fail())), ([TEST], "quarantined"))
        self.assertIn("No flake of a test with this name", self.site.run("quarantine"))

    def test_a_bad_expiry_or_an_unknown_name_is_refused(self) -> None:
        self.story.flake(3)
        command = ("rulings", "quarantine", TEST, "--why", "it races", "--yes")
        self.assertIn("expired on 2020-01-01", self.refusal(*command, "--until", "2020-01-01"))
        self.rule("quarantine", TEST)
        self.assertIn("still holds", self.refusal(*command, "--until", stamp(self.story.now + 60)))
        self.assertIn("not both", self.refusal(*command, "--days", "3", "--until", "2100-01-01"))
        self.assertIn("at most 3650", self.refusal(*command, "--days", "99999999999"))
        for words in (["flaky"], ["windows"], ["quarantine"], ["quarantine", "--for", "pytest"]):
            self.assertIn('no owner "storage"', self.refusal(*words, "--owner", "storage"))
            done = self.site.attempt(*words, "--repo", "acme/ap")
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn('"acme/ap"', done.stderr)
        self.rule("withdraw", self.record()["quarantine"]["ruling"])

    def test_bad_names_and_arguments_are_refused(self) -> None:
        self.story.flake(6)
        for kind in ("quarantine", "fixed"):
            said = self.refusal("rulings", kind, "test_Redelivery", "--why", "it races", "--yes")
            self.assertIn(f'named "test_Redelivery". Did you mean "{TEST}"?', said)
        self.assertIn('named "tests/*"', self.refusal("rulings", "quarantine", "tests/*", "--why", "all", "--yes"))
        self.assertIn('needs "test"', self.refusal("rulings", "quarantine", " ", "--why", "none", "--yes"))
        self.assertIn('named "nothing"', self.refusal("flaky", "--test", "nothing"))
        self.assertIn('"mended"; expected one of', self.refusal("flaky", "--state", "mended"))
        self.assertIn('"jest"; expected one of', self.refusal("quarantine", "--for", "jest"))
        self.story.land(50)
        self.assertIn("is fixed", self.refusal("rulings", "quarantine", TEST, "--why", "it races", "--yes"))

    def test_rulings_past_the_cap_wait_for_a_place(self) -> None:
        self.site.configure("[judge]\nmax_quarantined = 2\n")
        for test in (*OTHERS, TEST):
            self.story.flake(2, failing(test))
        for test in OTHERS:
            self.story.rule("quarantine", test)
        waiting = self.story.fail(failing(OTHERS[2]))
        self.assertEqual(self.quarantined(), OTHERS[:2])
        self.assertIn("waits for a place", self.rows("explain", waiting)[0]["explanation"])
        self.assertIn("is full", self.refusal("rulings", "quarantine", TEST, "--why", "it races", "--yes"))

        self.story.rule("fixed", OTHERS[0])
        self.assertEqual(self.quarantined(), OTHERS[1:])
        self.assertEqual(self.reason(self.story.fail(failing(OTHERS[2]))), "quarantined")
        self.assertNotEqual(self.reason(waiting), "quarantined")


class Policy(FlakeTest, TestCase):
    def test_it_takes_the_costliest_tests_and_leaves_what_a_person_released(self) -> None:
        for times, test in zip((2, 3, 4, 5), (TEST, *OTHERS)):
            self.story.flake(times, failing(test))
        self.assertEqual(self.quarantined(), [])
        self.site.configure(POLICY)
        self.story.land()
        self.assertCountEqual(self.quarantined(), OTHERS[1:])

        ruling = self.record(OTHERS[2])["quarantine"]["ruling"]
        self.site.run("rulings", "withdraw", ruling, "--repo", REPO, "--why", "it guards payments")
        self.story.flake(1, failing(OTHERS[2]))
        self.assertCountEqual(self.quarantined(), OTHERS[:2])

    def test_the_daemon_applies_it(self) -> None:
        self.story.flake(3)
        self.catch_up()
        self.site.configure(POLICY)
        with Daemon(self.site) as daemon:
            daemon.ready().wait_until(self.quarantined)
            self.assertEqual(self.record()["quarantine"]["by"], "policy")


def random_story(dice: random.Random, signature: str) -> Story:
    story = Story()
    for step in range(120):
        test = dice.choice([TEST, *OTHERS[:2]])
        match dice.choices(["flake", "fail", "quiet", "quarantine", "fixed", "withdraw"], [40, 30, 3, 10, 3, 2])[0]:
            case "flake":
                story.flake(1, failing(test))
            case "fail":
                story.fail(failing(test))
            case "quiet":
                story.land(60)
            case "withdraw":
                story.rule("quarantine", test, withdrawn=True)
            case kind:
                story.rule(kind, test)
        if step == 60:
            story.rule("flake", signature=signature, expires_at="2100-01-01T00:00:00Z")
    story.fail(failing(message="KeyError: 'receipt'"))
    return story


class Order(FlakeTest, TestCase):
    SETTINGS = "[judge]\nmax_quarantined = 1\n"

    def answers(self, site: Site) -> list[list[str]]:
        return [site.run(command, "--json").splitlines() for command in ("verdicts", "flaky", "quarantine")]

    def test_any_order_a_rebuild_and_an_export_agree(self) -> None:
        (self.site.folder / "job.log").write_text(failing(message="KeyError: 'receipt'"))
        signature = json.loads(self.site.run("scan", "--json", "job.log"))["failures"][0]["signature"]
        dice = random.Random(3)
        events = random_story(dice, signature).events
        in_order, shuffled, copy = (self.new_site() for _ in range(3))
        for site in (in_order, shuffled, copy):
            site.configure(self.SETTINGS)
        in_order.add(events)
        wanted = self.answers(in_order)
        for words in ('"reason":"quarantined"', "waits for a place", "ended its quarantine"):
            self.assertIn(words, "".join(wanted[0]))

        dice.shuffle(events)
        for start in range(0, len(events), 60):
            shuffled.add(events[start : start + 60])
        self.assertEqual(self.answers(shuffled), wanted)

        shuffled.sql("DELETE FROM meta WHERE name = 'rules'", "rw")
        shuffled.add(events[:1])
        self.assertEqual(self.answers(shuffled), wanted)

        in_order.run("export", str(copy.folder / "export"))
        copy.run("import", "export")
        self.assertEqual(self.answers(copy), wanted)


if __name__ == "__main__":
    unittest.main()
