"""Turns results into ratios, as tables and as JSON."""

import statistics
from collections.abc import Callable

from harness.measure import BASELINE, Result

# By program, then by runner.
Results = dict[str, dict[str, Result]]
Ratio = Callable[[dict[str, Result], str], float]


def speedup(row: dict[str, Result], runner: str) -> float:
    return row[BASELINE].seconds / row[runner].seconds


def memory_ratio(row: dict[str, Result], runner: str) -> float:
    return row[runner].peak_bytes / row[BASELINE].peak_bytes


def mean(results: Results, runner: str, ratio: Ratio) -> float | None:
    """A runner that failed a program has no mean: leaving the program out could flatter it."""
    if any(row[runner].failure or row[BASELINE].failure for row in results.values()):
        return None
    return statistics.geometric_mean(ratio(row, runner) for row in results.values())


def failures(results: Results) -> list[str]:
    return [
        f"{program} on {runner}: {result.failure}"
        for program, row in results.items()
        for runner, result in row.items()
        if result.failure
    ]


def as_json(results: Results, runners: list[str]) -> dict[str, object]:
    def entry(row: dict[str, Result], runner: str) -> dict[str, object]:
        result = row[runner]
        if failure := result.failure or row[BASELINE].failure:
            return {"failure": failure}
        return {
            "seconds": result.seconds,
            "samples": [run.seconds for run in result.runs],
            "speedup": speedup(row, runner),
            "peak_bytes": result.peak_bytes,
        }

    return {
        "programs": {name: {runner: entry(row, runner) for runner in runners} for name, row in results.items()},
        "geometric_mean": {
            runner: {"speedup": mean(results, runner, speedup), "memory_ratio": mean(results, runner, memory_ratio)}
            for runner in runners
        },
    }


def as_table(suite: str, results: Results, runners: list[str]) -> str:
    def cells(row: dict[str, Result], runner: str) -> list[str]:
        result = row[runner]
        if result.failure or row[BASELINE].failure:
            return ["failed", "-"]
        time = f"{result.seconds * 1000:.1f} ms" if runner == BASELINE else times(speedup(row, runner))
        return [time, f"{result.peak_bytes / 2**20:.0f}"]

    lines = [[suite, *(title for runner in runners for title in (runner, "MiB"))]]
    lines += [[name, *(cell for runner in runners for cell in cells(row, runner))] for name, row in results.items()]
    means = (mean(results, runner, ratio) for runner in runners for ratio in (speedup, memory_ratio))
    lines.append(["geometric mean", *map(times, means)])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]) for name, *rest in lines)


def times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"
