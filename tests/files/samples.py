"""Small, sound files of each format, and the means to take a safetensors file apart."""

import json

import numpy as np

from ludogym.envs.setup import make_setup
from ludogym.policies._inference.network import NetworkPolicy
from ludogym.policies.files import layer_tensors, write_policy
from ludogym.policies.scripted import find_lens
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.plan import Plan

HIDDEN = 4
CONFIG = """\
version = 1
steps = 2_000_000
learning_rate = 0.0015
share_weights = true
hidden = [64, 32]
opponents = ["greedy", "expert"]
device = "cpu"
lens = 1

[game]
characters = ["Santa", "Bunny"]
first_player = 1
thief_attack = false
deck = "deck.csv"
"""


def small_layers(setup, lens):
    inputs, outputs = (lens.position_notes + lens.move_notes, 2) if lens else (setup.layout.size, setup.num_actions + 1)
    rng, shapes = np.random.default_rng(0), [(HIDDEN, inputs), (outputs, HIDDEN)]
    return [(rng.standard_normal(shape, np.float32), np.zeros(shape[0], np.float32)) for shape in shapes]


def write_small_policy(path, game, lens=0, **options):
    setup, lens = make_setup(game, **options), find_lens(game, lens) if lens else None
    write_policy(path, NetworkPolicy("small", setup, small_layers(setup, lens), training=[{"steps": 1}], lens=lens))
    return path


def write_checkpoint(path, game, lens):
    plan = Plan.make(game, {"num_players": 3}, TrainConfig(hidden=(HIDDEN,), lens=lens))
    pool, curve = [{"name": "greedy", "score": 0.1}], [{"steps": 64, "eval/greedy": 0.4}]
    tensors = layer_tensors(small_layers(plan.setup, plan.lens), "average")
    Checkpoint(plan, 64, 1.5, 1, pool, [plan.describe(64)], curve, tensors).write(path)
    return path


def split_tensors(content):
    """The header's list of tensors, our description, and the tensors' bytes."""
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    header = dict(sorted(header.items()))
    return header, json.loads(header.pop("__metadata__")["ludogym"]), content[end:]


def join_tensors(header, description, data):
    text = json.dumps({"__metadata__": {"ludogym": json.dumps(description)}, **header}).encode()
    return len(text).to_bytes(8, "little") + text + bytes(data)
