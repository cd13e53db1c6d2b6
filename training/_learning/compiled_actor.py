"""The actor of a network with a lens, in compiled code.

A turn has only some hundreds of decisions, and most features and activations are zero. So the sparse arithmetic that
plays saved policies is several times quicker here than torch. It computes in float32, whatever the update uses.
"""

import math
from functools import cache

import numpy as np
import torch

from ludogym.envs._engine.threads import run_sliced
from ludogym.envs.authoring.compiler import compile_kernel, rule
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_ACTIONS
from ludogym.policies._inference.layers import MAX_WIDTH, Packed, add_inputs, finish_layers, pack
from ludogym.policies._inference.network import LOGIT, ROWS_A_THREAD, VALUE
from ludogym.policies._inference.stack import stack_floats
from ludogym.training._learning.actors import Actor, Choices, Turn
from ludogym.training._networks.move_network import MoveNetwork, notes


@rule
def _score_moves(network: Packed, position: Array, moves: Array, logits: Array, values: Array) -> None:
    """The forward pass for one decision. The position's part of the first layer serves every move."""
    weights, widths = network
    width = widths[1]
    shared = stack_floats(MAX_WIDTH)
    units = stack_floats(MAX_WIDTH)
    add_inputs(weights, position, False, weights[widths[0] * width :], shared[:width])
    for move in range(len(moves)):
        add_inputs(weights[len(position) * width :], moves[move], False, shared, units[:width])
        finish_layers(network, units)
        logits[move] = units[LOGIT]
        values[move] = units[VALUE]


def choose_moves(
    first: int,
    last: int,
    network: Packed,
    positions: Array,
    moves: Array,
    edges: Array,
    draws: Array,
    picks: Array,
    logs: Array,
    values: Array,
) -> None:
    """Sample a move for each decision, and write its log-probability and the position's value.

    Decision `row` has the moves from `edges[row]` to `edges[row + 1]`, and `picks` counts from the first of them. A
    pick that is not negative is a teacher's, and stays. `draws` are uniform numbers from 0 to 1.
    """
    logits = stack_floats(MAX_ACTIONS)
    move_values = stack_floats(MAX_ACTIONS)
    weights = stack_floats(MAX_ACTIONS)
    for row in range(first, last):
        count = edges[row + 1] - edges[row]
        _score_moves(network, positions[row], moves[edges[row] : edges[row + 1]], logits, move_values)
        highest = logits[0]
        for move in range(count):
            highest = max(highest, logits[move])
        total = value = 0.0
        for move in range(count):
            weights[move] = math.exp(logits[move] - highest)
            total += weights[move]
            value += weights[move] * move_values[move]
        if picks[row] < 0:
            picks[row] = 0
            below = 0.0
            for move in range(count):
                if below <= draws[row] * total and weights[move] > 0:
                    picks[row] = move
                below += weights[move]
        logs[row] = logits[picks[row]] - highest - math.log(total)
        values[row] = value / total


_kernel = cache(compile_kernel)


def compiled_actor(network: MoveNetwork) -> Actor:
    """Sample moves from the network's policy as it is now. Later updates of the network do not reach this actor."""
    packed = pack(network.export())
    threads = torch.get_num_threads()

    def act(turn: Turn) -> Choices:
        count = len(turn.rows)
        observations, legal, _ = turn.batch.look(turn.rows)
        positions, moves, places = notes(turn.batch.setup, network.lens, observations, legal, threads)
        firsts = np.arange(count + 1) * legal.shape[1]  # Where each decision begins in the flattened masks.
        edges = np.searchsorted(places, firsts)
        picks = np.full(count, -1)
        if turn.taught is not None:
            picks = np.searchsorted(places, firsts[:-1] + turn.taught.astype(np.int64)) - edges[:-1]
        logs, values = np.empty((2, count), np.float32)
        arguments = (packed, positions, moves, edges, turn.random.random(count), picks, logs, values)
        run_sliced(_kernel(choose_moves), count, ROWS_A_THREAD, threads, *arguments)
        actions = places[edges[:-1] + picks] - firsts[:-1]
        inputs = network.as_features(positions, moves, places, legal.shape[1], network.device)
        return Choices(observations, inputs, torch.as_tensor(legal, device=network.device), actions, logs, values)

    return act
