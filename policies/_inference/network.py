"""Trained networks as bots, with a compiled forward pass that needs no torch.

A plain network reads the observation, and gives a logit for each action and a value. A network with a lens (a feature
extractor) reads the features of the position and of one move, and gives that move's logit and value.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ludogym.envs._engine.engine import bot_seed, count_legal, look, nth_legal
from ludogym.envs._engine.kernels import Kernels
from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.compiler import Bindings, rule, shared_rule, stub
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_ACTIONS
from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, printable
from ludogym.envs.setup import Setup
from ludogym.policies._inference.fixed_point import add_features, finish_integers, pack_integers, padded
from ludogym.policies._inference.layers import MAX_WIDTH, Layers, Packed, add_inputs, finish_layers, pack
from ludogym.policies._inference.stack import _stack_shorts, _stack_words, stack_floats
from ludogym.policies.base import BuiltInPolicy, check_picked, pick_best, pick_by_softmax
from ludogym.policies.lens import MAX_MOVE_NOTES, MAX_POSITION_NOTES, Lens, take_notes

MAX_LAYERS = 9
ROWS_A_THREAD = 256
ALL_MOVES_NOTES = MAX_ACTIONS * MAX_MOVE_NOTES
LOGIT, VALUE = 0, 1  # The outputs of a network with a lens.


@stub
def think(network: Packed, kit: Any, seen: Array, mask: Array, out: Array) -> None:
    """The forward pass: write each legal action's logit into `out`, and the value after the last action.

    `out` has MAX_WIDTH entries.
    """


@rule
def forward(network: Packed, seen: Array, out: Array) -> None:
    weights, widths = network
    add_inputs(weights, seen, False, weights[widths[0] * widths[1] :], out[: widths[1]])
    finish_layers(network, out)


@shared_rule
def think_plainly(network: Packed, kit: Any, seen: Array, mask: Array, out: Array) -> None:
    """The forward pass of a network that reads the raw observation."""
    forward(network, seen, out)


@shared_rule
def think_by_move(network: Packed, kit: Any, seen: Array, mask: Array, out: Array) -> None:
    """The forward pass of a network with a lens. The position's part of the first layer is computed only once."""
    weights, widths = network
    position = stack_floats(MAX_POSITION_NOTES)
    moves = stack_floats(ALL_MOVES_NOTES)
    shared = stack_floats(MAX_WIDTH)
    units = stack_floats(MAX_WIDTH)
    values = stack_floats(MAX_ACTIONS)
    size = take_notes(kit, seen, mask, position, moves)
    width = widths[1]
    add_inputs(weights, position[:size], False, weights[widths[0] * width :], shared[:width])
    at = 0
    for action in range(len(mask)):
        if mask[action]:
            add_inputs(weights[size * width :], moves[at : at + widths[0] - size], False, shared, units[:width])
            finish_layers(network, units)
            out[action] = units[LOGIT]
            values[action] = units[VALUE]
            at += widths[0] - size
    _write_expected_value(mask, values, out)


@shared_rule
def _think_in_integers(network: Packed, kit: Any, seen: Array, mask: Array, out: Array) -> None:
    """`think_by_move`, for a network from `pack_integers`."""
    weights, widths = network
    position = stack_floats(MAX_POSITION_NOTES)
    moves = stack_floats(ALL_MOVES_NOTES)
    values = stack_floats(MAX_ACTIONS)
    shared = _stack_words(MAX_WIDTH)
    sums = _stack_words(MAX_WIDTH)
    inputs = _stack_shorts(MAX_WIDTH)
    size = take_notes(kit, seen, mask, position, moves)
    width = widths[1]
    step = widths[0] - size
    at = 0
    for_moves = padded(size) // 2 * width
    biases = (padded(size) + padded(step)) // 2 * width
    add_features(weights, position, size, inputs, weights[biases:], shared[:width])
    for action in range(len(mask)):
        if mask[action]:
            add_features(weights[for_moves:], moves[at:], step, inputs, shared, sums[:width])
            out[action], values[action] = finish_integers(network, biases + width, sums, inputs)
            at += step
    _write_expected_value(mask, values, out)


@rule
def _write_expected_value(mask: Array, values: Array, out: Array) -> None:
    """After the logits in `out`, write the position's value: the moves' values, weighted by their probabilities."""
    highest = -math.inf
    total = 0.0
    value = 0.0
    for action in range(len(mask)):
        highest = max(highest, out[action]) if mask[action] else highest
    for action in range(len(mask)):
        if mask[action]:
            weight = math.exp(out[action] - highest)
            total += weight
            value += weight * values[action]
    out[len(mask)] = value / total


def thinking(lens: Lens | None) -> Bindings:
    """The bindings that make `think` the forward pass for this lens, or for none."""
    if not lens:
        return {think: think_plainly}
    return {think: _think_in_integers if lens.integers else think_by_move, take_notes: lens.take_notes}


@rule
def win_chance(value: Any, sides: int) -> Any:
    """The share of the win that an expected reward stands for."""
    return (value * (sides - 1) + 1) / sides


@rule
def only_action(mask: Array) -> int:
    """The one legal action, or -1 if there is a choice."""
    count = found = 0
    for action in range(len(mask)):
        count += mask[action]
        found += mask[action] * action
    return found if count == 1 else -1


def run_rows(
    first: int, last: int, network: Packed, kits: Array, observations: Array, masks: Array, outputs: Array
) -> None:
    """Write the logits and the value for each observation."""
    out = stack_floats(MAX_WIDTH)
    for row in range(first, last):
        think(network, kits[0], observations[row], masks[row], out)
        for index in range(outputs.shape[1]):
            outputs[row, index] = out[index]


def act_rows(
    first: int,
    last: int,
    network: Packed,
    kits: Array,
    observations: Array,
    masks: Array,
    seeds: Array,
    best: bool,
    actions: Array,
) -> None:
    """Write the network's move for each observation."""
    out = stack_floats(MAX_WIDTH)
    for row in range(first, last):
        mask = masks[row]
        seed = seeds[row]
        actions[row] = only_action(mask)
        if actions[row] < 0:
            think(network, kits[0], observations[row], mask, out)
            actions[row] = pick_best(out, mask, seed) if best else pick_by_softmax(out, mask, seed)


def _decide(network: Packed, best: bool, state: Any, kit: Any, seen: Array, mask: Array) -> int:
    """The network's move in one game, for `CompiledBot`."""
    if count_legal(state) == 1:
        return nth_legal(state, 0)
    out = stack_floats(MAX_WIDTH)
    seed = bot_seed(state)
    look(state, kit, state.player + 0, seen, mask)
    think(network, kit, seen, mask, out)
    return pick_best(out, mask, seed) if best else pick_by_softmax(out, mask, seed)


@cache
def _kernel(function: Callable[..., None], kernels: Kernels, lens: Lens | None) -> Callable[..., None]:
    return kernels.compile(function, thinking(lens))


class NetworkPolicy(BuiltInPolicy):
    """A shipped or trained network, as `load_policy` gives it. It plays without torch.

    One with a lens plays every deck of its game; a plain one needs the kinds of card that it was trained on.

    Attributes:
        name: What results call it.
        deterministic: Whether it plays its likeliest move. Otherwise it samples, as a bluffing game needs.
        training: An entry for each run that led to it, with the command, seed, steps and settings.
    """

    def __init__(
        self,
        name: str,
        setup: Setup,
        layers: Layers,
        deterministic: bool = False,
        training: Any = (),
        lens: Lens | None = None,
    ) -> None:
        super().__init__(name, setup)
        self.layers = layers
        self.deterministic = deterministic
        self.training = list(training)
        self.lens = lens
        self.network = pack_integers(layers, lens.position_notes) if lens and lens.integers else pack(layers)

    def check(self, setup: Setup) -> None:
        """Raise `LudogymError` unless it can play the game and deck of this `Setup`."""
        super().check(setup)
        if self.lens or tuple(self.setup.kinds) == tuple(setup.kinds):
            return
        new = [kind for kind in setup.kinds if kind not in self.setup.kinds]
        gone = [kind for kind in self.setup.kinds if kind not in setup.kinds]
        reasons = [f"{text} {_a_few(kinds)}" for text, kinds in (("adds", new), ("lacks", gone)) if kinds]
        raise LudogymError(
            f"'{printable(self.name)}' does not fit this deck, which {'; and '.join(reasons)}. Name another bot, "
            f"such as 'learned' or 'expert', or train one for it: ludogym train {setup.game} --deck FILE"
        )

    def act(self, observations: Array, masks: Array, seeds: Array) -> Array:
        """Choose a move in each of n positions.

        Args:
            observations: Shape (n, size).
            masks: Shape (n, actions), true where an action is legal.
            seeds: A whole number a row, which decides its draw.

        Returns:
            One action a row.
        """
        batch = self._checked(observations, masks, seeds)
        actions = np.empty(len(batch[0]), np.int64)
        self._run(act_rows, *batch, bool(self.deterministic), actions)
        return check_picked(actions)

    def outputs(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """Run the network.

        Args:
            observations: Shape (n, size).
            masks: Shape (n, actions).

        Returns:
            The logits (n, actions), minus infinity where masked, and the expected rewards (n,).
        """
        observations, masks, _ = self._checked(observations, masks)
        outputs = np.empty((len(observations), self.setup.num_actions + 1), np.float32)
        self._run(run_rows, observations, masks, outputs)
        return np.where(masks, outputs[:, :-1], -np.inf), outputs[:, -1]

    def evaluate(self, observations: Array, masks: Array, sides: int | None = None) -> tuple[Array, Array]:
        """The network's policy as probabilities, and its value.

        Args:
            observations: Shape (n, size).
            masks: Shape (n, actions).
            sides: How many can win at this table; by default, as at the table that it was loaded for.

        Returns:
            Each action's probability (n, actions), and the estimated chance of winning (n,). In a game with payoffs
            of its own, the second is the expected payoff instead.
        """
        logits, values = self.outputs(observations, masks)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        if self.setup.spec.payoff is None:
            values = np.clip(win_chance(values, sides or len(self.setup.sides)), 0, 1)
        return weights / weights.sum(axis=1, keepdims=True), values

    def _decider(self) -> tuple[Callable[..., int], Bindings]:
        return _decide, thinking(self.lens)

    def _run(self, function: Callable[..., None], observations: Array, *arguments: Any) -> None:
        kernel = _kernel(function, self.setup.kernels, self.lens)
        shared = (self.network, self.setup.kit)
        run_sliced(kernel, len(observations), ROWS_A_THREAD, None, *shared, observations, *arguments)


def _a_few(kinds: list[str]) -> str:
    return listing(kinds if len(kinds) <= 4 else [*kinds[:3], f"{len(kinds) - 3} more kinds"])
