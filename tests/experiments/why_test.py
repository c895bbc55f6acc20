"""`redcause why` answers for each failure, and leaves the checkout as it was."""

import signal
import subprocess
import time
import unittest

from checkouts import PYTEST, UNITTEST, CheckoutCase, counted, shop, unit_test

EDIT = {"notes.py": "UNUSED = 1\n"}


class Answers(CheckoutCase):
    def test_a_command_that_passes_runs_once(self) -> None:
        self.branch(shop() | {"test_runs.py": unit_test("runs", counted("runs"))}, EDIT)
        self.assertEqual(self.why(*UNITTEST), {"verdict": None})
        self.assertEqual(self.count("runs"), 1)

    def test_an_uncommitted_bug_is_introduced_and_only_its_test_runs_again(self) -> None:
        self.commit(shop() | {"test_slow.py": unit_test("slow", counted("slow"))})
        self.write({"cart.py": "TOTAL = 70\n"})
        answer = self.why(*PYTEST, ".")
        self.assert_verdict(answer, "introduced", "at the base it passed")
        self.assertEqual(answer["rerun"], "pytest test_cart.py::Checks::test_total")
        self.assertEqual(self.count("slow"), 1)

    def test_each_failure_gets_its_own_verdict(self) -> None:
        self.branch(shop(rate=19), {"cart.py": "TOTAL = 70\n"})
        answer = self.why(*UNITTEST)
        self.assert_verdict(answer, "introduced")
        verdicts = {one["subject"].rpartition(".")[2]: one["verdict"] for one in answer["failures"]}
        self.assertEqual(verdicts, {"test_total": "introduced", "test_rate": "upstream"})

    def test_a_broken_base_is_upstream_and_is_remembered(self) -> None:
        at_base = unit_test("where", f"os.path.exists('notes.py') or {counted('base')}")
        self.branch(shop(rate=19) | {"test_where.py": at_base}, EDIT)
        self.assert_verdict(self.why(*UNITTEST), "upstream", "at the base it failed in the same way")
        self.assertEqual(self.count("base"), 1)
        done = self.redcause("why", "--", *UNITTEST)
        self.assertEqual((done.returncode, self.count("base")), (0, 1))
        self.assertIn("Upstream. Not caused by this change.", done.stdout)
        self.assertIn("remembering", done.stderr)

    def test_a_flake_is_proven_by_a_pass(self) -> None:
        self.branch(shop() | {"test_net.py": unit_test("net", f"self.assertTrue({counted('net')} > 1)")}, EDIT)
        self.assert_verdict(self.why(*UNITTEST), "flaky", "passed on a rerun")

    def test_a_flake_that_the_change_brings_is_introduced(self) -> None:
        flake = unit_test("net", f"self.assertTrue({counted('net')} > 1)")
        self.branch(shop() | {"test_net.py": unit_test("net", "pass")}, {"test_net.py": flake})
        self.assertEqual(self.why(*UNITTEST)["reason"], "new_flake")

    def test_a_new_flake_is_introduced_if_the_test_names_the_changed_file(self) -> None:
        test = {"test_all.py": unit_test("net_works", "self.assertTrue(__import__('net').WORKS)")}
        self.branch(test | {"net.py": "WORKS = True\n"}, {"net.py": f"import os\nWORKS = {counted('net')} > 1\n"})
        self.assertEqual(self.why(*UNITTEST)["reason"], "new_flake")

    def test_a_flake_does_not_hide_the_failure_after_it(self) -> None:
        flake = {"test_a.py": unit_test("net", f"self.assertTrue({counted('net')} > 1)")}
        self.branch(shop() | flake, {"cart.py": "TOTAL = 70\n"})
        answer = self.why(*UNITTEST, "--failfast")
        self.assert_verdict(answer, "introduced")
        self.assertEqual(sorted(one["verdict"] for one in answer["failures"]), ["flaky", "introduced"])

    def test_a_base_that_does_not_build_masks_the_change(self) -> None:
        self.branch({"a.c": "int main(void) { return x; }\n", "Makefile": "test: a\n\t./a\n"}, EDIT)
        answer = self.why("make", "test")
        self.assertEqual((answer["verdict"], answer["masked"]), ("upstream", True))

    def test_the_budget_bounds_the_runs(self) -> None:
        self.branch(
            {"check": "#!/bin/sh\nprintf . >>$SCRATCH/runs.count; exit $(cat status)\n", "status": "0"}, {"status": "1"}
        )
        self.assert_verdict(self.why("./check", flags=("--max-runs", "2")), "introduced")
        self.assertEqual(self.count("runs"), 3)

    def test_a_base_that_hangs_is_stopped(self) -> None:
        self.branch({"check": "#!/bin/sh\nsleep 1000\n"}, {"check": "#!/bin/sh\nexit 1\n"})
        done = self.redcause("why", "--max-seconds", "5", "--", "./check")
        self.assertEqual(done.returncode, 1)
        self.assertIn("time limit", done.stdout)

    def test_experiments_start_no_others(self) -> None:
        self.branch({"check": "#!/bin/sh\nprintf . >>$SCRATCH/runs.count; exit 1\n"}, EDIT)
        self.why(*self.command_line("why", "--", "./check"), flags=("--max-runs", "2"))
        self.assertEqual(self.count("runs"), 3)


class Checkouts(CheckoutCase):
    def state(self) -> dict[str, bytes]:
        files = (path for path in self.root.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {str(path): path.read_bytes() for path in files}

    def test_files_index_branches_and_stash_stay_as_they_were(self) -> None:
        self.branch(shop(), EDIT)
        self.write({"README.md": "Stashed\n"})
        self.git("stash")
        self.write({"cart.py": "TOTAL = 70\n", "staged.py": "", "untracked.py": ""})
        self.git("add", "staged.py")
        (self.root / "tax.py").touch()
        before = self.state()
        self.assert_verdict(self.why(*UNITTEST), "introduced")
        self.assertEqual(self.state(), before)

    def test_an_interrupt_leaves_nothing_and_a_kill_nothing_for_long(self) -> None:
        hang = "#!/bin/sh\nprintf . >>$SCRATCH/base.count; exec sleep 20\n"
        self.branch({"check": hang}, {"check": "#!/bin/sh\nexit 1\n"})
        before = self.state()
        for times, (number, left) in enumerate(((signal.SIGINT, 0), (signal.SIGKILL, 1))):
            command = self.command_line("why", "--", "./check")
            with subprocess.Popen(
                command,
                cwd=self.root,
                env=self.variables,
                stderr=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                while self.count("base") == times and process.poll() is None:
                    time.sleep(0.02)
                process.send_signal(number)
                self.assertEqual(process.wait(60), -number)
            self.assertEqual(len(list(self.temporary.iterdir())), left)
            self.assertEqual(self.state(), before)
        self.assertEqual(self.why("true"), {"verdict": None})

    def test_the_base_is_where_the_branch_left_origin(self) -> None:
        base = self.commit(shop())
        self.git("clone", "--quiet", str(self.root), "../clone")
        self.root = self.scratch / "clone"
        self.commit({"cart.py": "TOTAL = 70\n"})
        answer = self.why(*UNITTEST)
        self.assert_verdict(answer, "introduced")
        self.assertEqual(answer["base"], base)

    def test_on_a_trunk_with_no_remote_the_last_commit_is_the_change(self) -> None:
        self.commit(shop())
        self.commit({"cart.py": "TOTAL = 70\n"})
        self.write({"output.txt": ""})
        self.assert_verdict(self.why(*UNITTEST), "introduced")

    def test_nothing_is_deleted_through_a_link(self) -> None:
        flake = unit_test("net", f"self.assertTrue({counted('net')} > 1)")
        self.branch(shop() | {"test_net.py": flake, "data/rates.csv": "20"}, EDIT)
        (self.root / "data").rename(self.scratch / "data")
        (self.root / "data").symlink_to(self.scratch / "data")
        self.git("add", "--all")
        self.assert_verdict(self.why(*UNITTEST), "flaky")
        self.assertEqual((self.scratch / "data/rates.csv").read_text(), "20")

    def test_what_is_missing_is_named_with_a_way_on(self) -> None:
        base = self.branch(shop(), {"cart.py": "TOTAL = 70\n"})
        self.git("clone", "--quiet", "--depth", "1", f"file://{self.root}", "../shallow")
        for flags, words in (((), "--base"), (("--base", base), "git fetch --unshallow")):
            self.root = self.scratch / "shallow"
            done = self.redcause("why", *flags, "--", *UNITTEST)
            self.assertEqual(done.returncode, 2, done.stdout)
            self.assertIn(words, done.stderr)
        self.git("fetch", "--quiet", "--depth", "1", "origin", base)
        self.assert_verdict(self.why(*UNITTEST, flags=("--base", base)), "introduced")
        self.root = self.temporary
        self.assertIn("needs a git checkout", self.redcause("why", "--", "true").stderr)

    def test_a_submodule_is_at_its_own_commit_at_the_base(self) -> None:
        outer, self.root = self.root, self.scratch / "library"
        self.root.mkdir()
        self.git("init", "--quiet")
        self.commit({"prices.py": "TOTAL = 90\n", ".gitignore": "__pycache__/\n"})
        self.root = outer
        self.git("submodule", "add", "--quiet", "../library", "library")
        self.commit(shop() | {"cart.py": "from library.prices import TOTAL\n"})
        self.root = outer / "library"
        self.commit({"prices.py": "TOTAL = 70\n"})
        self.root = outer
        self.assert_verdict(self.why(*UNITTEST), "introduced")

    def test_a_base_that_needs_a_step_of_its_own_says_so(self) -> None:
        generate = "mkdir -p build && cp tax.py build/rates.py"
        test = unit_test("rate", "from build import rates", "self.assertEqual(rates.RATE, 20)")
        self.branch(shop(rate=19) | {"test_tax.py": test}, EDIT)
        self.sh("sh", "-c", generate)
        answer = self.why(*UNITTEST)
        self.assert_verdict(answer, "unknown", "--setup")
        self.assert_verdict(self.why(*UNITTEST, flags=("--setup", generate)), "upstream")


if __name__ == "__main__":
    unittest.main()
