"""Facts and logs reach every hub once, whatever is killed on the way."""

import json
import random
import shutil
import unittest

from harness import FLUSH, PARSE
from members import REPO, FleetCase, Member, Server, commit, pull_run, trunk_run
from stand_in import Json


def history(first: int, last: int) -> list[Json]:
    """Trunk breaks and is mended again and again, and PRs fail with it or on their own."""
    dice = random.Random(first)
    events = []
    for number in range(first, last + 1):
        broken = FLUSH if number % 7 in (2, 3, 4) else ""
        events += [commit(number), trunk_run(number, broken)]
        for pr in range(number * 10, number * 10 + 3):
            failure = dice.choice([broken, broken, PARSE.replace("empty", f"own_{pr}")])
            # The forge confirms what a PR's host says, and has no log to give.
            events += [pull_run(pr, number, failure, source="job"), pull_run(pr, number, failure, log=None)]
    return [{"source": "forge", **event} for event in events]


def noise(lines: int) -> str:
    """Text that hardly compresses."""
    dice = random.Random(lines)
    return "".join(f"built {' '.join(f'{dice.getrandbits(32):x}' for _ in range(12))}\n" for _ in range(lines))


class Spread(FleetCase):  # It has no tests of its own.
    def start_members(self) -> None:
        self.hubs = [self.add("hub1", "hub"), self.add("hub2", "hub")]
        self.trunk, self.pulls = self.add("trunk", "forge"), [self.add("pr1", "job"), self.add("pr2", "job")]
        self.events: list[Json] = []

    def happen(self, first: int, last: int) -> None:
        events = history(first, last)
        self.events += events
        self.trunk.post(*[event for event in events if event["source"] == "forge"])
        for index, host in enumerate(self.pulls):
            host.post(*[event for event in events if event["source"] == "job" and event["pr"] % 2 == index])

    def assert_whole(self) -> None:
        self.settle()
        self.assert_as_imported(self.events, *self.hubs)
        for hub in self.hubs:
            for stream in hub.status()["streams"].values():
                self.assertEqual((stream["missed"], stream["set_aside"], stream["replaced"]), (0, 0, 0))


class OneServer(Spread, FleetCase):
    def test_a_pr_that_fails_as_trunk_does_on_another_host_is_upstream_on_both_hubs(self) -> None:
        self.start_server()
        self.start_members()
        self.trunk.post(commit(1), commit(2), trunk_run(1))
        (self.trunk.folder / "logs/t2.log").write_text(FLUSH + "\n")
        (self.trunk.folder / "logs/t2.json").write_text(json.dumps(trunk_run(2, FLUSH, log=None)))
        (self.pulls[0].folder / "logs/p7.log").write_text(FLUSH + "\n")
        (self.pulls[0].folder / "logs/p7.json").write_text(json.dumps(pull_run(7, 2, FLUSH, log=None)))
        self.pulls[1].post(pull_run(8, 2, PARSE))
        self.hubs[0].post(pull_run(7, 2, FLUSH, log=None), pull_run(8, 2, PARSE, log=None))
        for host in [self.trunk, self.pulls[0]]:
            host.command("fleet", "drain")
            host.kill()
        for hub in self.hubs:
            self.eventually(lambda: (hub.verdict("p7"), hub.verdict("p8")) == ("upstream", "introduced"))
            self.eventually(lambda: FLUSH in json.dumps(hub.ask(f"/v1/lines?repo={REPO}&id=p7")))
            self.assertIn("link:    connected", hub.command("fleet", "status"))

    def test_nothing_is_lost_or_counted_twice_when_each_part_is_killed(self) -> None:
        server = self.start_server()
        self.start_members()
        self.happen(1, 40)
        server.program.kill()
        self.happen(41, 60)
        self.assertIn("the outbox holds", self.trunk.command("fleet", "drain", "--timeout", "1", status=3))
        self.trunk.kill()
        server.start()
        self.trunk.start()
        dice = random.Random(1)
        for turn, member in enumerate([*self.members, *self.members]):
            self.happen(61 + turn * 20, 80 + turn * 20)
            for part in dice.sample(["link", "daemon"], dice.randint(1, 2)):
                getattr(member, part).kill()
                getattr(member, f"start_{part}")()
        self.assert_whole()


class Cluster(Spread, FleetCase):
    def test_three_nodes_lose_the_leader(self) -> None:
        self.servers = [Server(self, f"nats{number}") for number in range(3)]
        routes = json.dumps([f"nats://127.0.0.1:{server.cluster_port}" for server in self.servers])
        for server in self.servers:
            server.configure(f"cluster {{name: fleet, listen: 127.0.0.1:{server.cluster_port}, routes: {routes}}}")
            server.start()
        self.start_members()
        self.happen(1, 30)
        self.settle()
        stream = self.servers[0].stream()
        self.assertEqual(stream["config"]["num_replicas"], 3)
        self.happen(31, 60)
        next(server for server in self.servers if server.name == stream["cluster"]["leader"]).program.kill()
        self.happen(61, 90)
        self.assert_whole()


class Hubs(FleetCase):
    def setUp(self) -> None:
        super().setUp()
        self.server = self.start_server()
        self.hub = self.add("hub", "hub")
        self.host = self.add("host", "forge")

    def purge(self) -> None:
        for name in ["FACTS", "LOGS"]:
            self.assertIn('"success":true', self.server.request("hub", f"$JS.API.STREAM.PURGE.REDCAUSE_{name}"))

    def test_a_new_hub_starts_from_the_stream_or_from_a_backup_and_says_what_it_missed(self) -> None:
        self.host.post(*history(1, 10))
        self.settle()
        replayed = self.add("replayed", "hub")
        self.settle()
        (self.folder / "restored").mkdir()
        self.command("backup", "--db", "hub/store.db", "restored/store.db")
        self.purge()
        self.host.post(*history(11, 20))
        restored, late = self.add("restored", "hub"), self.add("late", "hub")
        self.settle()
        self.assert_as_imported(history(1, 10) + history(11, 20), self.hub, replayed, restored)
        self.assertNotIn("fleet_missed", restored.findings())
        self.assertEqual(late.status()["streams"]["facts"]["missed"], len(history(1, 10)))
        self.assertIn("never saw", late.command("doctor", status=1))
        self.assertIn("never saw", late.command("doctor", "--db", "late/store.db", status=1))
        self.assertIn('redcause_fleet_missed_total{stream="facts"} 80\n', late.text("/metrics"))

    def test_a_hub_that_was_away_says_that_the_stream_dropped_its_end_or_was_replaced(self) -> None:
        self.host.post(commit(1))
        self.settle()
        self.hub.link.kill()
        self.host.post(commit(2), commit(3))
        self.eventually(self.host.is_drained)
        self.purge()
        self.hub.start_link()
        self.eventually(lambda: "dropped 2 messages" in self.hub.findings().get("fleet_missed", ""))

        self.hub.link.kill()
        self.server.program.kill()
        shutil.rmtree(self.folder / "nats")
        self.server.start()
        self.add("other", "hub")
        self.host.post(*history(4, 6))
        self.eventually(self.host.is_drained)
        self.hub.start_link()
        self.settle()
        self.assertIn("fleet_replaced", self.hub.findings())
        self.assertRegex(self.hub.command("fleet", "status"), "facts: .* replaced 1 time")
        self.assertIn('redcause_fleet_replaced_total{stream="facts"} 1\n', self.hub.text("/metrics"))
        self.assertEqual(self.hub.verdict("t4"), self.members[-1].verdict("t4"))
        self.assertIsNotNone(self.hub.verdict("t4"))

    def test_a_hub_that_is_restored_under_its_link_catches_up(self) -> None:
        self.command("backup", "--db", "hub/store.db", "old.db")
        self.host.post(trunk_run(1, FLUSH))
        self.settle()
        self.hub.daemon.stop()
        for path in self.hub.folder.glob("store.db*"):
            path.unlink()
        shutil.copy(self.folder / "old.db", self.hub.folder / "store.db")
        self.hub.start_daemon()
        self.eventually(lambda: self.hub.verdict("t1") and self.hub.status()["behind"] == 0)
        self.server.program.kill()
        self.eventually(lambda: self.hub.status()["behind"] is None)

    def test_hubs_split_the_repositories_and_read_again_for_one_that_is_added(self) -> None:
        other = self.add("other", "hub", link='hub.repos = ["zeta/*"]')
        odd = "zeta/a.b//c *>é/"
        self.host.post(trunk_run(1, FLUSH), trunk_run(1, FLUSH, repo=odd))
        self.settle()

        def repos(hub: Member) -> set[str]:
            return {verdict["repo"] for verdict in hub.ask("/v1/verdicts")["verdicts"]}

        self.assertEqual((repos(self.hub), repos(other)), ({REPO, odd}, {odd}))
        self.assertEqual(other.status()["streams"]["facts"]["missed"], 0)
        other.link.kill()
        other.configure('hub.repos = ["zeta/*", "acme/*"]')
        other.start_link()
        self.eventually(lambda: repos(other) == {REPO, odd})

        other.link.kill()
        self.purge()
        other.configure('hub.repos = ["acme/*"]')
        other.start_link()
        self.host.post(trunk_run(2, FLUSH))
        self.eventually(lambda: other.verdict("t2"))
        self.assertEqual(other.status()["streams"]["facts"]["missed"], 0)


class Logs(FleetCase):
    def test_large_logs_and_scans_travel_in_parts_and_a_hub_reclassifies_them(self) -> None:
        server = self.start_server("max_payload: 64KB")
        hub, host = self.add("hub", "hub"), self.add("host", "forge")
        passes = "".join(f"tests/test_many.py::test_{number} PASSED\n" for number in range(30_000))
        log = noise(50_000) + "the widget is wonky\n" + FLUSH + "\n"
        events = [commit(1), commit(2), trunk_run(1, log=passes), pull_run(1, 1, FLUSH, log=log), trunk_run(2, FLUSH)]
        host.post(*events)
        self.eventually(lambda: server.stream("LOGS")["state"]["last_seq"] > 0)
        hub.kill()
        hub.start()
        self.settle()
        self.assertGreater(server.stream()["state"]["messages"], len(events))
        self.assertGreater(server.stream("LOGS")["state"]["messages"], 30)
        self.assert_as_imported([{**event, "source": "forge"} for event in events], hub)

        (self.folder / "wonky.toml").write_text("[[pattern]]\nid = 'own.wonky'\nregex = 'is wonky'\nkind = 'test'\n")
        self.assertIn("own.wonky", hub.command("reclassify", "--dry-run", "--patterns", "wonky.toml"))

    def test_the_logs_of_passing_runs_travel_only_if_asked(self) -> None:
        self.start_server()
        hub = self.add("hub", "hub")
        self.add("quiet", "forge").post(trunk_run(1))
        self.add("chatty", "forge", daemon="fleet.passing_logs = true").post(trunk_run(2))
        self.settle()
        has_text = ["9 passed" in json.dumps(hub.ask(f"/v1/lines?repo={REPO}&id={run}")) for run in ["t1", "t2"]]
        self.assertEqual(has_text, [False, True])

    def test_hosts_on_other_patterns_excuse_nothing_wrongly_and_are_named(self) -> None:
        self.start_server()
        (self.folder / "new.toml").write_text("[[pattern]]\nid = 'own.wonky'\nregex = 'is wonky'\nkind = 'test'\n")
        new = 'patterns = ["../new.toml"]'
        hub, ahead, behind = self.add("hub", "hub", new), self.add("ahead", "forge", new), self.add("old", "forge")
        both = "the widget is wonky\n" + FLUSH
        behind.post(commit(1), commit(2), trunk_run(1), trunk_run(2, both))
        ahead.post(pull_run(1, 2, FLUSH), pull_run(2, 2, both))
        self.settle()
        # Trunk's host could not have seen the new failure, so its silence neither blames nor excuses.
        self.assertEqual((hub.verdict("p1"), hub.verdict("p2")), ("upstream", "unknown"))
        self.assertTrue(hub.findings()["fleet_patterns"].endswith(": old"))
        hub.command("reclassify")
        self.assertEqual(hub.verdict("p2"), "upstream")


if __name__ == "__main__":
    unittest.main()
