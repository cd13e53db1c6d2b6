"""The results as Markdown."""

from benchmarks.pages import table
from benchmarks.speed.suite import TITLES
from benchmarks.speed.timing import Result

PEER_NAMES = {
    "open_spiel": "OpenSpiel `crazy_eights`, state API",
    "open_spiel_playouts": "OpenSpiel `crazy_eights`, C++ playouts",
    "pgx": "Pgx `leduc_holdem`, 1,024 games",
    "rlcard": "RLCard `uno`",
    "pettingzoo": "PettingZoo `leduc_holdem`",
}
OUR_NAMES = {
    "vector": "`make_vec`, 1,024 games",
    "single": "`gym.make`",
    "pettingzoo": "PettingZoo API",
    "playouts": "playouts",
}
# Our game and API, the peer, and the ratio that we aim for.
COMPARISONS = (
    ("facestamp", "vector", "open_spiel", 20),
    ("facestamp", "vector", "pgx", 3),
    ("beffababbo", "vector", "pgx", 1.3),
    *((game, "single", "rlcard", 3) for game in TITLES),
    *((game, "pettingzoo", "pettingzoo", 8) for game in TITLES),
    ("facestamp", "playouts", "open_spiel_playouts", 8),
)


def short(rate: float) -> str:
    unit, suffix = (1e6, "M") if rate >= 999_500 else (1e3, "k")
    return f"{rate / unit:.3g}{suffix}"


def sections(results: Result) -> dict[str, str]:
    machine, opponents = results["machine"], f"`{results['opponents']}`"
    games = {TITLES[game]: each for game, each in results["games"].items()}
    versions = ", ".join(f"{name} {number}" for name, number in machine["versions"].items())
    return {
        "machine": f"{machine['processor']}, {machine['cores']} cores, {machine['system']}. {versions}.",
        "peers": table(
            ["Ours", "Decisions/s", "Observation", "Beside", "Decisions/s", "Observation", "Ratio", "Aim"],
            (_comparison(results, *each) for each in COMPARISONS),
        ),
        "ways": table(
            ["Peer", "Way", "Decisions/s"],
            (
                [PEER_NAMES[name], way, short(rate)]
                for name, peer in results["peers"].items()
                for way, rate in peer.get("ways", {}).items()
            ),
        ),
        "opponents": table(
            ["Game", "Opponents", "Learner's decisions/s, 1,024 games", "One game"],
            (
                [title, opponents, short(game["vector_opponents"]["rate"]), short(game["single_opponents"]["rate"])]
                for title, game in games.items()
            ),
        ),
        "scaling": table(
            ["Game", "Games", "ns a decision", "ns to fill an observation", "Ratio", "Memory, MiB", "KiB a game"],
            (
                [title, *_scaling(int(size), run)]
                for title, game in games.items()
                for size, run in game["scaling"].items()
            ),
        ),
        "threads": table(
            ["Game", "1 thread, steps/s", "2 threads", "Ratio"],
            ([title, *_threads(*(run["rate"] for run in game["threads"]))] for title, game in games.items()),
        ),
        "endurance": table(
            ["Game", "Decisions", "Peak memory after a tenth of them, MiB", "After all"],
            ([title, *_endurance(game["endurance"])] for title, game in games.items()),
        ),
        "start": table(
            ["Game", "Importing gymnasium and numba", "First step", f"Against {opponents}", "The same, cold cache"],
            ([title, *_start(game)] for title, game in games.items()),
        ),
    }


def _comparison(results: Result, game: str, api: str, peer: str, aim: float) -> list[str]:
    ours, theirs = results["games"][game][api], results["peers"][peer]
    ratio = ours["rate"] / theirs["rate"]
    return [
        *(f"{TITLES[game]}, {OUR_NAMES[api]}", short(ours["rate"]), str(ours["observation"] or "none")),
        *(PEER_NAMES[peer], short(theirs["rate"]), str(theirs["observation"] or "none")),
        *(f"**{ratio:.1f}x**", f"{aim}x, {'met' if ratio >= aim else 'missed'}"),
    ]


def _scaling(size: int, run: Result) -> list[str]:
    times = [f"{1e9 / run['rate']:.0f}", f"{1e9 / run['fill']:.0f}", f"{run['fill'] / run['rate']:.1f}x"]
    return [f"{size:,}", *times, f"{run['mebibytes']:.1f}", f"{run['mebibytes'] * 1024 / size:.1f}"]


def _threads(one: float, two: float) -> list[str]:
    return [short(one), short(two), f"{two / one:.2f}x"]


def _endurance(run: Result) -> list[str]:
    return [f"{run['steps']:,}", f"{run['mebibytes'][0]:.1f}", f"{run['mebibytes'][-1]:.1f}"]


def _start(game: Result) -> list[str]:
    warm = game["warm_seconds"]
    steps = (f"{warm[name]:.2f} s ({warm[name] / warm['imports']:.2f}x)" for name in ("alone", "opponents"))
    return [f"{warm['imports']:.2f} s", *steps, f"{game['cold_seconds']:.1f} s"]
