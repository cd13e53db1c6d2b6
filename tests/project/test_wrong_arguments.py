"""Every public function answers a wrong argument with a LudogymError that names it."""

import inspect
import re
from importlib import import_module

import numpy as np
import pytest

import ludogym

pytestmark = pytest.mark.slow

PACKAGES = ("ludogym", "ludogym.arena", "ludogym.training", "ludogym.envs.pictures")
FUNCTIONS = {
    name: value
    for package in map(import_module, PACKAGES)
    for name in package.__all__
    if inspect.isfunction(value := getattr(package, name))
}
GAME = {"game": "facestamp"}
CONTEST = {**GAME, "bots": ["random", "greedy"], "games": 2}
# A message may use the plain word for an argument, such as "unknown bot" for `name`.
WORDS = {"paths": "path", "out": "folder", "viewer": "seat"}
WORDS |= dict.fromkeys(("policy", "name", "bots", "opponents"), "bot")


class Wrong:
    def __repr__(self):
        return "<wrong>"


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    """For each function, the arguments that it needs."""
    import torch
    from stable_baselines3 import PPO

    folder = tmp_path_factory.mktemp("arguments")
    records = folder / "games.jsonl"
    result = ludogym.tournament(**CONTEST, record=records)
    record = ludogym.read_records(records)[0]
    game = ludogym.new_game("facestamp", 0)
    steps = np.zeros((2, 1))
    return {
        "analyse": {"game": game, "bot": "search:2"},
        "append_record": {"path": folder / "more.jsonl", "record": record},
        "check_deck": {**GAME, "games": 2},
        "check_game": {**GAME, "games": 1},
        "choose_action": {"policy": "random", "game": game},
        "collect": CONTEST,
        "compare": {"groups": {"A": ["random"], "B": ["greedy"]}, **GAME, "games": 12},
        "connect": {"address": None},
        "evaluate": {**GAME, "bot": "random", "games": 12},
        "exploit": {**GAME, "bot": "random", "minutes": 0.01},
        "from_openspiel": {"make": lambda game: None},
        "from_sb3": {"model": PPO("MlpPolicy", "ludogym/FaceStamp-v0")},
        "from_text": {"ask": str},
        "from_torch": {"module": torch.nn.Linear(1, 1)},
        "iter_records": {"path": records},
        "load_policy": {"name": "random", **GAME},
        "make_setup": GAME,
        "match": CONTEST,
        "new_game": GAME,
        "ranking": {"paths": [records], **GAME},
        "read_records": {"path": records},
        "register_game": {"name": "unheard", "env_id": "example/Unheard-v0", "spec": "support.tricks:SPEC"},
        "review": {"record": record, "bot": "search:2"},
        "seat_advantages": {
            "values": steps,
            "players": steps.astype(int),
            "rewards": np.zeros((2, 1, 2)),
            "ended": steps.astype(bool),
            "gae_lambda": 0.9,
        },
        "to_jax": GAME,
        "to_openspiel": GAME,
        "tournament": CONTEST,
        "train": {**GAME, "out": folder / "run", "steps": 1},
        "write_chart": {"result": result, "path": folder / "chart.png"},
        "write_csv": {"result": result, "path": folder / "table.csv"},
        "write_gif": {"positions": [game], "path": folder / "game.gif"},
    }


def finish(result):
    """Some functions do nothing until their result is iterated or entered."""
    if inspect.isgenerator(result):
        list(result)
    elif hasattr(result, "__enter__"):
        with result:
            pass


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_wrong_argument_is_named(name, right, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unnamed = {}
    for argument, parameter in inspect.signature(FUNCTIONS[name]).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD or isinstance(parameter.default, bool):  # Anything is true or false.
            continue
        for wrong in (Wrong(), [Wrong()]):
            try:
                given = right[name] | {argument: wrong}
                first = [given.pop(argument)] if parameter.kind is parameter.POSITIONAL_ONLY else []
                finish(FUNCTIONS[name](*first, **given))
                unnamed[argument] = f"{wrong} was accepted"
            except ludogym.LudogymError as error:
                words = f"{argument}|{WORDS.get(argument, argument)}"
                if error.subject != argument and not re.search(words, str(error), re.IGNORECASE):
                    unnamed[argument] = str(error)
            except Exception as error:
                unnamed[argument] = repr(error)
    assert not unnamed, "\n".join(f"{name}({argument}): {what}" for argument, what in unnamed.items())
