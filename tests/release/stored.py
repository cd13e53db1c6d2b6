"""Writes one file of each format into a release's folder, as that release's users would have stored them."""

import datetime
import shutil
import sys
import tempfile
from pathlib import Path

import torch

import ludogym
from ludogym import cli
from ludogym.web._stored import StoredTable

SETTINGS = """version = 1
steps = 1024
hidden = [4]
lens = 2
haste = 0.1
num_envs = 16
rollout = 256
batch_size = 128
snapshot_steps = 512
eval_games = 12
opponents = ["greedy"]

[game]
num_players = 3
deck = "deck.csv"
"""
SMALL_RUN = {"num_envs": 16, "rollout": 256, "batch_size": 128, "eval_games": 12, "opponents": ["greedy"]}


class OwnNetwork(torch.nn.Module):
    """A user's network. Stored files hold its tensors, so it must not change."""

    def __init__(self, setup):
        super().__init__()
        self.narrow = torch.nn.Linear(setup.layout.size, 2)
        self.head = torch.nn.Linear(2, setup.num_actions + 1)

    def forward(self, observations):
        outputs = self.head(self.narrow(observations).tanh())
        return outputs[:, :-1], outputs[:, -1]


def store_training(folder):
    (folder / "training.toml").write_text(SETTINGS, "utf-8")
    with tempfile.TemporaryDirectory() as run:
        cli.main(["train", "beffababbo", "--config", str(folder / "training.toml"), "--out", run])
        for name in ("policy.safetensors", "checkpoint.safetensors"):
            shutil.copy(Path(run, name), folder)
    with tempfile.TemporaryDirectory() as run:
        ludogym.train("facestamp", run, network=OwnNetwork, steps=512, **SMALL_RUN)
        for name in ("policy.safetensors", "checkpoint.safetensors"):
            shutil.copy(Path(run, name), folder / f"own-{name}")


def store_games(folder):
    bots = [folder / "policy.safetensors", "greedy"]
    ludogym.match("beffababbo", bots, 2, record=folder / "records.jsonl", deck=folder / "deck.csv")
    own = ludogym.load_policy(folder / "own-policy.safetensors", network=OwnNetwork)
    ludogym.collect("facestamp", {"own": own, "greedy": "greedy"}, 2, max_turns=6).save(folder / "dataset.npz")

    game = ludogym.new_game("facestamp", 5, num_players=3)
    actions = []
    for _ in range(12):
        actions.append(ludogym.choose_action("greedy", game))
        game.step(actions[-1])
    (folder / "game.json").write_text(game.to_json(), "utf-8")
    seated = ["Ada (person)", "greedy", "expert"]
    in_progress = StoredTable(game.setup, seated, 5, actions, datetime.datetime.now(datetime.UTC), 0)
    (folder / "table.json").write_text(in_progress.to_json(), "utf-8")


if __name__ == "__main__":
    release = Path(sys.argv[1])
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "releases" / "9ab5a1b" / "deck.csv", release)
    store_training(release)
    store_games(release)
