"""What a host may say, what a hub does with bad messages, and how links log in."""

import base64
import binascii
import json
import subprocess
import unittest
from typing import Any

from harness import BUILD, FLUSH, PARSE, SOURCE
from members import REPO, FleetCase, Member, at, commit, pull_run, trunk_run
from stand_in import Json

FACTS = "redcause.facts.job.acme.app"
PURGE = "$JS.API.STREAM.PURGE.REDCAUSE_FACTS"


def frame(text: str) -> bytes:
    data = text.encode()
    return subprocess.check_output(["zstd", "-q", f"--stream-size={len(data)}"], input=data)


def with_scan(scan: Json, content: int = 1) -> bytes:
    kept = {"log": json.dumps({"content": content, "bytes": 9, "scan": scan})}
    return frame(json.dumps(pull_run(9, 1, FLUSH, log=None, kept_scans=kept)))


class Rights(FleetCase):
    def setUp(self) -> None:
        super().setUp()
        self.server = self.start_server("max_payload: 8MB")
        self.hub = self.add("hub", "hub")

    def test_a_host_of_prs_cannot_speak_for_trunk(self) -> None:
        self.hub.post(commit(1), commit(2), trunk_run(1), pull_run(7, 2, FLUSH))
        claim = trunk_run(2, FLUSH, source="operator")
        self.add("honest", "job").post(claim)
        self.assertIn("seq", self.server.request("job", FACTS, frame(json.dumps(claim))))
        self.assertIn("503", self.server.request("job", FACTS.replace("job", "forge")))
        self.assertIn("Permissions Violation", self.server.request("job", PURGE))
        self.server.request("job", FACTS, reply=PURGE)
        self.server.request("job", FACTS, header=f" 100 Idle Heartbeat\r\nNats-Consumer-Stalled: {PURGE}")
        self.settle()
        self.assertEqual(self.server.stream()["state"]["first_seq"], 1)
        self.assertEqual(self.hub.verdict("p7"), "unknown")

        # A job on a trusted host is still a job.
        trusted = self.add("trusted", "forge")
        trusted.post(trunk_run(2, FLUSH, source="job", runner="trusted"))
        self.settle()
        self.assertEqual(self.hub.verdict("p7"), "unknown")
        trusted.post(trunk_run(2, FLUSH))
        self.settle()
        self.assertEqual(self.hub.verdict("p7"), "upstream")

    def test_a_host_of_prs_cannot_give_a_log_to_trunks_run(self) -> None:
        self.hub.post(commit(1), commit(2), trunk_run(1), trunk_run(2, PARSE, log=None), pull_run(7, 2, FLUSH))
        host = self.add("host", "job")
        host.post(trunk_run(2, FLUSH))
        self.settle()
        self.assertNotIn(self.hub.verdict("p7"), ["upstream", "flaky"])

        report = '<testsuite><testcase name="test_own"><failure message="no"/></testcase></testsuite>'
        self.hub.post(trunk_run(2, PARSE), pull_run(8, 2, "FAILED", log=None, junit=report))
        host.post(trunk_run(2, FLUSH, log=None, junit=report))
        self.settle()
        self.assertNotIn(self.hub.verdict("p8"), ["upstream", "flaky"])

    def test_the_gate_passes_on_a_hub_but_never_on_a_host(self) -> None:
        host = self.add("host", "forge")
        host.post({"type": "change", "repo": REPO, "pr": 1, "head": "h1", "time": at(1)}, pull_run(1, 1, ""))
        self.settle()
        self.eventually(lambda: self.hub.gate(1)["pass"])
        self.assertIn("ask a hub", host.command("check", "--repo", REPO, "--pr", "1", status=1))

    def test_a_refused_subject_holds_up_no_other_and_is_kept(self) -> None:
        host = self.add("host", "job", link='right = "forge"')
        host.post(trunk_run(1, FLUSH), pull_run(1, 1, FLUSH, source="job"))
        self.eventually(lambda: self.hub.verdict("p1"))
        self.eventually(lambda: "may not publish there" in host.findings().get("fleet_link", ""))
        self.assertIn("holds 1 fact", host.command("fleet", "drain", "--timeout", "1", status=3))
        self.assertIsNone(self.hub.verdict("t1"))

        host.link.kill()
        host.user = "forge"
        host.configure("")
        host.start_link()
        self.eventually(lambda: self.hub.verdict("t1"))

    def test_bad_messages_are_set_aside_and_counted_once(self) -> None:
        far = {"line": 1 << 62}
        bad: list[tuple[str, bytes, str, str]] = [
            (FACTS, b"", "", "not a zstd frame"),
            (FACTS, b"", " 503", "not a zstd frame"),
            (FACTS, b"", " 100 FlowControl Request", "not a zstd frame"),
            (FACTS, b"\xff" * 100, "", "not a zstd frame"),
            (FACTS, frame("[" * 100_000), "", "not valid JSON"),
            (FACTS, frame('{"type":"run"}'), "", "needs"),
            (FACTS, frame(" " * (40 << 20)), "", "32 MiB"),
            (FACTS, b"x" * (5 << 20), "", "larger than 4 MiB"),
            (FACTS, frame(json.dumps(commit(1, "zeta/app"))), "", "not of the repository"),
            (FACTS.replace("app", "%61pp"), frame(json.dumps(commit(1))), "", "its subject"),
            (FACTS, b"x", "\r\nRedcause-Part: 1 2", "header"),
            (FACTS, b"x", f"\r\nRedcause-Part: {'0' * 16} 0 1", "do not make"),
            (FACTS, with_scan({"candidates": [{"failure": far}]}), "", "out of range"),
            (FACTS, with_scan({"endings": 3}), "", "kept_scans"),
            (FACTS, with_scan({"candidates": [{}] * 300_000}), "", "too many values"),
            ("redcause.logs.job.acme.app", frame('{"run":"none"}') + frame("text\n"), "", "no report"),
        ]
        for subject, data, header, _ in bad:
            self.assertIn("seq", self.server.request("job", subject, data, header))
        failure = {"line": 1, "text": "a\x1b[2Jb", "message": "a\x1b[2Jb", "kind": "test"}
        self.server.request("job", FACTS, with_scan({"candidates": [{"failure": failure}], "endings": [{}]}))
        self.server.request("job", "redcause.logs.job.acme.app", frame('{"run":"p9","content":1}') + frame("lie\n"))
        self.settle()
        self.assertEqual(self.hub.ask(f"/v1/run?repo={REPO}&id=p9")["failures"][0]["text"], "a[2Jb")
        whys = [message["why"] for message in reversed(self.hub.status()["set_aside"])]
        for why, part in zip(whys, [*(one[3] for one in bad), "not that of the run"], strict=True):
            self.assertIn(part, why)
        self.assertIn("larger than 4 MiB", self.hub.command("fleet", "status"))

        self.hub.link.kill()
        self.hub.configure('hub.repos = ["acme/*"]')
        self.hub.start_link()
        self.add("host", "job").post(pull_run(1, 1, FLUSH))
        self.eventually(lambda: self.hub.verdict("p1"))
        self.server.request("job", FACTS, header=" 503")
        self.settle()
        self.assertEqual([stream["set_aside"] for stream in self.hub.status()["streams"].values()], [len(bad), 2])


class Logins(FleetCase):
    def openssl(self, words: str) -> bytes:
        return subprocess.check_output(["openssl", *words.split()], cwd=self.folder, stderr=subprocess.DEVNULL)

    def certificate(self, name: str, signer: str = "") -> None:
        request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        signed = signer and f"-CA {signer}.pem -CAkey {signer}.key -addext subjectAltName=DNS:{name}"
        self.openssl(f"{request} -keyout {name}.key -out {name}.pem {signed}")

    def login(self, member: Member) -> str:
        return self.logins.get(member.name, "") or super().login(member)

    def setUp(self) -> None:
        super().setUp()
        self.logins: dict[str, str] = {}

    def assert_refused(self, name: str, login: str, why: str) -> None:
        self.logins[name] = login
        host = self.add(name, "job")
        self.eventually(lambda: "cannot connect" in host.findings().get("fleet_link", ""))
        self.assertIn(why, host.findings()["fleet_link"])
        host.kill()

    def test_tls_checks_both_sides(self) -> None:
        for name, signer in [("ca", ""), ("other", ""), ("localhost", "ca"), ("client", "ca")]:
            self.certificate(name, signer)
        port = self.start_server("tls {cert_file: localhost.pem, key_file: localhost.key, ca_file: ca.pem, verify: on}")
        good = f"""servers = ["tls://localhost:{port.port}"]\nuser = "job"\npassword_file = "password"
            ca_file = "../ca.pem"\ncert_file = "../client.pem"\nkey_file = "../client.key" """
        self.logins = {"hub": good.replace("job", "hub"), "host": good}
        hub = self.add("hub", "hub")
        self.add("host", "job").post(pull_run(1, 1, FLUSH))
        self.eventually(lambda: hub.verdict("p1"))
        self.assert_refused("stranger", good.replace("ca.pem", "other.pem"), "certificate")
        self.assert_refused("misnamed", good.replace("localhost", "127.0.0.1"), "mismatch")
        self.assert_refused("wrong", good.replace('"job"', '"forge"'), "Authorization Violation")

    def nkey(self, name: str, prefix: int) -> tuple[str, str]:
        """A key's public and secret forms."""

        def encoded(data: bytes) -> str:
            return base64.b32encode(data + binascii.crc_hqx(data, 0).to_bytes(2, "little")).decode().rstrip("=")

        self.openssl(f"genpkey -algorithm ed25519 -out {name}.key")
        public, seed = (self.openssl(f"pkey -in {name}.key -outform DER {flag}")[-32:] for flag in ["-pubout", ""])
        return encoded(bytes([prefix]) + public), encoded(bytes([144 | prefix >> 5, (prefix & 31) << 3]) + seed)

    def jwt(self, signer: str, issuer: str, subject: str, **nats: Any) -> str:
        def encoded(data: bytes) -> str:
            return base64.urlsafe_b64encode(data).decode().rstrip("=")

        parts = [{"typ": "JWT", "alg": "ed25519-nkey"}, {"iss": issuer, "sub": subject, "nats": {"version": 2, **nats}}]
        text = ".".join(encoded(json.dumps(part).encode()) for part in parts)
        (self.folder / "claims").write_text(text)
        return text + "." + encoded(self.openssl(f"pkeyutl -sign -rawin -inkey {signer}.key -in claims"))

    def test_a_credentials_file(self) -> None:
        operator, account, system = self.nkey("op", 14 << 3)[0], self.nkey("account", 0)[0], self.nkey("sys", 0)[0]
        user, seed = self.nkey("user", 20 << 3)
        unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
        limits = unlimited | dict.fromkeys(["conn", "disk_storage", "mem_storage", "streams", "consumer"], -1)
        accounts = {
            account: self.jwt("op", operator, account, type="account", limits=limits),
            system: self.jwt("op", operator, system, type="account"),
        }
        blocks = {"NATS USER JWT": self.jwt("account", account, user, type="user", **unlimited), "USER NKEY SEED": seed}
        creds = "".join(f"-----BEGIN {name}-----\n{text}\n------END {name}------\n\n" for name, text in blocks.items())
        (self.folder / "hub.creds").write_text(creds)
        trust = f"operator: {self.jwt('op', operator, operator, type='operator')}\nsystem_account: {system}"
        server = self.start_server(users=f"{trust}\nresolver: MEMORY\nresolver_preload: {json.dumps(accounts)}")
        login = f'servers = ["nats://127.0.0.1:{server.port}"]\ncredentials_file = "../hub.creds"'
        self.logins = {"hub": login, "host": login}
        hub = self.add("hub", "hub")
        self.add("host", "job").post(pull_run(1, 1, FLUSH))
        self.eventually(lambda: hub.verdict("p1"))


class Setup(FleetCase):
    def refusal(self, config: str) -> str:
        (self.folder / "link.toml").write_text(config)
        link = self.start_in(self.folder, "redcause-link", "--config", "link.toml")
        self.assertEqual(link.process.wait(60), 2, link.output())
        return link.output()

    def test_a_bad_configuration_is_refused_with_its_cause(self) -> None:
        good = 'daemon = "api.sock"\nservers = ["nats://127.0.0.1:1"]\n'
        for config, why in [
            ("", "servers is missing"),
            ('servers = ["nats://job:must-stay-secret@localhost"]', "no user or password"),
            (good + 'user = "job"', "go together"),
            (good + 'ca_file = "none.pem"', "link.toml:3: cannot read none.pem"),
            (good + "sever = 1", "sever"),
            (good + "[hub]\nreplicas = 9", "between 1 and 5"),
        ]:
            self.assertIn(why, self.refusal(config))
        daemon = self.start_in(self.folder, "redcause", "serve", "--db", "store.db", "--socket", "api.sock")
        self.eventually(lambda: "listening" in daemon.output())
        self.assertIn("in no fleet", self.refusal('daemon = "api.sock"\n' + (SOURCE / "systemd/link.toml").read_text()))
        self.assertIn("in no fleet", self.command("fleet", "drain", "--socket", "api.sock", status=2))

    def test_the_outbox_takes_an_import_while_the_daemon_is_down_and_drain_waits_for_a_growing_log(self) -> None:
        self.start_server()
        hub, host = self.add("hub", "hub"), self.add("host", "forge")
        self.eventually(lambda: "sending facts" in host.link.output())
        self.assertEqual((host.link.stop(), host.daemon.stop()), (0, 0))
        (self.folder / "events.jsonl").write_text(json.dumps(trunk_run(1, FLUSH)))
        self.command("import", "--db", "host/store.db", "events.jsonl")
        host.start()
        self.eventually(lambda: hub.verdict("t1"))

        (host.folder / "logs/p1.log").write_text(FLUSH + "\n")
        self.eventually(lambda: host.status()["growing_logs"])
        self.assertIn("logs/p1 has not ended", host.command("fleet", "drain", "--timeout", "1", status=3))
        host.command("fleet", "drain", "--ignore-running")

    def test_only_the_link_loads_the_client(self) -> None:
        loads = ["libnats" in subprocess.getoutput(f"ldd {BUILD / name}") for name in ["redcause", "redcause-link"]]
        self.assertEqual(loads, [False, True])


if __name__ == "__main__":
    unittest.main()
