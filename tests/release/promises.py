"""What a release promises, as JSON: its names, flags, routes and seeded games.

To guard a new release, run `python tests/release/promises.py FOLDER` and `python tests/release/stored.py FOLDER` with
that release installed. What they write is never regenerated.
"""

import argparse
import hashlib
import inspect
import json
import pkgutil
import sys
from enum import Enum
from importlib import import_module
from pathlib import Path

import gymnasium as gym
import numpy as np

import ludogym
from ludogym.cli import build_parser

IDS = ("ludogym/FaceStamp-v0", "ludogym/BeffaBabbo-v0")
OPPONENTS = (None, "random", "greedy", "expert", "learned-v1", "learned-v2", "learned-v3")
INFO = ("action_mask", "player", "rewards", "shares", "illegal_action")
PLAYS = [f"{env_id} {opponents} {form}" for env_id in IDS for opponents in OPPONENTS for form in ("single", "batch")]
PLAYS += [
    f"{env_id} {opponents} {form} events"
    for env_id in IDS
    for opponents in (None, "expert", "learned-v1")
    for form in ("single", "batch")
]


def parameters(function):
    """Each parameter's name, kind and default. A default that is no plain value is only said to exist."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None

    def default(value):
        plain = isinstance(value, int | float | str | None) and not isinstance(value, Enum)
        return [] if value is inspect.Parameter.empty else [repr(value) if plain else "..."]

    return "; ".join(" ".join([each.name, each.kind.name, *default(each.default)]) for each in found)


def names_of(module):
    """The functions and classes that a module defines or lists in `__all__`, and the members of those classes."""
    found = {}
    listed = {name: getattr(module, name) for name in getattr(module, "__all__", ())}
    for name, value in (vars(module) | listed).items():
        is_own = getattr(value, "__module__", None) == module.__name__
        if name.startswith("_") or not callable(value) or not (is_own or name in listed):
            continue
        is_class = isinstance(value, type)
        found[name] = None if is_class and issubclass(value, Enum) else parameters(value)
        for member in vars(value) if is_class else ():
            if not member.startswith("_"):
                method = getattr(value, member)
                found[f"{name}.{member}"] = parameters(method) if inspect.isroutine(method) else None
    return found


def modules():
    for top in ("", ".envs", ".policies", ".arena", ".training"):
        package = import_module(f"ludogym{top}")
        yield package
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if "._" not in found.name:
                yield import_module(found.name)


def commands():
    (subparsers,) = (each for each in build_parser()._actions if isinstance(each, argparse._SubParsersAction))
    return subparsers.choices


def flags_of(parser):
    return {flag: action.dest for action in parser._actions for flag in action.option_strings}


def routes():
    from ludogym.web.room import Room
    from ludogym.web.server import make_app

    app = make_app(Room([], Path("unused.jsonl"), None), 1)
    return sorted(f"{method} {route.path}" for route in app.routes for method in route.methods)


def play(name):
    """A digest of all that an environment returns while a fixed rule plays it, at two table sizes."""
    env_id, opponents, form, *events = name.split()
    digest, opponents = hashlib.sha256(), None if opponents == "None" else opponents

    def moves(results, info, turn):
        for value in (*results, *(info[key] for key in (*INFO, *events))):
            digest.update(np.asarray(value, np.float32).tobytes())
        masks = info["action_mask"]
        return np.argmax(masks * (1 + (np.arange(masks.shape[-1]) * 7 + turn) % 11), axis=-1)

    for players, mode in ((2, "NextStep"), (4, "SameStep")):
        options = {"num_players": players, "opponents": opponents} | ({"events": 16} if events else {})
        env = (
            gym.make(env_id, **options) if form == "single" else gym.make_vec(env_id, 6, autoreset_mode=mode, **options)
        )
        *results, info = env.reset(seed=players)
        for turn in range(400):
            *results, info = env.step(moves(results, info, turn))
            if form == "single" and results[2]:
                moves(results, info, turn)
                *results, info = env.reset()
    return digest.hexdigest()[:16]


if __name__ == "__main__":
    promised = {
        "exports": ludogym.__all__,
        "names": {module.__name__: names_of(module) for module in modules()},
        "flags": {name: flags_of(parser) for name, parser in commands().items()},
        "routes": routes(),
        "plays": {name: play(name) for name in PLAYS},
    }
    Path(sys.argv[1], "promises.json").write_text(json.dumps(promised, indent=0) + "\n", "utf-8")
