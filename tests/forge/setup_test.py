"""Setting the bot up: its configuration, its unit, the workflow, and its place beside the daemon and the wrapper."""

import os
import re
import subprocess
import tarfile
import textwrap
import unittest
from hashlib import sha256

from github_stand_in import GitHub
from gitlab_stand_in import GitLab
from harness import BUILD, FLUSH, PARSE, SOURCE, Case, Forge
from stand_in import TOKEN, Pull


class Setup(Case[GitHub]):
    make_forge = GitHub

    def test_a_mistake_in_the_configuration_is_named_with_its_line(self) -> None:
        (self.folder / "empty").write_text("\n")
        (self.folder / "lines").write_text("a\r\nX-Other: b")
        good = '[github]\nurl = "http://127.0.0.1:1"\ntoken_file = "token"\n[[github.repo]]\nname = "acme/app"\n'
        for text, error in [
            ("pol_seconds = 5\n" + good, ':1: unknown key "pol_seconds"'),
            ("\npoll_seconds = 0\n" + good, ":2: poll_seconds must be between 1"),
            (good + "status = true", ":6: status must be a string"),
            (good + '[[github.repo]]\nname = "Acme/App"', ":7: Acme/App is listed twice"),
            (good.replace("acme/app", "acme/*"), ":5: name must be one repository's path"),
            (good.replace("127.0.0.1:1", "github.example"), ":2: url must give an https URL"),
            (good.replace("http://", "http://me:must-stay-secret@"), ":2: url must not hold"),
            (good.replace('"token"', f'"{TOKEN}"'), ":3: cannot read the file that token_file names: No such file"),
            (good.replace('"token"', '"empty"'), ":3: the file that token_file names is empty"),
            (good.replace('"token"', '"lines"'), ":3: the file that token_file names must hold one word"),
            (good.replace("token_file", "app_id = 1\napp_key_file"), ":4: app_key_file: not an RSA private key"),
            (good.replace('token_file = "token"', ""), ":1: give either token_file"),
            ('listen = "127.0.0.1:0"\n' + good, ":1: listen needs a forge with a webhook_secret_file"),
            ("", "there is no [github], [gitlab] or [gitea] table"),
        ]:
            (self.folder / "bot.toml").write_text(text)
            self.assertIn(error, self.once(status=2))

    def test_the_daemon_s_store_is_not_taken_for_the_state(self) -> None:
        self.daemon.stop()
        self.configure(state="store.db")
        self.assertIn("not the state of a redcause-bot", self.once(status=2))

    def test_the_example_works_with_systemd_s_credentials(self) -> None:
        gitlab = GitLab()
        self.addCleanup(gitlab.close)
        example = re.sub(r"(?m)^#(?=[\w\[])", "", (SOURCE / "systemd/bot.toml").read_text())
        for old, new in {
            "/run/redcause/redcause.sock": "api.sock",
            "https://github.example.com/api/v3": self.forge.url,
            "https://gitlab.example.com/api/v4": gitlab.url,
        }.items():
            example = example.replace(old, new)
        (self.folder / "bot.toml").write_text("\ufeff" + example, newline="\r\n")
        for name in re.findall(r'"credentials/(.+)"', example):
            secret = self.forge.server.url if name == "chat-url" else TOKEN
            (self.folder / f"credentials_{name}").write_text(f"\ufeff{secret}\r\n")
        self.assertIn("cannot read", self.run_bot("doctor", status=2))
        os.environ["CREDENTIALS_DIRECTORY"] = str(self.folder)
        self.addCleanup(os.environ.pop, "CREDENTIALS_DIRECTORY")
        failures = re.findall(r"FAIL (.*?): GET", self.run_bot("doctor", status=1))
        self.assertEqual(failures, ["acme/app: the trunk release-2", "acme/tools/site"])

    def test_the_unit_is_valid_and_hardened(self) -> None:
        text = (BUILD / "systemd/redcause-bot.service").read_text()
        unit = self.folder / "redcause-bot.service"
        unit.write_text(re.sub("ExecStart=.*", f"ExecStart={BUILD}/redcause-bot", text))
        for check in ("verify --man=no --recursive-errors=no", "security --offline=true --threshold=20"):
            result = subprocess.run(["systemd-analyze", *check.split(), unit], capture_output=True, text=True)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_each_program_has_only_its_own_libraries(self) -> None:
        self.assertNotIn(b"libssl.so", (BUILD / "redcause").read_bytes())
        self.assertNotRegex((BUILD / "redcause-bot").read_bytes(), b"hs_scan|libre2")

    def test_an_address_that_cannot_be_used_is_named(self) -> None:
        for address, error in [
            ("https://github.com/acme/app", "expected a PR's address"),
            ("https://me@github.com/acme/app/pull/7", "expected a PR's address"),
            ("http://github.example/acme/app/pull/7", "must be an https one"),
            ("https://github.example/acme/app/pull/7/files", "in GH_ENTERPRISE_TOKEN"),
            ("https://gitlab.example/acme/sub/app/-/merge_requests/7#note_1", "in GITLAB_TOKEN"),
            ("https://forge.example/git/acme/app/pulls/7", "in GITEA_TOKEN"),
        ]:
            command = [str(BUILD / "redcause-bot"), "explain", address]
            result = subprocess.run(command, env={"GITHUB_TOKEN": TOKEN}, capture_output=True, text=True)
            self.assertEqual([result.returncode, error in result.stderr], [2, True], result.stderr)

    def test_a_daemon_that_would_not_believe_it_gets_no_facts(self) -> None:
        self.daemon.stop()
        tokens = ""
        for right in ("job", "forge"):
            (self.folder / right).write_text(f"{right}-token-that-must-stay-secret")
            tokens += f'[[token]]\nfile = "{right}"\nright = "{right}"\nrepos = ["acme/*"]\n'
        (self.folder / "daemon.toml").write_text(tokens)
        daemon = self.start_daemon("--config", "daemon.toml", "--listen", "127.0.0.1:0")
        url = "http://" + re.findall(r"127\.0\.0\.1:\d+", daemon.output())[0]
        pull = self.failing_pull()
        self.configure(daemon=url, daemon_token_file="job")
        self.assertIn("does not take the bot's word", self.once(status=3))
        self.assertEqual(self.verdicts(), [])
        self.configure(daemon=url, daemon_token_file="forge")
        self.once()
        self.assertIn("introduced", self.comment(pull))


class Workflow(Case[GitHub]):
    """The scripts of the workflow for teams with no host."""

    make_forge = GitHub

    def step(self, name: str, **given: str) -> subprocess.CompletedProcess[str]:
        workflow = (SOURCE / "integrations/github/redcause.yml").read_text()
        script = textwrap.dedent(re.findall(rf"(?s)name: {name}\n.*?run: \|\n((?: {{10}}[^\n]*\n|\n)+)", workflow)[0])
        self.assertNotIn("${{", script)
        server = {"GITHUB_SERVER_URL": self.forge.server.url, "GITHUB_API_URL": self.forge.url}
        env = {"PATH": os.environ["PATH"], "GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": "acme/app", **server, **given}
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)

    def test_only_a_release_with_the_right_checksum_is_unpacked(self) -> None:
        release = self.folder / "release.tar.gz"
        with tarfile.open(release, "w:gz") as archive:
            archive.add(self.folder / "token", "redcause-1.0/bin/redcause-bot")
        for checksum, is_right in (("0" * 64, False), ("", False), (sha256(release.read_bytes()).hexdigest(), True)):
            result = self.step("Fetch redcause", RELEASE=release.as_uri(), SHA256=checksum)
            found = (self.folder / "redcause/bin/redcause-bot").exists()
            self.assertEqual([result.returncode == 0, found], [is_right, is_right], result.stderr)

    def test_25_failing_pushes_take_under_1000_requests_and_no_state(self) -> None:
        self.daemon.stop()
        self.forge.page_size = 100
        (self.folder / "redcause").mkdir()
        (self.folder / "redcause/bin").symlink_to(BUILD)
        green: dict[str, str | None] = {f"check {a}{b}": "success" for a in "abcde" for b in "abcdefghij"}
        broken: dict[str, str | None] = {**green, "check aa": FLUSH, "check ab": FLUSH}
        for age in range(10, 0, -1):
            self.forge.build(self.forge.land(age=age * 300 + 200), broken if age < 5 else green, age=age * 300)
        pull = self.forge.open_pull(7, fork=True)
        ours = self.forge.build_pull(pull, {**broken, "check ac": PARSE}, unfinished=True)
        for workflow in ("Docs", "Lint", "CI"):
            if workflow == "CI":
                ours.unfinished = False
            else:
                self.forge.build_pull(pull, {f"part {a}": "success" for a in "abcde"}, workflow=workflow)
            result = self.step("Comment", BRANCH="other:" + pull.branch, PR="")
            self.assertEqual([result.returncode, bool(self.comment(pull))], [0, workflow == "CI"], result.stderr)
        print(self.forge.charged, "requests for a push")
        self.assertLessEqual(25 * self.forge.charged, 1000)
        self.forge.reply(pull, pull.author, "/redcause off")
        self.step("Comment", BRANCH=":", PR="7")
        self.assertIn("turned off", self.comment(pull))


def wrap(case: Case[Forge], pull: Pull, variables: dict[str, str]) -> None:
    given = ["--socket", "api.sock", "--commit", pull.head, "--pr", str(pull.number)]
    command = [str(BUILD / "redcause"), "run", *given, "--", "sh", "-c", f"echo '{PARSE}'; exit 1"]
    subprocess.run(command, cwd=case.folder, env={"PATH": os.environ["PATH"], **variables}, capture_output=True)


class WrapperOnGitHub(Case[GitHub]):
    make_forge = GitHub

    def test_a_job_seen_by_both_is_one_run(self) -> None:
        (self.folder / "ci.yml").write_text("strategy: {matrix: {os: [a]}}")
        matrix = {"GITHUB_WORKSPACE": str(self.folder), "GITHUB_WORKFLOW_REF": "acme/app/ci.yml@main"}
        for number, name in [(7, "test"), (8, "test (a)"), (9, "caller / test")]:
            more = matrix if "(" in name else {}
            pull = self.forge.open_pull(number)
            pipeline = self.forge.build_pull(pull, {name: PARSE})
            names = {"GITHUB_REPOSITORY": "acme/app", "GITHUB_WORKFLOW": "CI", "GITHUB_JOB": "test"}
            wrap(self, pull, {"GITHUB_RUN_ID": str(pipeline.id), "RUNNER_NAME": "runner-1", **names, **more})
        self.eventually(lambda: len(self.verdicts()) == 3)
        self.once()
        self.assertEqual(sorted(one["pr"] for one in self.verdicts()), [7, 8, 9])


class WrapperOnGitLab(Case[GitLab]):
    make_forge = GitLab

    def test_a_job_seen_by_both_is_one_run(self) -> None:
        pull = self.forge.open_pull(7)
        job = self.forge.build_pull(pull, {"test": PARSE}).jobs[0]
        wrap(
            self,
            pull,
            {"GITLAB_CI": "true", "CI_PROJECT_PATH": "acme/app", "CI_JOB_ID": str(job.id), "CI_JOB_NAME": "test"},
        )
        self.eventually(lambda: len(self.verdicts()) == 1)
        self.once()
        self.assertEqual([one["run"] for one in self.verdicts()], [str(job.id)])


if __name__ == "__main__":
    unittest.main()
