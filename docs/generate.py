"""Rewrites the tables that the games' pages take from the code. Run `python docs/generate.py`."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path

from ludogym.envs.setup import Setup, make_setup

GAMES = ("facestamp", "beffababbo")
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def deck(setup: Setup) -> str:
    counts = setup.options["deck"]
    by_count = groupby(sorted(counts, key=lambda name: -counts[name]), counts.get)
    rows = [(count, code(names)) for count, names in by_count]
    return f"{sum(counts.values())} cards of {len(counts)} kinds.\n\n" + table(["Copies of each", "Cards"], rows)


def actions(setup: Setup) -> str:
    """In three columns, so that the table fits on a screen."""
    cells = [(number, f"`{name}`") for number, name in enumerate(setup.actions)]
    height = -(-len(cells) // 3)
    cells_and_blanks = [*cells, ("", ""), ("", "")]
    rows = [[part for cell in cells_and_blanks[row : 3 * height : height] for part in cell] for row in range(height)]
    return f"With the default deck the space is `Discrete({len(cells)})`.\n\n" + table(["Action", "Name"] * 3, rows)


def sections(setup: Setup, secret: bool) -> str:
    layout = setup.layout
    rows = [
        (
            span(layout[name].start, layout[name].stop - 1),
            f"`{name}`",
            " x ".join(map(str, layout.shapes[name])),
            "{:.4g} to {:.4g}".format(*section.bounds),
            section.meaning,
        )
        for name, section in layout.sections.items()
        if section.secret == secret
    ]
    return table(["Entries", "Section", "Shape", "Bounds", "Meaning"], rows)


def observation(setup: Setup) -> str:
    size, version = setup.layout.size, setup.spec.observation_version
    return f"With the default deck it has {size} entries. This is version {version}.\n\n" + sections(setup, False)


def state(setup: Setup) -> str:
    return f"With the default deck it has {setup.layout.state_size} entries.\n\n" + sections(setup, True)


BLOCKS: dict[str, Callable[[Setup], str]] = {block.__name__: block for block in (deck, actions, observation, state)}


def page(game: str) -> Path:
    return Path(__file__).with_name(f"{game}.md")


def regenerated(game: str) -> str:
    setup, text = make_setup(game), page(game).read_text(encoding="utf-8")
    return BLOCK.sub(lambda match: f"{match[1]}{BLOCKS[match[2]](setup)}\n{match[3]}", text)


if __name__ == "__main__":
    for game in GAMES:
        page(game).write_text(regenerated(game), encoding="utf-8", newline="\n")
