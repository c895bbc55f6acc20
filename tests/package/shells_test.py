"""The manual pages and the completions, in the programs that read them."""

import os
import pty
import re
import select
import subprocess

from installed import BUILD, PROGRAMS, InstalledTest

# What is typed, and what it must become when Tab is pressed. Each has one answer.
CASES = {
    "redcause verd": "redcause verdicts",
    "redcause patterns ch": "redcause patterns check",
    "redcause patterns check --no-b": "redcause patterns check --no-builtin",
    "redcause check --hea": "redcause check --head",
    "redcause scan --json some-b": "redcause scan --json some-build.log",
    "redcause serve --config some-b": "redcause serve --config some-build.log",
    "redcause run --job check --la": "redcause run --job check --last",
    "redcause-bot --dry": "redcause-bot --dry-run",
    "redcause-bot --config x doc": "redcause-bot --config x doctor",
}


class Shells(InstalledTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "some-build.log").touch()

    def write_completions(self, shell: str, name: str) -> None:
        for program in PROGRAMS:
            (self.folder / name.format(program)).write_text(self.call(BUILD / program, "--completions", shell))

    def check_in_a_terminal(self, shell: list[str], set_up: str) -> None:
        """Types each case and Tab, and then has the shell print the line in place of running it."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "TERM": "dumb"}
        with subprocess.Popen(
            ["setsid", "--ctty", *shell], stdin=theirs, stdout=theirs, stderr=theirs, cwd=self.folder, env=variables
        ) as process:
            os.close(theirs)

            def answer_to(keys: str) -> str:
                os.write(ours, keys.encode())
                shown = ""
                while not (found := re.search(r"(?s)said:(.*?)\r\n.*ready>", shown)):
                    self.assertTrue(select.select([ours], [], [], 60)[0], shown)
                    shown += os.read(ours, 4096).decode()
                return found[1].strip()

            try:
                answer_to(set_up + "; PS1=ready'>'; echo said':'\n")
                for typed, expected in CASES.items():
                    self.assertEqual(answer_to(typed + "\t\x01echo said':' \n").rstrip("="), expected)
            finally:
                process.kill()

    def test_bash(self) -> None:
        self.write_completions("bash", "{}.bash")
        self.check_in_a_terminal(["bash", "--norc"], "for file in *.bash; do . ./$file; done")

    def test_zsh(self) -> None:
        self.write_completions("zsh", "_{}")
        self.check_in_a_terminal(["zsh", "-f"], "bindkey -e; fpath=($PWD $fpath); autoload compinit; compinit -u -D")

    def test_fish(self) -> None:
        self.write_completions("fish", "{}.fish")
        for typed, expected in CASES.items():
            script = "for file in *.fish; source $file; end; complete --do-complete $argv[1]"
            offered = self.call("fish", "--no-config", "-c", script, typed, HOME=str(self.folder)).splitlines()
            self.assertEqual([line.split("\t")[0] for line in offered], expected.split()[-1:], typed)

    def test_another_shell_is_refused(self) -> None:
        self.assertEqual(self.call(BUILD / "redcause", "--completions", "csh", status=2), "")

    def test_each_page_has_all_that_the_help_has(self) -> None:
        for program in PROGRAMS:
            roff = self.call(BUILD / program, "--manual")
            self.assertEqual(self.call("sh", "-c", "groff -man -ww -z 2>&1", given=roff), "")
            page = self.call("groff", "-man", "-Tascii", "-P-cbou", given=roff)
            commands: list[list[str]] = [[]]
            for command in commands:
                described = self.call(BUILD / program, *command, "--help").partition("\nExample:")[0]
                options, _, subcommands = described.partition("\nOptions:")[2].partition("\n\n")
                commands += [[*command, name] for name in re.findall(r"(?m)^  (\w\S*)", subcommands)]
                section = page.partition(f"\n   {' '.join(command)}\n")[2] if command else page
                own = re.split(r"\n   \w", section)[0] + " --help"
                self.assertLessEqual(set(re.findall(r"--[\w-]+", options)), set(re.findall(r"--[\w-]+", own)), command)
