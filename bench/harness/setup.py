"""Fetches what the benchmarks need, once, under target/."""

import shutil
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
TARGET = BENCH.parent / "target"
PYPERFORMANCE = "pyperformance==1.14.0"
# For each peer, its conda-forge package and its executable.
PEERS = {"cpython": ("python=3.11", "bin/python3.11"), "pypy": ("pypy3.9=7.3.16", "bin/pypy3")}


class SetupError(Exception):
    """The benchmarks cannot start. The message says what to do."""


def executable(name: str) -> Path:
    found = shutil.which(name)
    if found is None:
        raise SetupError(f"{name} is not an executable")
    return Path(found).absolute()


def peer(name: str, given: str | None) -> Path:
    if given is not None:
        return executable(given)
    package, program = PEERS[name]
    prefix = TARGET / "peers" / name
    if not (prefix / program).exists():
        command = ["micromamba", "create", "-qy", "-p", str(prefix), "--override-channels", "-c", "conda-forge"]
        install(package, [*command, package], f"Install micromamba, or pass --{name} PATH.")
    return prefix / program


def pyperformance_benchmarks() -> Path:
    prefix = TARGET / PYPERFORMANCE.replace("==", "-")
    if not prefix.exists():
        command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile", "--target", str(prefix)]
        install(PYPERFORMANCE, [*command, PYPERFORMANCE], "Choose other suites with --suite.")
    return prefix / "pyperformance" / "data-files" / "benchmarks"


def install(package: str, command: list[str], advice: str) -> None:
    print(f"installing {package}", file=sys.stderr)
    try:
        subprocess.run(command, check=True, stdout=sys.stderr)
    except (OSError, subprocess.CalledProcessError) as error:
        raise SetupError(f"cannot install {package}: {error}\n{advice}") from error
