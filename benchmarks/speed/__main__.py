"""Time Ludogym beside an earlier commit and its peers, then rewrite docs/benchmarks.md, its chart and its JSON."""

import argparse
import json
import platform
import subprocess
import tempfile
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchmarks.pages import DOCS, rewrite
from benchmarks.speed import aims, chart, report
from benchmarks.speed.processes import CORES, ROOT, Checkout, extract, git
from benchmarks.speed.suite import GROUPS, Suite, machine
from benchmarks.speed.timing import Result
from ludogym.envs._io.writing import write_atomically

PAGE = "benchmarks.md"
SAVED = "benchmarks.json"
FORMAT = 3
NEEDS = {
    "crazy_eights": ("open_spiel",),
    "leduc": ("open_spiel", "pgx", "jax", "rlcard", "pettingzoo"),
    "jax": ("pgx", "jax"),
}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.speed",
        description=__doc__,
        epilog="example:\n  python -m benchmarks.speed --only baseline threads --cache runs/speed --out runs/trial",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--only", nargs="+", choices=GROUPS, help="measure these groups, and keep the others from the saved JSON")
    add("--seconds", type=float, default=0.2, help="the length of one timed spell (default: %(default)s)")
    add("--rounds", type=int, default=9, help="how many spells each loop gets (default: %(default)s)")
    add("--steps", type=int, default=20_000_000, help="decisions in the long memory run (default: %(default)s)")
    add("--baseline", default=aims.BASELINE, metavar="REV", help="the commit to compare with (default: %(default)s)")
    add("--baseline-folder", type=Path, metavar="DIR", help="a folder that already holds that commit's `ludogym`")
    add("--cache", type=Path, metavar="DIR", help="keep the baseline and compiled code here, for the next run")
    add("--out", type=Path, default=DOCS, metavar="DIR", help="the folder to write to (default: docs)")
    add("--redraw", action="store_true", help="measure nothing: use the saved JSON")
    return parser


def measure(parser: argparse.ArgumentParser, arguments: argparse.Namespace, cache: Path) -> None:
    """Saves after each group, so that an interrupted run keeps what it measured."""
    groups = arguments.only or GROUPS
    saved = arguments.out / SAVED
    folder = arguments.baseline_folder
    if min(arguments.seconds, arguments.rounds, arguments.steps) <= 0:
        parser.error("--seconds, --rounds and --steps must be positive")
    if "threads" in groups and len(CORES) < 2:
        parser.error("the group threads needs two cores; name the others with --only")
    if folder and not (folder / "ludogym" / "__init__.py").is_file():
        parser.error(f"{folder} holds no package `ludogym`")
    try:
        versions = {name: version(name) for group in groups for name in ("numba", "gymnasium", *NEEDS.get(group, ()))}
        baseline = arguments.baseline
        if not folder:
            baseline = git("rev-parse", "--short=7", "--verify", f"{baseline}^{{commit}}").decode().strip()
    except PackageNotFoundError as error:
        parser.error(f"{error.name} not found; install the peers with: pip install -e '.[bench]'")
    except subprocess.CalledProcessError:
        parser.error(f"this repository has no commit {arguments.baseline!r}")

    heading = {"version": FORMAT, "machine": machine(), "baseline": baseline}
    results: Result = heading | {"versions": {}, "groups": {}}
    if arguments.only and saved.exists():
        results = json.loads(saved.read_text())
        if differing := [key for key in heading if results.get(key) != heading[key]]:
            parser.error(f"{saved} has another {differing[0]}; measure every group, or give another --out")
    results["versions"] |= {"Python": platform.python_version(), **versions}

    for each in (cache, arguments.out):
        each.mkdir(parents=True, exist_ok=True)
    checkouts = Checkout(ROOT, cache), Checkout(folder.resolve() if folder else extract(baseline, cache), cache)
    suite = Suite(*checkouts, arguments.seconds, arguments.rounds, arguments.steps)
    for group in groups:
        results["groups"][group] = suite.measure(group)
        write_atomically(saved, f"{json.dumps(results, indent=1)}\n".encode())


def main(argv: list[str] | None = None) -> None:
    parser = make_parser()
    arguments = parser.parse_args(argv)
    saved = arguments.out / SAVED
    if not arguments.redraw:
        with tempfile.TemporaryDirectory() as temporary:
            measure(parser, arguments, (arguments.cache or Path(temporary)).resolve())
    elif not saved.exists():
        parser.error(f"there is no {saved} to redraw")
    results = json.loads(saved.read_text())
    sections = report.sections(results)
    print(*sections.values(), aims.verdicts(results), sep="\n\n")
    write_atomically(arguments.out / PAGE, rewrite((DOCS / PAGE).read_text("utf-8"), sections).encode())
    chart.draw(results, arguments.out / "images" / "speed.png")


if __name__ == "__main__":
    main()
