"""Two hubs, each with a bot, and one stand-in forge."""

import unittest

from github_stand_in import GitHub
from harness import PARSE, Program
from members import FleetCase, Member
from stand_in import HOUR, TOKEN


class Bots(FleetCase):
    def start_bot(self, member: Member, token: str = TOKEN) -> Program:
        (member.folder / "token").write_text(token)
        top = 'daemon = "api.sock"\nstate = "bot.db"\npoll_seconds = 1\nfresh_minutes = 30\n'
        forge = f'[github]\nurl = "{self.forge.url}"\ntoken_file = "token"\n[[github.repo]]\nname = "acme/app"\n'
        (member.folder / "bot.toml").write_text(top + forge)
        return self.start_in(member.folder, "redcause-bot", "--config", "bot.toml")

    def setUp(self) -> None:
        super().setUp()
        self.start_server()
        self.forge = GitHub()
        self.addCleanup(self.forge.close)
        self.forge.build(self.forge.land("Start", age=5 * HOUR), {"test": "success"}, age=5 * HOUR - 300)

    def test_one_bot_writes_and_the_other_takes_over_its_comment(self) -> None:
        hubs = [self.add("hub1", "hub"), self.add("hub2", "hub")]
        pull = self.forge.open_pull(7)
        pipeline = self.forge.build_pull(pull, {"test": PARSE})
        first = self.start_bot(hubs[0])
        self.eventually(lambda: self.forge.own_comments(pull))
        second = self.start_bot(hubs[1])
        self.eventually(lambda: "standing by" in second.output() and "history is filled in" in second.output())

        other = self.forge.open_pull(8)
        self.forge.build_pull(other, {"test": PARSE.replace("empty", "other")})
        self.eventually(lambda: self.forge.own_comments(other))
        self.assertEqual([len(self.forge.own_comments(one)) for one in [pull, other]], [1, 1])

        # The first bot lives on, but its hub is cut off from the fleet.
        hubs[0].link.kill()
        self.eventually(lambda: "this bot has the lease" in second.output())
        self.forge.rerun(pipeline, {"test": "success"})
        self.eventually(lambda: "test_empty" not in self.forge.own_comments(pull)[0].body.split("<details>")[0])
        late = self.forge.open_pull(9)
        self.forge.build_pull(late, {"test": PARSE.replace("empty", "late")})
        self.eventually(lambda: "commented on PR 9" in second.output())
        self.eventually(lambda: hubs[0].ask("/v1/verdicts?repo=acme/app&pr=9")["verdicts"])
        self.assertNotIn("commented on PR 9", first.output())
        self.assertEqual(len(self.forge.server.seen("POST .*/comments$")), 3)

    def test_a_bot_that_the_forge_refuses_gives_up_the_lease(self) -> None:
        hubs = [self.add("hub1", "hub"), self.add("hub2", "hub")]
        self.forge.tokens.add("to-be-revoked")
        first = self.start_bot(hubs[0], "to-be-revoked")
        self.eventually(lambda: "this bot has the lease" in first.output())
        self.start_bot(hubs[1])
        self.forge.tokens.remove("to-be-revoked")
        pull = self.forge.open_pull(7)
        self.forge.build_pull(pull, {"test": PARSE})
        self.eventually(lambda: self.forge.own_comments(pull))

    def test_a_bot_does_not_write_what_a_host_knows(self) -> None:
        self.forge.build_pull(self.forge.open_pull(7), {"test": PARSE})
        bot = self.start_bot(self.add("host", "forge"))
        self.eventually(lambda: "point the bot at a hub" in bot.output())
        self.assertEqual(self.forge.writes(), [])


if __name__ == "__main__":
    unittest.main()
