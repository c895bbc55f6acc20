"""What a row of the table is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Logs:
    name: str
    folder: Path

    @property
    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files)


@dataclass(frozen=True)
class History:
    events: Path | None
    simulate: Path  # Writes events if none are given.
    runs: int
    log_mb: int


@dataclass(frozen=True)
class Setting:
    redcause: Path
    ripgrep: str | None
    logs: Logs
    subsets: list[Logs]  # Parts of the logs on which the rows must hold too.
    scratch: Path  # Removed at the end.
    repeats: int
    history: History


@dataclass(frozen=True)
class Row:
    work: str
    target: str
    measured: str
    met: bool | None  # None if it could not be measured here.

    def markdown(self) -> str:
        met = {True: "yes", False: "**no**", None: "not measured"}[self.met]
        return f"| {self.work} | {self.target} | {self.measured} | {met} |"


HEADER = "| Work | Target | Measured | Met |\n|---|---|---|---|"

# A module's `ROWS` has these by the names that `--only` takes.
Rows = dict[str, Callable[[Setting], Iterator[Row]]]
