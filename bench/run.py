"""Time Brevi's tiers beside CPython and PyPy. Ratios are speed-ups over CPython."""

import argparse
import json
import sys

from harness import report, setup
from harness.measure import BASELINE, TIERS, Method, Runner, measure
from harness.suites import SUITES

RUNNERS = [BASELINE, "pypy", *TIERS]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="time only the programs whose name contains one of these")
    add("--suite", action="append", choices=SUITES, help="may be repeated (default: all)")
    add("--runner", action="append", choices=RUNNERS, help="may be repeated (default: all); CPython always runs")
    add("--repeats", type=positive, metavar="N", help="timed runs of each program (default: 3, or 100 for start-up)")
    add("--cache", choices=["warm", "cold"], default="warm", help="the state of Brevi's cache (default: warm)")
    add("--timeout", type=positive, default=300, metavar="SECONDS", help="the limit on one run (default: 300)")
    add("--brevi", metavar="PATH", help="the binary to time (default: target/release/brevi)")
    add("--cpython", metavar="PATH", help="the baseline (default: installed under target/peers)")
    add("--pypy", metavar="PATH", help="the other peer (default: installed under target/peers)")
    add("--json", action="store_true", help="print JSON instead of tables")
    return parser.parse_intermixed_args()


def find_runner(name: str, options: argparse.Namespace) -> Runner:
    if name not in TIERS:
        return Runner(name, setup.peer(name, getattr(options, name)))
    built = setup.TARGET / "release" / "brevi"
    if options.brevi is None and not built.exists():
        raise setup.SetupError(f"{built} is missing. Run `cargo build --release`, or pass --brevi PATH.")
    return Runner(name, setup.executable(options.brevi or str(built)))


def main() -> int:
    options = parse_options()

    def wanted(program: str) -> bool:
        return not options.names or any(name in program for name in options.names)

    suites = {name: chosen for name in options.suite or SUITES if (chosen := list(SUITES[name](wanted)))}
    if not suites:
        raise setup.SetupError(f"no program matches {' or '.join(options.names)}")
    names = [name for name in RUNNERS if name == BASELINE or name in (options.runner or RUNNERS)]
    runners = [find_runner(name, options) for name in names]
    method = Method(runners, options.repeats, options.cache == "cold", options.timeout)

    summaries, failures = {}, []
    for suite, programs in suites.items():
        results: report.Results = {}
        for program in programs:
            print(f"timing {program.name}", file=sys.stderr)
            results[program.name] = measure(program, method)
        summaries[suite] = report.as_json(results, names)
        failures += report.failures(results)
        if not options.json:
            print(report.as_table(suite, results, names), end="\n\n", flush=True)
    if options.json:
        print(json.dumps({"cache": options.cache, "suites": summaries}, indent=2))
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except setup.SetupError as error:
        sys.exit(f"error: {error}")
