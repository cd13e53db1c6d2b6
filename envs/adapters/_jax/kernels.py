"""The compiled side of the JAX environment: deal, step, observe and resample, over sealed games.

JAX carries each game as a row of words: the state record, a word for the caller's seat, and a checksum. JAX code can
put anything in that row, and the rules check no index. So every kernel verifies the checksum before the rules see a
row, and treats a row that fails as a finished game. The checksum is NH, the hash inside UMAC, with a key that follows
from the setup. It catches accidents, such as zeros or another deck's game; it is no defence against forgery.

Each kernel takes the environment's settings (see `settings_dtype`) and a `Buffers`. It returns the number of
games, since a kernel that is called by its address must return an integer.
"""

from typing import Any

import numpy as np

from ludogym.envs._engine.engine import deal, forfeit, look, next_seed, resample, reseed, reward, step
from ludogym.envs._engine.faults import count_step
from ludogym.envs._engine.native import call, clear
from ludogym.envs._engine.turns import seat_caller
from ludogym.envs.adapters._jax.memory import array_at
from ludogym.envs.authoring.compiler import flattened, rule
from ludogym.envs.authoring.contract import observe
from ludogym.envs.authoring.record import Array, Record, field
from ludogym.envs.authoring.table import MAX_SEATS, Status, Table, fill, is_allowed, scramble

MAX_BUFFERS = 8
EXTRA_WORDS = 2  # After the state record: the caller's word, and the checksum.
# The caller's word holds its seat, and this flag once a step has reported the end of the game.
SEAT_BITS = MAX_SEATS - 1
REPORTED = MAX_SEATS
# What `step_games` takes in place of an action, for a state that JAX code has marked as truncated or as terminated.
TRUNCATED, TERMINATED = -2, -3
HALF = np.uint64(32)
LOW_HALF = np.uint64(0xFFFFFFFF)
# The outputs of `deal_games` and `step_games`, in order.
GAMES, OBSERVATIONS, MASKS, PLAYERS, REWARDS, ENDED, STEP_COUNTS = range(7)


class Buffers(Record):
    """The addresses of one call's arrays. Each is contiguous, and has a row for each of `count` games."""

    count: int = field(np.int64)
    num_inputs: int = field(np.int64)
    inputs: Array = field(np.int64, MAX_BUFFERS)
    outputs: Array = field(np.int64, MAX_BUFFERS)


class Opponent(Record):
    """A compiled bot: its kernel's address, and the address and length of each of its network's two arrays."""

    kernel: int = field(np.int64)
    deterministic: int = field(np.int64)
    weights: int = field(np.int64)
    num_weights: int = field(np.int64)
    widths: int = field(np.int64)
    num_widths: int = field(np.int64)


OPPONENT = Opponent.dtype()


def settings_dtype(state: np.dtype[Any], kit: np.dtype[Any]) -> np.dtype[Any]:
    """The record of all that one environment's calls share. It holds a game's own records, so it differs by game."""
    fields = [
        ("kit", kit),
        ("blank", state),  # The table before the deal.
        ("blank_address", np.int64),
        ("key", np.uint64, (state.itemsize // 8 + EXTRA_WORDS,)),  # The checksum's key, as long as a sealed game.
        ("observation_size", np.int64),
        ("auto_reset", np.int64),
        ("num_opponents", np.int64),  # Zero if the caller plays every seat.
        ("opponents_address", np.int64),  # An `Opponent` for each other seat, in play order from the caller.
        ("fixed_seat", np.int64),  # The caller's seat, or NOBODY to draw one for each game.
    ]
    return np.dtype(fields, align=True)


@rule
def checksum(settings: Any, words: Array) -> int:
    """NH over all but the last word. It is not linear, so sums and mixtures of valid rows fail it too."""
    key = settings.key
    total = key[len(key) - 1]
    for index in range(len(key) - 1):
        keyed = words[index] + key[index]
        total += (keyed & LOW_HALF) * (keyed >> HALF)
    return scramble(total)


@rule
def is_sealed(settings: Any, words: Array) -> bool:
    return words[-1] == checksum(settings, words)


@rule
def seal(settings: Any, words: Array, caller: int) -> None:
    words[-2] = caller
    words[-1] = checksum(settings, words)


@rule
def game_at(settings: Any, buffer: int, row: int) -> tuple[Array, Array]:
    """One row of a buffer of sealed games: as words, and as an array of one state record."""
    width = len(settings.key)
    address = buffer + 8 * width * row
    return array_at(address, width, np.uint64), array_at(address, 1, settings.blank)


@rule
def game_to_change(settings: Any, buffers: Buffers, row: int) -> tuple[Array, Array]:
    """Like `game_at`, for the output's copy of an input game. XLA may give one buffer for both."""
    words, states = game_at(settings, buffers.outputs[GAMES], row)
    if buffers.inputs[GAMES] != buffers.outputs[GAMES]:
        source = game_at(settings, buffers.inputs[GAMES], row)[0]
        for index in range(len(words)):
            words[index] = source[index]
    return words, states


@rule
def seed_at(buffer: int, row: int) -> int:
    """A seed from the two 32-bit words of a JAX key, the high one first. So `jax.random.key(n)` is seed n."""
    halves = array_at(buffer + 8 * row, 2, np.uint32)
    return np.uint64(halves[0]) << HALF | np.uint64(halves[1])  # type: ignore[return-value]


@rule
def view_at(settings: Any, buffers: Buffers, row: int) -> tuple[Array, Array]:
    """Where one game's observation and mask are to be written."""
    size = settings.observation_size
    num_actions = settings.kit.pass_action + 1
    observation = array_at(buffers.outputs[OBSERVATIONS] + 4 * size * row, size, np.float32)
    return observation, array_at(buffers.outputs[MASKS] + num_actions * row, num_actions, np.int8)


@rule
def play_bots(settings: Any, state: Table, seat: int, seen: Array, mask: Array) -> int:
    """Let the bots move until the caller is asked. Returns the caller's seat: with no bots, the seat to act."""
    if not settings.num_opponents:
        return np.int64(state.player)  # type: ignore[return-value]
    opponents = array_at(settings.opponents_address, settings.num_opponents, OPPONENT)
    steps = 0
    while state.status == Status.ASKING and state.player != seat:
        steps = count_step(state, steps)
        bot = opponents[(state.player - seat) % state.num_players - 1]
        network = array_at(bot.weights, bot.num_weights, np.float32), array_at(bot.widths, bot.num_widths, np.int64)
        step(state, settings.kit, call(bot.kernel, (network, bot.deterministic != 0, state, settings.kit, seen, mask)))
    return seat


@rule
def start(settings: Any, states: Array, seed: int, seen: Array, mask: Array) -> int:
    """Deal a game and play up to the caller's first decision, which may never come. Returns the caller's seat."""
    deal(states, settings.kit, array_at(settings.blank_address, 1, settings.blank), 0, seed)
    seat = seat_caller(states[0], settings.fixed_seat) if settings.num_opponents else 0
    return play_bots(settings, states[0], seat, seen, mask)


@rule
def write_status(buffers: Buffers, row: int, seat: int, ended: bool, step_count: int) -> None:
    array_at(buffers.outputs[PLAYERS], buffers.count, np.int32)[row] = seat
    array_at(buffers.outputs[ENDED], buffers.count, np.int8)[row] = ended
    array_at(buffers.outputs[STEP_COUNTS], buffers.count, np.int32)[row] = step_count


@rule
def count_decisions(settings: Any, state: Table, seat: int) -> int:
    """The decisions that the caller has made in this game."""
    if settings.num_opponents:
        return np.int64(state.decisions[seat])  # type: ignore[return-value]
    steps = 0
    for each in range(MAX_SEATS):
        steps += np.int64(state.decisions[each])  # type: ignore[assignment]
    return steps


def deal_games(settings: Any, buffers: Buffers) -> int:
    """From a key for each game."""
    clear(array_at(buffers.outputs[REWARDS], buffers.count * settings.blank.num_players, np.float32))
    for row in range(buffers.count):
        words, states = game_at(settings, buffers.outputs[GAMES], row)
        seen, mask = view_at(settings, buffers, row)
        seat = start(settings, states, seed_at(buffers.inputs[0], row), seen, mask)
        look(states[0], settings.kit, seat, seen, mask)
        seal(settings, words, seat)
        write_status(buffers, row, seat, False, 0)
    return buffers.count


@flattened
def step_games(settings: Any, buffers: Buffers) -> int:
    """From the games, an action for each, and optionally a key for each."""
    players = settings.blank.num_players
    actions = array_at(buffers.inputs[1], buffers.count, np.int32)
    rewards = array_at(buffers.outputs[REWARDS], buffers.count * players, np.float32)
    clear(rewards)
    for row in range(buffers.count):
        words, states = game_to_change(settings, buffers, row)
        seen, mask = view_at(settings, buffers, row)
        if not is_sealed(settings, words):
            clear(seen)
            fill(mask, 1)
            write_status(buffers, row, 0, True, 0)
            continue
        state = states[0]
        action: Any = np.int64(actions[row])
        seat: Any = np.int64(words[-2]) & SEAT_BITS
        reported: Any = np.int64(words[-2]) & REPORTED
        halted = action in (TRUNCATED, TERMINATED)
        if state.status == Status.ASKING and not halted:
            if buffers.num_inputs > 2:
                reseed(state, seed_at(buffers.inputs[2], row))
            seat = np.int64(state.player)
            if is_allowed(state, action):
                step(state, settings.kit, action)
            else:
                forfeit(state)
            seat = play_bots(settings, state, seat, seen, mask)
        if state.status == Status.OVER and not (reported or halted):
            reported = REPORTED
            for other in range(players):
                rewards[row * players + other] = reward(state, other)
        ended = reported != 0 or action == TERMINATED
        if ended and settings.auto_reset:
            seat = start(settings, states, next_seed(state), seen, mask)
            reported = 0
        look(state, settings.kit, seat, seen, mask)
        if ended and not settings.auto_reset:
            fill(mask, 1)
        seal(settings, words, seat | reported)
        write_status(buffers, row, seat, ended, count_decisions(settings, state, seat))
    return buffers.count


def observe_games(settings: Any, buffers: Buffers) -> int:
    """From the games and a seat for each, to that seat's observation. It is all zeros if there is no such seat."""
    size = settings.observation_size
    seats = array_at(buffers.inputs[1], buffers.count, np.int32)
    for row in range(buffers.count):
        words, states = game_at(settings, buffers.inputs[GAMES], row)
        seen = array_at(buffers.outputs[0] + 4 * size * row, size, np.float32)
        clear(seen)
        if is_sealed(settings, words) and 0 <= seats[row] < settings.blank.num_players:
            observe(states[0], settings.kit, np.int64(seats[row]), seen)  # type: ignore[arg-type]
    return buffers.count


def resample_games(settings: Any, buffers: Buffers) -> int:
    """From the games and a key for each, to games with the hidden cards dealt anew. A finished game is unchanged."""
    for row in range(buffers.count):
        words, states = game_to_change(settings, buffers, row)
        if is_sealed(settings, words) and states[0].status == Status.ASKING:
            resample(states[0], settings.kit, seed_at(buffers.inputs[1], row))
            seal(settings, words, np.int64(words[-2]))  # type: ignore[arg-type]
    return buffers.count
