"""Owners and tickets against real Gitea."""

import unittest
from urllib.parse import quote

import any_forge_tickets
from gitea_server import REPO
from harness import Case
from real_gitea import Gitea

CODEOWNERS = r"""
.*\\.go @owner1 # @owner2
src/.* @owner2 owner3
!(src|lib)/.* @owner4
*.md @owner1
/lib/.* @owner1
my\ notes/\#.* @owner3
lib/a\.c	@owner2
first|last @owner1
docs/ @owner2
lib/.*
""".replace(
    "\n", "\r\n"
)
PATHS = ["src/a.go", "lib/ago", "lib/abc", "lib/B.GO", "README.md", "my notes/#1", "first/x", "lib/last", "docs/a"]


class Tickets(any_forge_tickets.Tickets[Gitea]):
    make_forge = Gitea

    def test_gitea_finds_only_the_owner_mentioned(self) -> None:
        users = ["author1", "owner1"]
        for user in users:
            self.forge.real.add_collaborator(user, "write")
        self.land_owners({"CODEOWNERS": self.owners_line("@owner1")})
        for _ in range(2):
            self.trunk_has("FAILED tests/test_io.py::test_to[ @author1 ] - OSError: ` @author1 ``` @author1\n@author1")
        self.configure(any_forge_tickets.TICKETS)
        self.once()
        mentions = [len(self.forge.real.api("GET", f"{REPO}/issues?mentioned_by={user}")) for user in users]
        self.assertEqual(mentions, [0, 1])

    def test_the_doctor_names_a_missing_scope_and_issues_that_are_off(self) -> None:
        self.configure(any_forge_tickets.TICKETS + "comment = false")
        self.forge.real.api("PATCH", REPO, {"has_issues": False})
        self.assertRegex(self.run_bot("doctor", status=1), "FAIL acme/app: opening issues.*turned off")
        self.forge.real.api("PATCH", REPO, {"has_issues": True})
        self.forge.user = "reader"
        self.forge.real.add_user("reader", "read:repository,read:issue,read:user")
        self.assertRegex(self.run_bot("doctor", status=1), "FAIL acme/app: opening issues.*403")


class Syntax(Case[Gitea]):
    make_forge = Gitea

    def test_owners_are_the_reviewers_that_gitea_asks_for(self) -> None:
        for number in range(1, 5):
            self.forge.real.add_collaborator(f"owner{number}", "write")
        self.forge.land_files({"docs/CODEOWNERS": CODEOWNERS, ".gitea/CODEOWNERS": ".* @owner1\n"})
        self.once()
        answer = self.ask("/v1/owners?repo=acme/app&paths=" + quote("\n".join(PATHS)))
        asked = {}
        for number, path in enumerate(PATHS, 1):
            self.forge.open_pull(number, files={path: "text\n"}, author="author1")
            reviewers = self.forge.real.api("GET", f"{REPO}/pulls/{number}")["requested_reviewers"] or []
            asked[path] = sorted("@" + one["login"] for one in reviewers)
        self.assertEqual({one["path"]: one["owners"] for one in answer["paths"]}, asked)
        self.assertEqual(asked["src/a.go"], ["@owner1", "@owner2", "@owner3"])
        self.assertEqual([one["line"] for one in answer["problems"]], [11])


if __name__ == "__main__":
    unittest.main()
