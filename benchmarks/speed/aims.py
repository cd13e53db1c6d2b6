"""What the speed must be, as ratios in the same run: to release 6567681, unless a label says otherwise.

A ratio above 1 means that we do better.
"""

from collections.abc import Iterator
from statistics import median

from benchmarks.pages import table
from benchmarks.speed.races import TITLES
from benchmarks.speed.report import BESIDE_BASELINE, fastest, ratios
from benchmarks.speed.timing import Result

BASELINE = "6567681"
ALL_FIRST_USES = 2.5
FIRST_STEP = 2.0
EVENTS = {"single": 6.0, "batch": 1.6}
RATES = 0.97  # The engine's checks of a game's rules may cost 3%.
START_AND_MEMORY = 0.95
JAX_BESIDE_MAKE_VEC = 0.8
JAX_BESIDE_PGX = 2.0
PROGRAM_MOVES_A_SECOND = 5000


def measured(groups: Result, game: str) -> Iterator[tuple[str, float, float]]:
    """The label, the aim and the ratio of everything that was measured."""
    if first := groups.get("first_use"):
        ours = first[game]["ours"]
        theirs = first[game]["baseline"]
        yield "The five first uses", ALL_FIRST_USES, sum(theirs.values()) / sum(ours.values())
        yield "The first step", FIRST_STEP, theirs["make"] / ours["make"]
    if races := groups.get("events"):
        for api, aim in EVENTS.items():
            yield f"Events, {api}", aim, _beside(races[f"{game} {api}"], "with")
    if races := groups.get("baseline"):
        for label, name in BESIDE_BASELINE.items():
            yield label, RATES, _beside(races[f"{game} {name}"], "ours")
    if warm := groups.get("warm"):
        yield "A warm start", START_AND_MEMORY, median(ratios(warm[game]["baseline"], warm[game]["ours"]))
    if memory := groups.get("memory"):
        yield "Peak memory", START_AND_MEMORY, memory[game]["baseline_peak"] / memory[game]["peaks"][-1]
    if races := groups.get("jax"):
        yield "JAX, beside `make_vec`", JAX_BESIDE_MAKE_VEC, _beside(races[game], "ours", "make_vec")
        yield "JAX on Leduc, beside Pgx", JAX_BESIDE_PGX, _beside(races["leduc"], "ours", "Pgx")
    if races := groups.get("protocol"):
        rate = median(fastest(races[game]["ours"])[1])
        yield f"A program, beside {PROGRAM_MOVES_A_SECOND:,} moves a second", 1.0, rate / PROGRAM_MOVES_A_SECOND


def verdicts(results: Result) -> str:
    """A table of each aim beside its ratio in each game. It is empty if the baseline is another commit."""
    if results["baseline"] != BASELINE:
        return ""
    rows = []
    for found in zip(*(measured(results["groups"], game) for game in TITLES), strict=True):
        label, aim, _ = found[0]
        rows.append([label, f"{aim}x", *(f"{ratio:.2f}x{'' if ratio >= aim else ' MISSED'}" for *_, ratio in found)])
    return table(["Ratio", "Aim", *TITLES.values()], rows) if rows else ""


def _beside(race: Result, side: str, other: str = "baseline") -> float:
    return median(ratios(fastest(race[side])[1], fastest(race[other])[1]))
