"""The comparison with the peers as a picture."""

from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from benchmarks.speed.report import fastest, short
from benchmarks.speed.timing import Result

OURS, THEIRS = "#c8372d", "#9aa3ad"
OUR_SIDES = {"ours": "Ludogym", "reused": "Ludogym, copy=False"}
PANELS = (
    ("Leduc poker, 1,024 games", "leduc", "batch"),
    ("Leduc poker, one game", "leduc", "single"),
    ("FaceStamp, 1,024 games, beside crazy_eights, one game", "crazy_eights", "batch"),
)


def draw(results: Result, path: Path) -> None:
    """Each panel has its own linear scale, so that the bars' lengths show the ratios."""
    races = {title: results["groups"][group][name] for title, group, name in PANELS if group in results["groups"]}
    if not races:
        return
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    panels = figure.subplots(len(races), height_ratios=[len(race) for race in races.values()], squeeze=False)[:, 0]
    for axes, (title, race) in zip(panels, races.items(), strict=True):
        for side, routes in race.items():
            route, rates = fastest(routes)
            middle = median(rates)
            spread = [[middle - min(rates)], [max(rates) - middle]]
            colour = OURS if side in OUR_SIDES else THEIRS
            bar = axes.barh(OUR_SIDES.get(side, side), middle, xerr=spread, color=colour, error_kw={"linewidth": 0.8})
            label = f"{short(middle)}  ({routes[route]['observed']} numbers observed)"
            axes.bar_label(bar, [label], padding=4, fontsize=9)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.set(xticks=[], xlim=(0, 1.55 * axes.get_xlim()[1]))
        axes.invert_yaxis()
        axes.tick_params(length=0, labelsize=9)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle("Decisions a second on one core, in random play: median, lowest and highest round", fontsize=11)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
