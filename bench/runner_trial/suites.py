"""Seeded test suites, in no particular language, and the changes that a PR makes to them."""

import random
from dataclasses import dataclass, replace
from typing import Literal

# A "crash" throws instead of asserting. A "flaky" test fails once and passes on the runner's retry.
Outcome = Literal["pass", "noisy", "skip", "flaky", "fail", "crash"]

FILES = ("cart", "billing", "search")
VERBS = ("adds", "rounds", "merges", "sorts", "splits", "caches", "rejects", "parses")
NOUNS = ("totals", "coupons", "refunds", "errors", "timeouts", "invoices", "failures", "prices")
NOISE = (
    "ERROR: could not reach the cache, using the fallback",
    "error: invalid coupon code",
    "ValueError: amount must be positive",
    "FATAL: password authentication failed for user guest",
    "Payment failed: card declined",
    "config.yml:12: error: unknown key",
    "[ERROR] worker stopped unexpectedly",
    "TypeError: Cannot read properties of undefined",
)


@dataclass(frozen=True)
class Test:
    package: str
    file: str
    name: str
    outcome: Outcome
    want: int
    wrong: int
    noise: str

    @property
    def fails(self) -> bool:
        return self.outcome in ("fail", "crash")


Suite = list[Test]


def generate(dice: random.Random, packages: tuple[str, ...], retries: bool) -> Suite:
    """Each file has a test of the same name, which passes in the last file. The first file has a failure."""
    names = dice.sample([f"{verb}_{noun}" for verb in VERBS for noun in NOUNS], 40)
    shared = names.pop()
    outcomes: list[Outcome] = ["pass", "pass", "noisy", "noisy", "skip", "fail", "crash"]
    outcomes += ["flaky", "flaky"] if retries else []
    suite = []
    for package in packages:
        for file in FILES:
            for name in (shared, *(names.pop() for _ in range(dice.randint(2, 4)))):
                want, wrong = dice.randint(50, 99), dice.randint(10, 49)
                suite.append(Test(package, file, name, dice.choice(outcomes), want, wrong, dice.choice(NOISE)))
    suite[0] = replace(suite[0], outcome="fail")
    last = max(at for at, test in enumerate(suite) if test.name == shared)
    suite[last] = replace(suite[0], package=suite[last].package, file=suite[last].file, outcome="pass")
    return suite


def mended(suite: Suite) -> Suite:
    return [replace(test, outcome="pass") if test.fails else test for test in suite]


def with_one_more_failure(suite: Suite, dice: random.Random) -> Suite:
    """Half the time the new failure has the name and the values of an old one."""
    passing = [test for test in suite if test.outcome in ("pass", "noisy", "flaky")]
    twin = [test for test in passing if test.name == suite[0].name][-1]
    broken = dice.choice((twin, dice.choice(passing)))
    outcome: Outcome = "fail" if broken is twin or dice.random() < 0.5 else "crash"
    return [replace(test, outcome=outcome) if test is broken else test for test in suite]


def with_another_value(suite: Suite, dice: random.Random) -> Suite:
    changed = dice.choice([test for test in suite if test.fails])
    return [replace(test, wrong=test.wrong - 7) if test is changed else test for test in suite]
