"""What a game tells people, beyond its table: its rules, its questions and the choices at the start."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ludogym.envs.authoring.contract import GameSpec
from ludogym.envs.pictures.scene import Shape
from ludogym.envs.setup import Setup

BRISK = 0.3  # An event that is given fewer beats than this is too small for the log.


@dataclass(frozen=True)
class Rule:
    heading: str
    text: str
    art: Shape  # Within 50 of the origin.


@dataclass(frozen=True)
class Choice:
    """A game option that a person may set before the deal."""

    option: str
    label: str
    values: Mapping[str, Any]  # By their names on the screen.


@dataclass(frozen=True)
class Guide:
    """A picture's module may hold one as `GUIDE`."""

    title: str
    tagline: str = ""
    cover: Shape | None = None  # Within 150 of the origin across, and 60 up and down.
    rules: Sequence[Rule] = ()
    choices: Sequence[Choice] = ()
    portraits: Sequence[Shape] = ()  # One for each place at the table, within 50 of the origin.
    characters: Sequence[str] = ()  # If given, the game takes `characters`, and a place left out goes to a dummy.
    prompt: Callable[[Setup, Any], str] = lambda setup, state: "Choose a move."  # To the seat that is asked.
    beats: Callable[[Any], float] = lambda state: 1  # How long the state's event deserves to stay in view.
    # The rest may read only what every seat can see.
    score: Callable[[Any], Sequence[int]] | None = None  # One number a side.
    unit: str = ""  # What the score counts, in the plural.
    progress: Callable[[Any], str] = lambda state: ""  # How far the game has come.
    ending: Callable[[Setup, Any], str] = lambda setup, state: ""  # Why a finished game ended.


def guide_for(spec: GameSpec) -> Guide:
    module = import_module(spec.picture.partition(":")[0]) if spec.picture else None
    return getattr(module, "GUIDE", Guide(spec.name))
