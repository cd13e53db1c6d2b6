"""The fields that every game's state begins with, and the small rules that all games share."""

from enum import IntEnum

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ludogym.envs.authoring.compiler import rule
from ludogym.envs.authoring.record import Array, Record, field

MAX_SEATS = 4
MAX_ACTIONS = 128
WORD = 64
NOBODY = -1
NO_CARD = -1
NO_EVENT = 0
UNKNOWN = -1  # In an event: what the seat may not know.
GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


class Status(IntEnum):
    """Where a game stands.

    Attributes:
        PROCEEDING: It moves by itself: dealing, drawing, turning a card.
        ASKING: It waits for `state.player` to decide.
        OVER: It has ended.
    """

    PROCEEDING = 0
    ASKING = 1
    OVER = 2


class Table(Record):
    """The fields that every game's state begins with. Subclass it, and change these through `ask`, `roll` and the like.

    Attributes:
        rng: The generator behind `roll`.
        seed: The game's seed.
        legal: One bit for each action that `allow` has made legal.
        decisions: How many decisions each seat has made.
        status: A `Status`.
        player: The seat that is asked, or was last.
        winners: One bit for each side that shares the win.
        forfeited: Whether an illegal action ended the game.
        num_players: The number of seats.
        num_sides: The number of those who can win.
        side: Each seat's side.
        event: The type of the last event told. Each game gives it and the next four their meaning.
        event_who: The side that it is about.
        event_card: Its kind of card.
        event_where: Its place.
        event_detail: Anything more.
    """

    rng: int = field(np.uint64)
    seed: int = field(np.uint64)
    legal: Array = field(np.int64, MAX_ACTIONS // WORD, saved=False)
    decisions: Array = field(np.uint32, MAX_SEATS)
    status: int = field(np.int8, low=Status.ASKING, high=Status.OVER)
    player: int = field(np.int8, high=MAX_SEATS - 1)
    winners: int = field(np.int8, high=2**MAX_SEATS - 1)
    forfeited: int = field(np.int8, high=1)
    num_players: int = field(np.int8, saved=False)
    num_sides: int = field(np.int8, saved=False)
    side: Array = field(np.int8, MAX_SEATS, saved=False)
    event: int = field(np.int8, saved=False)
    event_who: int = field(np.int8, saved=False)
    event_card: int = field(np.int8, saved=False)
    event_where: int = field(np.int8, saved=False)
    event_detail: int = field(np.int8, saved=False)


class Kit(Record):
    """What never changes in play: the deck's kinds and the observation's layout. A batch shares one.

    Subclass it with a field `layout = field(Sections.dtype())`. `Setup` fills in that field and these.

    Attributes:
        num_kinds: The number of kinds of card.
        pass_action: The last action, which is "pass" in a game that has one.
    """

    num_kinds: int = field(np.int64)
    pass_action: int = field(np.int64)


@rule
def scramble(number: int) -> int:
    """Hash a number to 64 well-mixed bits, with SplitMix64's output function."""
    bits = np.uint64(number)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))  # type: ignore[return-value]


@rule
def derive(seed: int, purpose: int) -> int:
    """Derive from one seed an independent seed for each purpose."""
    return scramble(scramble(seed) + np.uint64(purpose + 1) * GOLDEN_GAMMA)  # type: ignore[arg-type]


@rule
def pick_below(bits: int, limit: int) -> int:
    """A number from 0 to limit - 1, from 64 random bits."""
    return (np.int64(bits >> np.uint64(32)) * limit) >> 32  # type: ignore[return-value]


@rule
def uniform(seed: int, purpose: int) -> float:
    """A random number strictly between 0 and 1, which the seed and the purpose determine."""
    return (pick_below(derive(seed, purpose), 1 << 30) + 0.5) / (1 << 30)


@rule
def roll(state: Table, limit: int) -> int:
    """Draw the game's own next random number. Rules take all their chance from this.

    Args:
        state: The game.
        limit: How many outcomes there are.

    Returns:
        A whole number from 0 to `limit - 1`.
    """
    state.rng += GOLDEN_GAMMA  # type: ignore[assignment]
    return pick_below(scramble(state.rng), limit)


@rule
def ask(state: Table, seat: int) -> None:
    """Stop proceeding, and wait for a decision.

    Args:
        state: The game.
        seat: Who is to act.
    """
    state.player = seat
    state.status = Status.ASKING


@rule
def is_asked(state: Table, seat: int) -> bool:
    """Whether the game waits for a seat.

    Args:
        state: The game.
        seat: Any seat.

    Returns:
        True if that seat is to act now.
    """
    return state.status == Status.ASKING and state.player == seat


@rule
def allow(state: Table, action: int, condition: bool) -> None:
    """Make the action legal if the condition holds. This is faster than an `if`, since it takes no branch.

    Args:
        state: The game.
        action: An action's number.
        condition: Whether it is legal.
    """
    bit = min(np.uint64(action), np.uint64(MAX_ACTIONS - 1))  # The engine then reports an action that is out of range.
    state.legal[bit // np.uint64(WORD)] |= np.int64(condition) << np.int64(bit % np.uint64(WORD))


@rule
def is_allowed(state: Table, action: int) -> bool:
    """Whether the action is legal. Any whole number may be asked about."""
    return 0 <= action < MAX_ACTIONS and (state.legal[action // WORD] >> (action % WORD)) & 1 == 1


@rule
def finish(state: Table, winners: int) -> None:
    """End the game.

    Args:
        state: The game.
        winners: One bit for each side that shares the win, such as `1 << side`.
    """
    state.winners = winners
    state.status = Status.OVER


@rule
def share(state: Table, side: int) -> float:
    """A side's share of the win.

    Args:
        state: The game.
        side: The side's number.

    Returns:
        1 divided by the number of winners if it is among them; else 0, as before the end.
    """
    return 1.0 / count_bits(np.int64(state.winners)) if (state.winners >> side) & 1 else 0.0  # type: ignore[arg-type]


@rule
def leaders(scores: Array, count: int) -> int:
    """Find who is ahead.

    Args:
        scores: A score for each side.
        count: How many sides there are.

    Returns:
        One bit for each side with the highest score, as `finish` takes them.
    """
    best = scores[0]
    bits = 0
    for side in range(count):
        if scores[side] > best:
            best = scores[side]
            bits = 0
        if scores[side] == best:
            bits |= 1 << side
    return bits


@rule
def tell(state: Table, event: int, who: int, card: int, where: int, detail: int) -> None:
    """Announce an event, at most one in each call of `proceed` or `act`. All its numbers are from -128 to 127.

    Tell the whole truth here: the game's `witness` and `narrate` decide what each seat learns of it.

    Args:
        state: The game.
        event: Its type, from 1.
        who: The side that it is about, or -1.
        card: Its kind of card, or -1.
        where: Its place, in the game's own terms.
        detail: Anything more.
    """
    state.event = event
    state.event_who = who
    state.event_card = card
    state.event_where = where
    state.event_detail = detail


@rule
def count_bits(bits: int) -> int:
    """The number of bits that are set."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@rule
def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is set."""
    return trailing_zeros(bits)


@rule
def fill(array: Array, value: int) -> None:
    """Set every entry of a flat array, without the checks and copies of a slice assignment.

    Args:
        array: An array with one axis.
        value: What every entry becomes.
    """
    for index in range(len(array)):
        array[index] = value
