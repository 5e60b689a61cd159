"""The programs to time."""

import csv
import shlex
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.setup import BENCH, pyperformance_benchmarks

Filter = Callable[[str], bool]


@dataclass(frozen=True)
class Program:
    name: str
    path: Path
    arguments: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    repeats: int = 3


def programs(wanted: Filter) -> Iterator[Program]:
    for path in sorted((BENCH / "programs").glob("*.py")):
        if wanted(path.stem):
            yield Program(path.stem, path)


def pyperformance(wanted: Filter) -> Iterator[Program]:
    listing = (BENCH / "pyperformance" / "pyperformance.tsv").read_text(encoding="utf-8")
    for row in csv.DictReader(listing.splitlines(), delimiter="\t", restval=""):
        name = row["benchmark"]
        if wanted(name):
            folder = pyperformance_benchmarks() / f"bm_{name}"
            shutil.copy(BENCH / "pyperformance" / "pyperf.py", folder)
            yield Program(
                name, folder / "run_benchmark.py", shlex.split(row["arguments"]), {"PYPERF_LOOPS": row["loops"]}
            )


def startup(wanted: Filter) -> Iterator[Program]:
    if wanted("one_line"):
        yield Program("one_line", BENCH / "startup" / "one_line.py", repeats=100)


SUITES = {"programs": programs, "pyperformance": pyperformance, "startup": startup}
