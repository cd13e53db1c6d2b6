"""Feeds one reader damaged files, under caps on memory and processor time. Anything but LudogymError ends it.

By hand, from tests/ and with NUMBA_BOUNDSCHECK=1 for the saved games: python -m files.fuzz READER CASES SEED
"""

import json
import random
import resource
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from files.forgeries import forge
from files.mutants import damaged_bytes, damaged_document, damaged_text
from files.samples import CONFIG, join_tensors, split_tensors, write_checkpoint, write_small_policy
from support.rules.tables import BEFFABABBO, FACESTAMP

from ludogym.envs._io.deck_file import deck_csv
from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Game
from ludogym.envs.setup import game_spec, make_setup
from ludogym.policies.files import read_policy, write_policy
from ludogym.training._run.checkpoint import Checkpoint
from ludogym.training._settings.config import TrainConfig
from ludogym.training._settings.config_file import read_config
from ludogym.training._settings.plan import Plan

MAX_MEMORY = 3 << 30  # Of address space, of which the compiler's libraries take much.
MAX_SECONDS = 600  # Of processor time, with room to compile everything.
MAX_MESSAGE = 1500
MAX_DECISIONS = 100_000
CLOSELY_WATCHED = 6
GAMES = ("facestamp", "beffababbo")
DTYPES = ("F64", "F16", "BF16", "F8_E4M3", "F4", "C64", "I32", "U32", "U8", "BOOL")

# Each reader's cases are pairs: a call that reads a damaged file, and a call that uses what was read.


def decks(path, rng):
    while True:
        game = rng.choice(GAMES)
        path.write_bytes(damaged_text(deck_csv(game_spec(game).default_deck), rng))
        yield partial(make_setup, game, deck=path), lambda setup: Game.deal(setup, 0).text()


def configurations(path, rng):
    def read():
        settings, options = read_config(path)
        return Plan.make("beffababbo", options, TrainConfig.from_dict(settings))

    path.with_name("deck.csv").write_text("card,count\ngift,9")
    while True:
        path.write_bytes(damaged_text(CONFIG, rng))
        yield read, lambda plan: json.dumps([plan.describe(0), len(plan.tables)])


def damaged_tensors(content, rng):
    header, description, data = split_tensors(content)
    name = rng.choice(sorted(header))
    match rng.randrange(10):
        case 0:
            return damaged_bytes(content, rng, within=len(content) - len(data))
        case 1:
            data = bytearray(data)
            at = 4 * rng.randrange(len(data) // 4)
            data[at : at + 4] = np.float32(rng.choice([np.nan, np.inf, 3e38, -3e38])).tobytes()
        case 2:
            header = damaged_document(header, rng)
        case 3:  # An empty tensor takes no bytes, so its offsets are right whatever its shape and type.
            shape = [0, *[rng.choice([1, 2**31, 2**62, 2**64 - 1])] * rng.choice([0, 1, 2, 70])]
            header["odd"] = {"dtype": rng.choice(DTYPES), "shape": shape, "data_offsets": [len(data)] * 2}
        case 4:
            header[name]["dtype"] = rng.choice(DTYPES)
            header[name]["shape"] = [int(np.prod(header[name]["shape"])) * rng.choice([1, 2, 4, 8])]
        case _:
            description = damaged_document(description, rng)
    return join_tensors(header, description, data)


def use_policy(policy, path):
    game = Game.deal(policy.setup, 0)
    observations, masks = game.observation()[None], game.action_mask()[None]
    assert masks[0, policy.act(observations, masks, [0])[0]]
    assert all(np.isfinite(part).all() for part in policy.evaluate(observations, masks))
    write_policy(path, policy)


def policies(path, rng):
    samples = [write_small_policy(path, game, lens).read_bytes() for game in GAMES for lens in (0, 1)]
    while True:
        path.write_bytes(damaged_tensors(rng.choice(samples), rng))
        yield partial(read_policy, path), partial(use_policy, path=path)


def checkpoints(path, rng):
    def use(checkpoint):
        json.dumps([checkpoint.plan.describe(checkpoint.steps), len(checkpoint.plan.tables)])
        checkpoint.write(path)
        use_policy(checkpoint.policy(), path)

    samples = [write_checkpoint(path, game, lens).read_bytes() for game in GAMES for lens in (0, 1)]
    while True:
        path.write_bytes(damaged_tensors(rng.choice(samples), rng))
        yield partial(Checkpoint.read, path), use


def saved_games(tables, path, rng):
    by_phase = {}  # So that the rare phases are forged as often as the common ones.
    for table in tables:
        for game in table.positions(1):
            by_phase.setdefault((int(game.state.phase), game.is_over), []).append(game.clone())
    while True:
        game = rng.choice(rng.choice(list(by_phase.values())))
        match rng.randrange(10):
            case 0:
                text = damaged_text(game.to_json(), rng)
            case 1:
                text = json.dumps(damaged_document(json.loads(game.to_json()), rng))
            case _:
                text = forge(game, rng)
        yield partial(Game.from_json, text), partial(play_to_the_end, rng=rng)


def play_to_the_end(game, rng):
    for decision in range(MAX_DECISIONS):
        if decision < CLOSELY_WATCHED or game.is_over:
            look_closely(game)
            if not game.is_over:
                guess = game.resample(decision)
                assert np.array_equal(guess.observation(), game.observation())
                game = rng.choice([game, guess])
        if game.is_over:
            return
        assert game.legal_actions(), f"stuck:\n{game}"
        action = rng.choice(game.legal_actions())
        if decision < CLOSELY_WATCHED:
            assert game.describe(action) and all(event.narrate() for event in game.step_traced(action))
        else:
            game.step(action)
    raise AssertionError("the game does not end")


def look_closely(game):
    """A negative index passes numba's check, but what it spoils does not pass these."""
    Game.from_json(game.to_json())
    low, high = game.setup.layout.bounds(game.setup.layout.size)
    for seat in range(game.num_players):
        seen = game.observation(seat)
        assert ((low <= seen) & (seen <= high)).all()
    assert game.text() and game.text(game.current_player)


READERS = {
    "deck": decks,
    "configuration": configurations,
    "policy": policies,
    "checkpoint": checkpoints,
    "saved-facestamp": partial(saved_games, FACESTAMP),
    "saved-beffababbo": partial(saved_games, BEFFABABBO),
}


def fuzz(reader, cases, seed):
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as folder:
        stream = READERS[reader](Path(folder, "file"), random.Random(f"{reader} {seed}"))
        for case, (read, use) in zip(range(cases), stream, strict=False):
            print("case", case, file=sys.stderr)  # The last line tells which one a cap stopped.
            try:
                loaded = read()
            except LudogymError as error:
                assert str(error).isprintable() and len(str(error)) < MAX_MESSAGE, ascii(str(error)[:3000])
                outcomes["refused"] += 1
            else:
                use(loaded)
                outcomes["loaded"] += 1
    return outcomes


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    if sys.platform == "linux":  # Elsewhere this limit is refused or ignored.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    print(json.dumps(fuzz(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))))
