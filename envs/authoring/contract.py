"""What a game must provide."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ludogym.envs.authoring.compiler import Bindings, stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError

_Setup = Any  # A `ludogym.Setup`. It is built on this module, which therefore cannot import it.


def require(condition: Any, fault: str) -> None:
    """Refuse a position, in a game's `check`.

    Args:
        condition: What must hold.
        fault: What is wrong if it does not, for the message of the `LudogymError`.
    """
    if not condition:
        raise LudogymError(f"impossible position: {fault}")


@stub
def proceed(state: Any, kit: Any) -> None:
    """Make one move that needs no decision and `tell` of it, or `ask` a seat, or `finish`."""


@stub
def legal(state: Any, kit: Any) -> None:
    """`allow` each action open to the seat that is asked."""


@stub
def act(state: Any, kit: Any, action: int) -> None:
    """Carry out a legal action and `tell` of it. The game then proceeds until it asks again."""


@stub
def observe(state: Any, kit: Any, seat: int, out: Array) -> None:
    """Write what the seat may know into `out`, which holds zeros."""


@stub
def reveal(state: Any, kit: Any, seat: int, out: Array) -> None:
    """Write the layout's secret sections into `out`, from the seat's point of view."""


@stub
def redeal(state: Any, kit: Any) -> None:
    """Deal afresh all that `state.player` cannot know. No byte of the result may depend on what it was."""


@dataclass(frozen=True)
class Likeness:
    """Things that the rules treat alike, or nearly: FaceStamp's colours, say. Networks share weights between them.

    Each array has a column for each such family. A row says which member of it an entry is about, or -1 for none.
    """

    observation: Array  # A row for each entry of the observation.
    traits: Array  # A row for each column of `Setup.traits`.
    actions: Array  # A row for each action.


@dataclass(frozen=True, eq=False)
class GameSpec:
    """A game: six compiled rules, and the Python around them. A viewer of None is the referee, who sees all."""

    name: str
    proceed: Callable[[Any, Any], None]
    legal: Callable[[Any, Any], None]
    act: Callable[[Any, Any, int], None]
    observe: Callable[[Any, Any, int, Array], None]
    reveal: Callable[[Any, Any, int, Array], None]
    redeal: Callable[[Any, Any], None]
    configure: Callable[..., _Setup]  # Takes the options as keywords, and checks them.
    default_deck: Mapping[str, int]
    card_name: Callable[[str], str]  # The one spelling of a card that a user typed.
    check: Callable[[_Setup, Any], None]  # Raises LudogymError unless a loaded state is safe to play on.
    describe: Callable[[_Setup, Any, int], str]  # An action of the seat that is asked, in words.
    narrate: Callable[[_Setup, Any, int | None], str]  # The state's event, as a viewer may hear it.
    text: Callable[[_Setup, Any, int | None], str]  # The table, as a viewer may see it.
    tables: tuple[Mapping[str, Any], ...]  # The options that one trained policy should cover.
    capped: Callable[[Array], Array] | None = None  # Which of these finished states a cap cut short.
    likeness: Callable[[_Setup], Likeness] | None = None  # A hint that makes networks learn faster.
    picture: str | None = None  # "module:function", imported when something is first drawn.
    observation_version: int = 1
    arrange: str | None = None  # "module:function" that builds a position from named cards.
    decode: str | None = None  # "module:function" that reads an observation back as cards and counts.

    @property
    def bindings(self) -> Bindings:
        return {
            proceed: self.proceed,
            legal: self.legal,
            act: self.act,
            observe: self.observe,
            reveal: self.reveal,
            redeal: self.redeal,
        }
