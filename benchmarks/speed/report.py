"""The results as Markdown. A group that was not measured has no rows."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from benchmarks.pages import table
from benchmarks.speed.first_use import STAGES
from benchmarks.speed.races import EVENTS, LARGE_BATCH, OPPONENTS, SIDES, TITLES
from benchmarks.speed.timing import Result

Rows = Iterator[list[str]]

# Each race beside the baseline, by its label.
BESIDE_BASELINE = {
    "`gym.make`, `learned-v1` (default)": "single learned-v1",
    "`gym.make`, `random`": "single random",
    "1,024 games, `learned-v1`": "batch learned-v1",
    "1,024 games, `random`": "batch random",
    "1,024 games, `None`": "batch None",
    "The same, `copy=False`": "reused",
    "Random playouts, `play_out`": "playouts",
    "A match, `learned` against `expert`": "match",
    "Moves of `master:200`": "master",
    "Moves of `search:200`": "search",
}
WITH_EVENTS = {"single": "`gym.make`, `learned-v1`", "batch": "1,024 games, `None`"}
# The label, the group, the race, our side and the peer's.
BESIDE_PEERS = (
    ("1,024 Leducs", "leduc", "batch", "ours", "Pgx"),
    ("1,024 Leducs", "leduc", "batch", "reused", "Pgx"),
    ("1,024 Leducs", "jax", "leduc", "ours", "Pgx"),
    *(("One Leduc", "leduc", "single", "ours", peer) for peer in ("OpenSpiel", "RLCard", "PettingZoo")),
    ("1,024 FaceStamps", "crazy_eights", "batch", "ours", "OpenSpiel"),
    ("FaceStamp playouts", "crazy_eights", "playouts", "ours", "OpenSpiel"),
)


def short(rate: float) -> str:
    unit, suffix = (1e6, "M") if rate >= 999_500 else (1e3, "k") if rate >= 999.5 else (1, "")
    return f"{rate / unit:.3g}{suffix}"


def fastest(side: Result) -> tuple[str, list[float]]:
    """The route with the highest median, and its rate in each round."""
    return max(((name, route["rates"]) for name, route in side.items()), key=lambda route: median(route[1]))


def ratios(first: Sequence[float], second: Sequence[float]) -> list[float]:
    return [one / other for one, other in zip(first, second, strict=True)]


def ratio(first: Sequence[float], second: Sequence[float]) -> str:
    """Taken round by round: the median, the lowest and the highest."""
    rounds = ratios(first, second)
    middle = median(rounds)
    digits = 2 if middle < 2 else 1 if middle < 100 else 0
    return f"**{middle:.{digits}f}x** ({min(rounds):.{digits}f}-{max(rounds):.{digits}f})"


def sections(results: Result) -> dict[str, str]:
    groups = results["groups"]
    games = list(TITLES.values())
    versions = "".join(f", {name} {number}" for name, number in results["versions"].items())
    return {
        "machine": f"{results['machine']}{versions}. The baseline is commit `{results['baseline']}`.",
        "baseline": _grid(["Route and opponents", *games], _baseline(groups)),
        "peers": _grid(["Ours", "Peer", "Ratio"], _peers(groups)),
        "costs": _grid(["Setting", *games], _costs(groups)),
        "first_use": _grid(["First use", *games], _first_use(groups)),
        "resources": _grid(["Measure", *games], _resources(groups)),
    }


def _grid(header: list[str], rows: Iterable[list[str]]) -> str:
    return table(header, found) if (found := list(rows)) else "Not measured."


def _cell(race: Result, side: str, beside: str) -> str:
    rates = fastest(race[side])[1]
    return f"{short(median(rates))}, {ratio(rates, fastest(race[beside])[1])}"


def _baseline(groups: Result) -> Rows:
    if races := groups.get("baseline"):
        for label, name in BESIDE_BASELINE.items():
            yield [label, *(_cell(races[f"{game} {name}"], "ours", "baseline") for game in TITLES)]
    if races := groups.get("events"):
        for api, label in WITH_EVENTS.items():
            cells = (_cell(races[f"{game} {api}"], "with", "baseline") for game in TITLES)
            yield [f"{label}, `events={EVENTS}`", *cells]


def _peers(groups: Result) -> Rows:
    for label, group, name, side, peer in BESIDE_PEERS:
        if group in groups:
            (our_route, ours), (their_route, theirs) = (fastest(groups[group][name][each]) for each in (side, peer))
            yield [
                f"{label}, `{our_route}`: {short(median(ours))}",
                f"{peer}, `{their_route}`: {short(median(theirs))}",
                ratio(ours, theirs),
            ]


def _costs(groups: Result) -> Rows:
    if races := groups.get("threads"):
        for opponents in OPPONENTS:
            cells = (_cell(races[f"{game} {opponents}"], "two", "one") for game in TITLES)
            yield [f"Two threads, {LARGE_BATCH:,} games, `{opponents}`", *cells]
    if races := groups.get("events"):
        for api, label in WITH_EVENTS.items():
            sides = [[fastest(races[f"{game} {api}"][side])[1] for side in ("with", "without")] for game in TITLES]
            cells = (ratio(*rates) for rates in sides)
            yield [f"`events={EVENTS}`, {label}", *cells]
    if races := groups.get("jax"):
        yield ["`to_jax`, 1,024 games", *(_cell(races[game], "ours", "make_vec") for game in TITLES)]
    if races := groups.get("protocol"):
        yield ["A trivial `exec:` program", *(short(median(fastest(races[game]["ours"])[1])) for game in TITLES)]


def _first_use(groups: Result) -> Rows:
    def cell(run: Result, *stages: str) -> str:
        ours, theirs = (sum(run[side][stage] for stage in stages) for side in SIDES)
        return f"{ours:.1f} s (baseline {theirs:.1f} s)"

    if first := groups.get("first_use"):
        for stage, label in STAGES.items():
            yield [label, *(cell(first[game], stage) for game in TITLES)]
        yield ["All five", *(cell(first[game], *STAGES) for game in TITLES)]


def _resources(groups: Result) -> Rows:
    if warm := groups.get("warm"):
        runs = [warm[game] for game in TITLES]
        cells = (f"{median(run['ours']):.2f} s, {ratio(run['ours'], run['baseline'])}" for run in runs)
        yield ["Warm start, over the baseline's", *cells]
    if memory := groups.get("memory"):
        runs = [memory[game] for game in TITLES]
        sizes = "/".join(f"{int(size):,}" for size in runs[0]["growth"])
        cells = ("/".join(f"{1024 * added / int(size):.1f}" for size, added in run["growth"].items()) for run in runs)
        yield [f"KiB a game, among {sizes}", *cells]
        steps = runs[0]["steps"]
        cells = (f"{run['peaks'][0]:.1f}/{run['peaks'][-1]:.1f}" for run in runs)
        yield [f"Peak MiB after {short(steps / len(runs[0]['peaks']))}/{short(steps)} decisions", *cells]
        yield ["The baseline's peak MiB", *(f"{run['baseline_peak']:.1f}" for run in runs)]
