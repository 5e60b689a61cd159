"""Runs one program under each runner, and checks that they agree."""

import os
import shutil
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from harness.suites import Program

BASELINE = "cpython"
TIERS = ["interp", "jit", "auto"]


@dataclass(frozen=True)
class Runner:
    name: str
    executable: Path

    def command(self, program: Program) -> list[str]:
        if self.name in TIERS:
            return [str(self.executable), "run", "--tier", self.name, str(program.path), "--", *program.arguments]
        return [str(self.executable), str(program.path), *program.arguments]


@dataclass(frozen=True)
class Method:
    # The baseline comes first.
    runners: list[Runner]
    repeats: int | None
    cold: bool
    timeout: float


@dataclass(frozen=True)
class Run:
    seconds: float
    output: bytes
    failure: str | None


@dataclass
class Result:
    runs: list[Run] = field(default_factory=list)
    failure: str | None = None
    peak_bytes: int = 0

    @property
    def seconds(self) -> float:
        return statistics.median(run.seconds for run in self.runs)


def measure(program: Program, method: Method) -> dict[str, Result]:
    """Runners take turns, so that a slow spell of the machine falls on all of them."""
    results = {runner.name: Result() for runner in method.runners}
    environment = {**os.environ, **program.environment, "BREVI_PYTHON": str(method.runners[0].executable)}
    expected = None
    with tempfile.TemporaryDirectory() as caches:
        # The first round is not timed: it fills caches, the operating system's included, and measures memory.
        for timed in [False] + [True] * (method.repeats or program.repeats):
            for runner in method.runners:
                result = results[runner.name]
                if result.failure or results[BASELINE].failure:
                    result.failure = result.failure or "the baseline failed"
                    continue
                cache = Path(caches, runner.name)
                if method.cold and cache.exists():
                    shutil.rmtree(cache)
                # Linux counts a launcher's size towards its child's peak, so that is taken by a small one.
                peak = Path(caches, "peak")
                launcher = [] if timed else ["time", "--quiet", "--format=%M", f"--output={peak}"]
                command = launcher + runner.command(program)
                run = run_once(command, {**environment, "BREVI_CACHE": str(cache)}, method.timeout)
                if expected is None:
                    expected = run.output
                result.failure = run.failure or (None if run.output == expected else "output differs from CPython's")
                if timed:
                    result.runs.append(run)
                elif not result.failure:
                    result.peak_bytes = int(peak.read_text()) * 1024
    return results


def run_once(command: list[str], environment: dict[str, str], timeout: float) -> Run:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, process_group=0
        )
        watchdog = threading.Timer(timeout, os.killpg, [process.pid, signal.SIGKILL])
        watchdog.start()
        try:
            process.wait()
            seconds = time.perf_counter() - start
        finally:
            watchdog.cancel()
        output.seek(0)
        errors.seek(0)
        failure = None
        if seconds >= timeout:
            failure = f"timed out after {timeout:g} s"
        elif process.returncode != 0:
            last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            failure = f"exit status {process.returncode} {last_line}".strip()
        return Run(seconds, output.read(), failure)
