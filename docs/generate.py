"""Rewrites the reference, and the parts of each game's page that come from the code: its rules, deck and spaces.

Run `python docs/generate.py`.
"""

import sys
import textwrap
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

from ludogym import Setup, make_setup
from ludogym.envs.authoring._rulebook import by_copies

sys.path.append(str(Path(__file__).parents[1]))
from benchmarks.pages import DOCS, rewrite, table
from docs._reference import reference

GAMES = ("facestamp", "beffababbo")
MARKS = ("<!-- generated: {} -->", "<!-- end -->")


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def span(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(
        textwrap.fill(text, 120, initial_indent="- ", subsequent_indent="  ") for text in sentences if text
    )


def rules(setup: Setup) -> str:
    """The source of `setup.rules()`, with every optional part, and with our rulings set apart."""
    rulebook = import_module(f"ludogym.envs.{setup.game}._rulebook")
    parts = []
    for topic in rulebook.topics(rulebook.Variant()):
        parts += [f"### {topic.title}", bullets(topic.rules)]
        if topic.rulings:
            parts += ["**Our rulings**", bullets(topic.rulings)]
    return "\n\n".join(filter(None, parts))


def deck(setup: Setup) -> str:
    counts = setup.options["deck"]
    rows = [(copies, code(names)) for copies, names in by_copies(counts)]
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
    size = setup.layout.size
    version = setup.spec.observation_version
    return f"With the default deck it has {size} entries. This is version {version}.\n\n" + sections(setup, False)


def state(setup: Setup) -> str:
    return f"With the default deck it has {setup.layout.state_size} entries.\n\n" + sections(setup, True)


BLOCKS: dict[str, Callable[[Setup], str]] = {
    block.__name__: block for block in (rules, deck, actions, observation, state)
}


def page(game: str) -> Path:
    return DOCS / f"{game}.md"


def regenerated(game: str) -> str:
    texts = {name: f"{block(make_setup(game))}\n" for name, block in BLOCKS.items()}
    return rewrite(page(game).read_text("utf-8"), texts, MARKS)


if __name__ == "__main__":
    for path, text in {**{page(game): regenerated(game) for game in GAMES}, DOCS / "reference.md": reference()}.items():
        path.write_text(text, "utf-8", newline="\n")
