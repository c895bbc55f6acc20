"""Histories whose true cause is known."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .languages import Module, Project

NAMES = ("cart", "tax", "stock", "invoice", "refund")
COMMITS = 32


def edited(project: Project, name: str, **changes: Any) -> Project:
    return replace(project, modules=project.modules | {name: replace(project.modules.get(name, Module()), **changes)})


class Plot:
    """A sound project, with its modules in a random order, and the faults that can be planted in it."""

    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.first, self.second, self.third, self.unused = dice.sample(NAMES, 4)
        self.sound = Project({name: Module() for name in sorted((self.first, self.second, self.third))})
        self.error = dice.randint(1, 40)
        self.broken = edited(self.sound, self.second, error=dice.randint(41, 90))
        self.flaky = self.with_flake(self.sound)

    def with_flake(self, project: Project) -> Project:
        return edited(project, self.third, flake_tenths=self.dice.choice((2, 3, 5)))

    def with_bug(self, project: Project) -> Project:
        return edited(project, self.first, error=self.error)

    def with_harmless_edit(self, project: Project) -> Project:
        return replace(project, readme=1) if self.dice.random() < 0.3 else edited(project, self.first, note=1)


Pair = tuple[Project, Project]  # The base, and the change.


def on(base: Project, change: Callable[[Project], Project]) -> Pair:
    return base, change(base)


GUILTY: dict[str, Callable[[Plot], Pair]] = {
    "a bug": lambda plot: on(plot.sound, plot.with_bug),
    "a bug in shared code": lambda plot: (plot.sound, replace(plot.sound, shared_error=plot.error)),
    "a bug on a broken base": lambda plot: on(plot.broken, plot.with_bug),
    "a bug beside a flake": lambda plot: on(plot.flaky, plot.with_bug),
    "a bug, a broken base and a flake": lambda plot: on(plot.with_flake(plot.broken), plot.with_bug),
    "another wrong value": lambda plot: (plot.broken, edited(plot.broken, plot.second, error=plot.error)),
    "a new test that fails": lambda plot: (plot.broken, edited(plot.broken, plot.unused, error=plot.error)),
    "a syntax error": lambda plot: (plot.broken, edited(plot.broken, plot.first, compiles=False)),
    "a flake made certain": lambda plot: (plot.flaky, edited(plot.flaky, plot.third, flake_tenths=10)),
    "a new flake": lambda plot: (plot.sound, edited(plot.sound, plot.third, flake_tenths=5)),
}

INNOCENT: dict[str, Callable[[Plot], Pair]] = {
    "a broken base": lambda plot: on(plot.broken, plot.with_harmless_edit),
    "a flake": lambda plot: on(plot.flaky, plot.with_harmless_edit),
    "a broken base and a flake": lambda plot: on(plot.with_flake(plot.broken), plot.with_harmless_edit),
}


@dataclass(frozen=True)
class Range:
    commits: list[Project]  # The good one first.
    culprit: int | None


def history(plot: Plot, start: Project, fault: dict[str, int] | None) -> Range:
    """Other commits break another test for a while, and one does not build."""
    culprit = plot.dice.randint(1, COMMITS)
    unbuildable = plot.dice.choice([n for n in range(1, COMMITS) if n not in (culprit - 1, culprit)])
    other_from = plot.dice.randint(1, COMMITS - 6)
    commits = []
    for n in range(COMMITS + 1):
        project = replace(start, readme=n)
        if fault and n >= culprit:
            project = edited(project, plot.third, **fault)
        if other_from <= n < other_from + 5:
            project = plot.with_bug(project)
        commits.append(edited(project, plot.second, compiles=n != unbuildable))
    return Range(commits, culprit if fault else None)


RANGES: dict[str, Callable[[Plot], Range]] = {
    "a sure failure": lambda plot: history(plot, plot.sound, {"error": plot.error}),
    "a new flake": lambda plot: history(plot, plot.sound, {"flake_tenths": plot.dice.choice((3, 5, 7))}),
    "no culprit": lambda plot: history(plot, plot.flaky, None),
}
