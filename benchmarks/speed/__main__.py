"""Run Ludogym beside its peers, then rewrite docs/benchmarks.md, its chart and its JSON. Needs the `bench` extra."""

import argparse
import json
import tempfile
from importlib.util import find_spec
from pathlib import Path

from benchmarks.pages import rewrite
from benchmarks.speed import chart, report
from benchmarks.speed.suite import ROOT, Suite

PAGE = ROOT / "docs" / "benchmarks.md"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.6, help="how long each of our rates is timed")
    parser.add_argument("--steps", type=int, default=100_000_000, help="for the memory run of each game")
    parser.add_argument("--opponents", default="learned-v1", help="the virtual players to time")
    parser.add_argument("--out", type=Path, default=PAGE.parent, help="the folder to write to (default: docs)")
    parser.add_argument("--redraw", action="store_true", help="measure nothing: use the folder's benchmarks.json")
    arguments = parser.parse_args()

    saved = arguments.out / "benchmarks.json"
    if not arguments.redraw:
        if missing := [name for name in ("pyspiel", "pgx", "rlcard", "pygame") if not find_spec(name)]:
            parser.error(f"{', '.join(missing)} not found; install the peers with: pip install -e '.[bench]'")
        arguments.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as cache:
            measured = Suite(cache, arguments.seconds, arguments.steps, arguments.opponents).run()
        saved.write_text(json.dumps(measured, indent=1) + "\n")
    results = json.loads(saved.read_text())
    sections = report.sections(results)
    print(*sections.values(), sep="\n\n")
    (arguments.out / PAGE.name).write_text(rewrite(PAGE.read_text(), sections))
    chart.draw(results, arguments.out / "images" / "speed.png")


if __name__ == "__main__":
    main()
