"""Each change here is guilty, and a careless experiment would excuse it."""

import json
import os
import shutil
import socket
import subprocess
import time
import unittest

from checkouts import PYTEST, PYTHON, UNITTEST, CheckoutCase, counted, shop, unit_test


def program(total: int) -> dict[str, str]:
    check = f'puts({total} == 90 ? "ok 1 - total" : "not ok 1 - total"); return {total} != 90;'
    return {"cart.c": f"#include <stdio.h>\nint main(void) {{ {check} }}\n", ".gitignore": "build/\n"}


def package(total: int) -> dict[str, str]:
    return {
        ".gitignore": "__pycache__/\n",
        "src/prices/__init__.py": "",
        "src/prices/totals.py": f"TOTAL = {total}\n",
        "test_cart.py": unit_test("total", "from prices import totals", "self.assertEqual(totals.TOTAL, 90)"),
    }


class TheChangeAtTheBase(CheckoutCase):
    def test_a_program_that_was_built_outside_the_checkout(self) -> None:
        self.branch(program(90), program(70))
        self.sh("cc", "-s", "-o", str(self.scratch / "cart"), "cart.c")
        self.assert_verdict(self.why(str(self.scratch / "cart")), "unknown", "may have been made from the checkout")

    def test_a_program_that_was_built_in_the_checkout(self) -> None:
        script = {"check": "#!/bin/sh\nbuild/cart >/dev/null 2>&1 || { echo 'not ok 1 - total'; exit 1; }\n"}
        self.branch(program(90) | script, program(70))
        build = "mkdir -p build && cc -o build/cart cart.c"
        self.sh("sh", "-c", build)
        self.assert_verdict(self.why(str(self.root / "build/cart")), "unknown", "--setup")
        self.assert_verdict(self.why("./check"), "unknown", "lacked `build/cart`")
        self.assert_verdict(self.why("./check", flags=("--setup", build)), "introduced")

    def test_a_path_to_the_checkout(self) -> None:
        self.branch(package(90), package(70))
        self.variables["PYTHONPATH"] = str(self.root / "src")
        self.assert_verdict(self.why(*UNITTEST), "introduced")

    def test_a_link_to_the_checkout(self) -> None:
        self.branch(
            {"check": "#!/bin/sh\necho 'ok 1 - total'\n"}, {"check": "#!/bin/sh\necho 'not ok 1 - total'; exit 1\n"}
        )
        (self.scratch / "link").symlink_to(self.root / "check")
        self.assert_verdict(self.why(str(self.scratch / "link")), "unknown", "is the checkout's own")

    def site_packages(self) -> str:
        self.sh(PYTHON, "-m", "venv", "--without-pip", str(self.scratch / "venv"))
        return str(next(self.scratch.glob("venv/lib/*/site-packages")))

    def test_an_editable_install(self) -> None:
        self.branch(package(90), package(70))
        self.write({f"{self.site_packages()}/prices.pth": f"{self.root}/src\n"})
        self.assert_verdict(self.why(str(self.scratch / "venv/bin/python"), "-m", "unittest"), "introduced")

    def test_a_module_that_the_change_deletes_from_an_editable_install(self) -> None:
        self.branch(package(90), {})
        self.git("rm", "--quiet", "src/prices/totals.py")
        self.write({f"{self.site_packages()}/prices.pth": f"{self.root}/src\n"})
        self.assert_verdict(self.why(str(self.scratch / "venv/bin/python"), "-m", "unittest"), "introduced")

    def test_a_file_that_the_change_wrote_outside_the_checkout(self) -> None:
        check = "#!/bin/sh\n[ -e $SCRATCH/kept ] || cp total $SCRATCH/kept\ngrep -q 90 $SCRATCH/kept && exit\n"
        self.branch({"check": check + "echo 'not ok 1 - total'; exit 1\n", "total": "90"}, {"total": "70"})
        self.assert_verdict(self.why("./check"), "unknown", "a run with the change wrote")

    def test_an_ignored_file_that_the_command_only_asks_about(self) -> None:
        check = "#!/bin/sh\n[ -e build/ready ] && grep -q 90 total && exit\necho 'error: the total is wrong'; exit 1\n"
        self.branch({"check": check, "total": "90", ".gitignore": "build/\n"}, {"total": "70"})
        self.write({"build/ready": ""})
        os.utime(self.root / "build/ready", (1, 1))
        self.assert_verdict(self.why("./check"), "unknown", "lacked `build/ready`")

    def test_a_mark_that_the_change_left_outside_the_checkout(self) -> None:
        check = "#!/bin/sh\ngrep -q 90 total || : >$SCRATCH/stale\n[ -e $SCRATCH/stale ] || exit 0\n"
        self.branch({"check": check + "echo 'error: the total is wrong'; exit 1\n", "total": "90"}, {"total": "70"})
        self.assert_verdict(self.why("./check"), "unknown", "a run with the change wrote")

    def test_a_database_file_that_both_sides_write(self) -> None:
        test = unit_test(
            "total",
            "import cart, sqlite3",
            "db = sqlite3.connect(os.environ['SCRATCH'] + '/shop.db', isolation_level=None)",
            "db.execute('CREATE TABLE IF NOT EXISTS totals (total)')",
            "db.execute('INSERT INTO totals VALUES (?)', [cart.TOTAL])",
            "self.assertEqual(db.execute('SELECT min(total) FROM totals').fetchone()[0], 90)",
        )
        self.branch(shop() | {"test_cart.py": test}, {"cart.py": "TOTAL = 70\n"})
        self.assert_verdict(self.why(*UNITTEST), "unknown", "shop.db`, which a run with the change wrote")

    def test_a_server_that_keeps_state(self) -> None:
        connect = "socket.socket(socket.AF_UNIX).connect(os.environ['SERVER'])"
        test = unit_test("total", "import socket", connect, "self.assertEqual(70, 90)")
        self.branch(shop() | {"test_cart.py": test}, {"tax.py": "RATE = 20  # In percent\n"})
        for name, kind in ((".s.PGSQL.5432", "a database server"), ("docker.sock", "a container engine")):
            self.variables["SERVER"] = str(self.scratch / name)
            server = self.enterContext(socket.socket(socket.AF_UNIX))
            server.bind(self.variables["SERVER"])
            server.listen(100)
            self.assert_verdict(self.why(*UNITTEST), "unknown", kind)
        self.assert_verdict(self.why(*UNITTEST, flags=("--setup", "true")), "upstream")

    def test_a_test_that_gives_no_reason_on_either_side(self) -> None:
        self.branch({"check": "#!/bin/sh\necho 'not ok 1 - total'; exit 1\n", "total": "80"}, {"total": "70"})
        answer = self.why("./check")
        self.assertEqual((answer["verdict"], answer["proven"]), ("upstream", False))
        self.assertIn("The reason for this failure is missing", answer["to_prove"])

    def test_an_installed_copy(self) -> None:
        self.branch(package(90), package(70))
        self.sh("cp", "-r", "src/prices", self.site_packages())
        time.sleep(0.02)
        answer = self.why(str(self.scratch / "venv/bin/python"), "-m", "unittest")
        self.assert_verdict(answer, "unknown", "may have been made from the checkout")

    def test_packages_that_were_installed_for_the_change(self) -> None:
        test = {"test_cart.py": unit_test("total", "import prices")}
        self.branch(test | {"requirements.txt": "prices\n"}, {"requirements.txt": ""})
        self.assert_verdict(self.why(*UNITTEST), "unknown", "`requirements.txt` differs")

    def test_a_server_that_was_started_in_the_checkout(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        fetch = f"urllib.request.urlopen('http://127.0.0.1:{port}/total.txt').read()"
        test = unit_test("total", "import urllib.request", f"self.assertEqual({fetch}, b'90')")
        self.branch({"test_cart.py": test, "total.txt": "90"}, {"total.txt": "70"})
        serve = [PYTHON, "-u", "-m", "http.server", "--bind", "127.0.0.1", str(port)]
        with subprocess.Popen(serve, cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                assert server.stdout
                server.stdout.readline()
                self.assert_verdict(self.why(*UNITTEST), "unknown", "a server that was started in the checkout")
            finally:
                server.kill()


class OtherFailuresAtTheBase(CheckoutCase):
    def test_a_test_that_the_base_lacks(self) -> None:
        self.branch(shop(), {"test_new.py": unit_test("discount", "self.assertEqual(1, 2)")})
        answer = self.why(*UNITTEST, "test_new.Checks.test_discount")
        self.assert_verdict(answer, "introduced", "adds this test")

    def test_other_values(self) -> None:
        self.branch(shop(total=70), {"cart.py": "TOTAL = 0\n"})
        answer = self.why(*UNITTEST)
        self.assert_verdict(answer, "introduced", "in another way")

    def test_other_values_below_the_failing_line(self) -> None:
        check = "#!/bin/sh\necho 'not ok 1 - total'; echo \"# got $(cat total), want 90\"; exit 1\n"
        self.branch({"check": check, "total": "70"}, {"total": "0"})
        self.assert_verdict(self.why("./check"), "introduced", "in another way")

    def test_the_same_words_from_an_earlier_assertion(self) -> None:
        test = "import unittest, cart\nclass Cart(unittest.TestCase):\n    def test_all(self):\n"
        test += "        for ok in [cart.A]: self.assertTrue(ok)\n        for ok in [cart.B]: self.assertTrue(ok)\n"
        self.branch({"test_cart.py": test, "cart.py": "A, B = 1, 0\n"}, {"cart.py": "A, B = 0, 0\n"})
        self.assert_verdict(self.why(*UNITTEST), "introduced", "in another way")

    def test_a_runner_that_stops_at_the_failure_of_the_base(self) -> None:
        self.branch(shop(total=70), {"tax.py": "RATE = 19\n"})
        self.assertTrue(self.why(*UNITTEST, "--failfast")["masked"])

    def test_a_step_that_never_ran(self) -> None:
        cart, tax = (" ".join((*UNITTEST, name)) for name in ("test_cart", "test_tax"))
        scripts = {
            "Makefile": f"both:\n\t{cart}\n\t{tax}\nreversed:\n\t{PYTHON} -c 'import tax'\n\t{cart}\n",
            "check": f"#!/bin/sh\nset -e\n{cart}\n{tax}\n",
            "loop": f"#!/bin/sh\nset -e\nfor name in cart tax; do {' '.join(UNITTEST)} test_$name; done\n",
            "ci.py": f"from subprocess import *\ncheck_call({cart.split()})\ncheck_call({tax.split()})\n",
            "package.json": json.dumps({"scripts": {"test": cart, "posttest": tax}}),
        }
        self.branch(shop(total=70) | scripts, {"tax.py": "RATE = 19\n"})
        commands = [("make", "both"), ("./check",), ("./loop",), (PYTHON, "ci.py"), ("sh", "-c", f"{cart} && {tax}")]
        for command in commands + ([("npm", "test")] if shutil.which("npm") else []):
            self.assertTrue(self.why(*command)["masked"], command)
        self.assertFalse(self.why("make", "reversed")["masked"])

    def test_a_base_that_stops_before_the_test(self) -> None:
        self.branch(program(90) | {"cart.c": "int main(void) { return total; }\n"}, program(70))
        answer = self.why("sh", "-c", "mkdir -p build && cc -o build/cart cart.c && build/cart")
        self.assert_verdict(answer, "unknown", "stopped earlier")

    def test_a_test_that_fails_alone_at_any_commit(self) -> None:
        second = unit_test("open", "self.assertIn('READY', os.environ)")
        first = unit_test("prepare", "os.environ['READY'] = '1'")
        self.branch({"test_a.py": first, "test_b.py": second}, {"test_a.py": unit_test("prepare", "pass")})
        self.assert_verdict(self.why(*UNITTEST), "introduced")

    def test_a_flake_that_the_change_makes_certain(self) -> None:
        check = f"self.assertTrue(__import__('net').WORKS and {counted('net')} % 2 == 0)"
        self.branch({"net.py": "WORKS = True\n", "test_net.py": unit_test("net", check)}, {"net.py": "WORKS = False\n"})
        self.assertIn(self.why(*UNITTEST)["verdict"], ("introduced", "unknown"))

    def test_a_new_error_of_an_unknown_tool_beside_a_broken_base(self) -> None:
        check = f"#!/bin/sh\ncat schema.txt\n{' '.join(UNITTEST)}\n"
        self.branch(shop(rate=19) | {"check": check, "schema.txt": ""}, {"schema.txt": "zorp: fatal: bad column\n"})
        self.assertIn(self.why("./check")["verdict"], ("introduced", "unknown"))


class FalsePasses(CheckoutCase):
    def test_a_test_that_passes_alone_and_fails_in_the_suite(self) -> None:
        second = unit_test("clean", "self.assertFalse('DIRTY' in os.environ)")
        polluter = unit_test("first", "os.environ['DIRTY'] = '1'")
        self.branch({"test_a.py": unit_test("first", "pass"), "test_b.py": second}, {"test_a.py": polluter})
        self.assert_verdict(self.why(*PYTEST), "introduced")

    def test_a_rerun_that_runs_nothing(self) -> None:
        check = "#!/bin/sh\n[ -e $SCRATCH/done ] && exit 0\ntouch $SCRATCH/done\n" + " ".join(UNITTEST) + "\n"
        self.branch(shop() | {"check": check}, {"notes.py": "", "tax.py": "RATE = 19\n"})
        self.assert_verdict(self.why("./check"), "unknown", "did not name the test")

    def test_a_stamp_that_the_failed_run_left(self) -> None:
        makefile = "build/stamp:\n\tmkdir -p build && touch $@ && cc -fsyntax-only cart.c\n"
        self.branch(program(90) | {"Makefile": makefile}, {"cart.c": "int main(void) { return x; }\n"})
        self.assert_verdict(self.why("make"), "introduced")

    def test_a_file_that_the_failed_test_left(self) -> None:
        test = unit_test(
            "cache",
            "was = os.path.isdir('build')",
            "__import__('prepare')",
            "self.assertTrue(was or __import__('prepare').READY)",
        )
        prepare = "import os\nos.makedirs('build', exist_ok=True)\nREADY = {}\n"
        self.branch(
            shop() | {"test_x.py": test, "prepare.py": prepare.format(True)}, {"prepare.py": prepare.format(False)}
        )
        self.assert_verdict(self.why(*UNITTEST), "introduced")

    def test_go_does_not_replay_a_pass(self) -> None:
        test = 'package shop\nimport "testing"\nfunc TestTotal(t *testing.T) {\n\tif total != 90 {\n\t\tt.Errorf("got %d, want 90", total)\n\t}\n}\n'  # noqa: E501
        files = {"go.mod": "module shop\n", "cart_test.go": test, "cart.go": "package shop\nvar total = 90\n"}
        self.branch(files, {"cart.go": "package shop\nvar total = 70\n"})
        self.assert_verdict(self.why("go", "test", "./..."), "introduced")
        replay = "#!/bin/sh\n[ -e $SCRATCH/done ] && exec printf -- '--- PASS: TestTotal (0.00s)\\nok  \\tshop\\t(cached)\\n'\n"  # noqa: E501  # noqa: E501
        self.write({"check": replay + "touch $SCRATCH/done; go test ./...\n"})
        self.assert_verdict(self.why("./check"), "unknown")


if __name__ == "__main__":
    unittest.main()
