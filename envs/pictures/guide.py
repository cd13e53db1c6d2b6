"""A game's guide: all that the browser and the terminal tell people besides the picture of the table.

That is its short rules, the wording of its questions, the pace of its events and the choices on the start page.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ludogym.envs.authoring.contract import GameSpec
from ludogym.envs.pictures.scene import Shape
from ludogym.envs.setup import Setup

BRISK = 0.3  # An event that is given fewer beats than this is left out of the log and of GIFs.


@dataclass(frozen=True)
class Rule:
    """One paragraph of the short rules, with a drawing that lies within 50 units of the origin."""

    heading: str
    text: str
    art: Shape


@dataclass(frozen=True)
class Choice:
    """A game option that a person may set before the deal. `values` holds its values by their names on the screen."""

    option: str
    label: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Guide:
    """What people are told about a game. The module that holds the game's `draw` may define one, named `GUIDE`.

    Attributes:
        title: The game's name on the screen.
        tagline: One sentence for the start page.
        cover: A drawing for the start page, within 150 units of the origin across and 60 up and down.
        rules: The rules in short.
        choices: The options that the start page offers.
        portraits: A drawing for each place at the table, within 50 units of the origin.
        characters: The sides' fixed names. If given, the game takes the option `characters`, and a place that nobody
            takes goes to a dummy.
        prompt: `prompt(setup, state)` words the question for the seat that is asked.
        beats: `beats(state)` says how long the latest event stays in view. The chosen speed sets a beat's length.
        score: `score(state)` gives a number for each side. It may read only what every seat can see, and so may
            `progress` and `ending`.
        unit: What the score counts, in the plural.
        progress: `progress(state)` says how far the game has come.
        ending: `ending(setup, state)` says why a finished game ended.
        decoy_hand: For a game that asks a seat only if it holds certain cards, and whose last action declines.
            `decoy_hand(setup, state, seat)` edits a scratch copy of the state so that the seat holds every card that
            the others cannot rule out. A shared screen then stops wherever that hand would be asked.
    """

    title: str
    tagline: str = ""
    cover: Shape | None = None
    rules: Sequence[Rule] = ()
    choices: Sequence[Choice] = ()
    portraits: Sequence[Shape] = ()
    characters: Sequence[str] = ()
    prompt: Callable[[Setup, Any], str] = lambda setup, state: "Choose a move."
    beats: Callable[[Any], float] = lambda state: 1
    score: Callable[[Any], Sequence[int]] | None = None
    unit: str = ""
    progress: Callable[[Any], str] = lambda state: ""
    ending: Callable[[Setup, Any], str] = lambda setup, state: ""
    decoy_hand: Callable[[Setup, Any, int], None] | None = None


def guide_for(spec: GameSpec) -> Guide:
    """The game's own guide, or a plain one if it has none."""
    module = import_module(spec.picture.partition(":")[0]) if spec.picture else None
    return getattr(module, "GUIDE", Guide(spec.name))
