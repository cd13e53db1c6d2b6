"""What a game must provide."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ludogym.envs.authoring.compiler import Bindings, rule, stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NO_EVENT, share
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


@rule
def payoff(state: Any, seat: int) -> float:
    """The seat's reward in a finished game. Unless the game has its own, 1 for a win alone and 0 for an even share."""
    return (state.num_sides * share(state, state.side[seat]) - 1.0) / (state.num_sides - 1)


@rule
def witness(state: Any, kit: Any, seat: int) -> tuple[int, int, int, int, int]:
    """The event just told, as the seat may know it: type, who, card, where and detail.

    Unless the game has its own, every event is hidden.
    """
    return NO_EVENT, 0, 0, 0, 0


@dataclass(frozen=True)
class Likeness:
    """Things that the rules treat alike, or nearly: FaceStamp's colours, say. Networks share weights between them.

    Each array has a column for each such family. A row says which member of it an entry is about, or -1 for none.

    Attributes:
        observation: A row for each entry of the observation.
        traits: A row for each column of `Setup.traits`.
        actions: A row for each action.
    """

    observation: Array
    traits: Array
    actions: Array


@dataclass(frozen=True, eq=False)
class GameSpec:
    """A game: six compiled rules, and the Python around them.

    The compiled rules are functions under `rule`. A viewer is a seat, or None for the referee, who sees every card.

    Attributes:
        name: The name that the game is registered under.
        proceed: The rule `(state, kit)`. Makes one move that needs no decision and may `tell` one event, or calls
            `ask` or `finish`.
        legal: The rule `(state, kit)`. Calls `allow` for each action open to the seat that is asked.
        act: The rule `(state, kit, action)`. Carries out a legal action, and may `tell` one event.
        observe: The rule `(state, kit, seat, out)`. Writes what the seat may know into `out`, which holds zeros.
        reveal: The rule `(state, kit, seat, out)`. Writes the layout's secret sections, for critics.
        redeal: The rule `(state, kit)`. Deals afresh all that `state.player` cannot know. No byte of the result may
            depend on the hidden cards.
        configure: Takes the game's options as keywords, checks them and returns a `Setup`.
        default_deck: The copies of each card, by name.
        card_name: Turns a card's name as a user typed it into its one spelling, or raises `LudogymError`.
        check: `(setup, state)`. Raises through `require` unless a loaded state is safe to play on.
        describe: `(setup, state, action)`. An action of the seat that is asked, in words.
        narrate: `(setup, state, viewer)`. The state's event, as the viewer may hear it.
        text: `(setup, state, viewer)`. The table, as the viewer may see it.
        tables: The sets of options that one trained policy should cover.
        capped: Takes finished states, and says which of them a cap on the game's length cut short.
        likeness: `(setup)`. A `Likeness`, which makes networks learn faster.
        picture: The "module:function" that draws a position.
        observation_version: Goes up when an observation changes its meaning, so that older policy files are refused.
        arrange: The "module:function" `(setup, state, position, rng)` that lays out a user's `position` dict in
            `state`, a copy of the blank. `rng` is a seeded `random.Random`. The game proceeds from there.
        decode: The "module:function" `(setup, observation, seat)` that reads an observation back as a dict of cards
            and counts. `seat` is None if the caller does not say whose it is.
        payoff: The rule `(state, seat)`. The seat's reward in a finished game, if that is not to follow from its share
            of the win. It is also called after a forfeit, when all the other sides are in `state.winners`.
        witness: The rule `(state, kit, seat)`. Returns the event just told as the seat may know it: its type, who,
            card, where and detail, with sides counted from the seat's own and -1 for what is hidden. Type 0 hides the
            whole event. A game without this rule refuses events and bots with memory.
        events: The names of the event types, from type 1 on.
        rules: `(setup)`. The whole rules in plain words, true for that setup's options and deck, for `Setup.rules`
            and for language models. Where nothing in them varies, give the text itself.
    """

    name: str
    proceed: Callable[[Any, Any], None]
    legal: Callable[[Any, Any], None]
    act: Callable[[Any, Any, int], None]
    observe: Callable[[Any, Any, int, Array], None]
    reveal: Callable[[Any, Any, int, Array], None]
    redeal: Callable[[Any, Any], None]
    configure: Callable[..., _Setup]
    default_deck: Mapping[str, int]
    card_name: Callable[[str], str]
    check: Callable[[_Setup, Any], None]
    describe: Callable[[_Setup, Any, int], str]
    narrate: Callable[[_Setup, Any, int | None], str]
    text: Callable[[_Setup, Any, int | None], str]
    tables: tuple[Mapping[str, Any], ...]
    capped: Callable[[Array], Array] | None = None
    likeness: Callable[[_Setup], Likeness] | None = None
    picture: str | None = None
    observation_version: int = 1
    arrange: str | None = None
    decode: str | None = None
    _: KW_ONLY
    payoff: Callable[[Any, int], float] | None = None
    witness: Callable[[Any, Any, int], tuple[int, int, int, int, int]] | None = None
    events: Sequence[str] = ()
    rules: Callable[[_Setup], str] | str | None = None

    def __post_init__(self) -> None:
        if self.witness and not self.events:
            raise LudogymError(f"{self.name} has a witness rule, so it must name its event types in events")

    @property
    def bindings(self) -> Bindings:
        """The game's compiled rules, by the stubs that stand for them in the engine."""
        rules: dict[Any, Any] = {
            proceed: self.proceed,
            legal: self.legal,
            act: self.act,
            observe: self.observe,
            reveal: self.reveal,
            redeal: self.redeal,
            payoff: self.payoff,
            witness: self.witness,
        }
        return {placeholder: own for placeholder, own in rules.items() if own}
