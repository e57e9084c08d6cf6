"""Time passtime beside its peers. Exits 1 if a target is missed, and 2 if it cannot run."""

from __future__ import annotations

import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

from bench import suites
from bench.errors import BenchError

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def parse_options() -> argparse.Namespace:
    # An empty value is the same as none, which lets the Makefile pass every option.
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--capture", default="", help="an export (default: a generated one)")
    parser.add_argument("--small", default="", help="one a tenth of its size, to measure growth")
    parser.add_argument("--nsys", default="", help="the peer (default: PATH, then conda-forge)")
    parser.add_argument("--only", default="", help=f"one of: {', '.join(SUITES)} (default: all)")
    options = parser.parse_args()
    if options.only and options.only not in SUITES:
        parser.error(f"the benchmarks are {', '.join(SUITES)}")
    only = options.only or ("nsys" if options.capture else "")
    options.only = [only] if only else SUITES
    if options.small and not options.capture:
        parser.error("a small capture needs a large one to go with it")
    return options


def run_suite(name: str, options: argparse.Namespace) -> int:
    print(f"== {name}", flush=True)
    suite = importlib.import_module(f"bench.suites.{name}")
    try:
        with tempfile.TemporaryDirectory(prefix="passtime-bench-") as scratch:
            return 0 if suite.run(options, Path(scratch)) else 1
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2


def main() -> int:
    options = parse_options()
    return max(run_suite(name, options) for name in options.only)


if __name__ == "__main__":
    sys.exit(main())
