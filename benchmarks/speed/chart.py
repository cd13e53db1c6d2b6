"""The comparison as a picture."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.speed.report import PEER_NAMES, short
from benchmarks.speed.suite import TITLES
from benchmarks.speed.timing import Result

OURS, THEIRS = "#c8372d", "#9aa3ad"
PANELS = (
    ("A batch of 1,024 games (OpenSpiel: one at a time)", "vector", ("pgx", "open_spiel")),
    ("One game, gym.make", "single", ("rlcard",)),
    ("One game, PettingZoo API", "pettingzoo", ("pettingzoo",)),
    ("Playouts, no observation", "playouts", ("open_spiel_playouts",)),
)


def draw(results: Result, path: Path) -> None:
    """Each panel has its own linear scale, so that the bars' lengths show the ratios."""
    figure = Figure(figsize=(8, 5.6), layout="constrained")
    panels = figure.subplots(len(PANELS), height_ratios=[len(TITLES) + len(peers) for _, _, peers in PANELS])
    for axes, (title, api, peers) in zip(panels, PANELS, strict=True):
        runs = {TITLES[game]: each[api] for game, each in results["games"].items()}
        runs |= {PEER_NAMES[peer].replace("`", "").split(",")[0]: results["peers"][peer] for peer in peers}
        bars = axes.barh(
            list(runs), [run["rate"] for run in runs.values()], color=[OURS] * len(TITLES) + [THEIRS] * len(peers)
        )
        sizes = [f"  ({run['observation']} numbers observed)" if run["observation"] else "" for run in runs.values()]
        labels = [short(run["rate"]) + size for run, size in zip(runs.values(), sizes, strict=True)]
        axes.bar_label(bars, labels, padding=4, fontsize=9)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.set(xticks=[], xlim=(0, 1.6 * max(run["rate"] for run in runs.values())))
        axes.invert_yaxis()
        axes.tick_params(length=0, labelsize=9)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle("Decisions a second on one core, in random play. The games differ.", fontsize=11)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
