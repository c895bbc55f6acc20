"""Runs in the watched folder."""

from running import Daemon, SiteCase, json_lines
from stories import APP, failed


class WatchCase(SiteCase):
    def describe(self, name: str, pr: int, conclusion: str | None) -> None:
        path = self.site.logs / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json_lines([APP.pull_run(pr, 5, conclusion=conclusion) | {"log": None}]))

    def append(self, name: str, text: str) -> None:
        with open(self.site.logs / f"{name}.log", "a") as log:
            log.write(text)

    def begin(self, daemon: Daemon, name: str, pr: int) -> None:
        """Starts a run, and waits until its log is being read."""
        self.describe(name, pr, None)
        self.append(name, failed("test_trunk_0"))
        daemon.wait_until(lambda: self.site.count(f"stream WHERE type = 'failure' AND data ->> 'pr' = {pr}"))

    def failures(self, daemon: Daemon, pr: int) -> list[str]:
        return [failure["subject"].split("::")[-1] for failure in daemon.verdict_of(f"app-p{pr}")["failures"]]
