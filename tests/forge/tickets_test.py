"""Owners and tickets against the stand-in forges."""

import unittest

import any_forge_tickets
from github_stand_in import GitHub
from gitlab_stand_in import GitLab


class OnGitHub(any_forge_tickets.Tickets[GitHub]):
    make_forge = GitHub

    def test_a_large_file_is_read_and_one_past_the_limit_changes_nothing(self) -> None:
        self.land_owners({"CODEOWNERS": "# A comment\n" * 100_000 + "* @large\n"})
        self.once()
        self.land_owners({"CODEOWNERS": "# A comment\n" * 300_000 + "* @huge\n"})
        self.assertIn("CODEOWNERS has over 3 MiB", self.once())
        self.assertEqual(self.ask("/v1/owners?repo=acme/app")["owners"], ["@large"])


class OnGitLab(any_forge_tickets.Tickets[GitLab]):
    make_forge = GitLab


if __name__ == "__main__":
    unittest.main()
