"""Recorded games, so that any change to the rules, the deal, the words or the observations shows as a diff.

After a change that is meant, rewrite them with `python tests/support/rules/playthroughs.py`, and read the diff.
"""

import json
import random
import zlib
from pathlib import Path

from ludogym.envs.game import Game
from ludogym.envs.setup import make_setup

FOLDER = Path(__file__).parents[2] / "fixtures" / "games"
STRANGERS = {"red eye": 3, "green ear": 3, "blue nose": 3, "yellow mouth": 3, "red wink": 1, "pink pustule": 1}
COURIERS = {"gift": 8, "courier 1": 4, "courier 3": 5, "bomb 2": 2, "Jack thief 2": 2, "expert": 1, "police": 1}
PLAYTHROUGHS = {
    "facestamp-two": ("facestamp", 1, {}),
    "facestamp-four": ("facestamp", 2, {"num_players": 4}),
    "facestamp-small-deck": ("facestamp", 3, {"deck": STRANGERS, "max_turns": 30}),
    "beffababbo-four": ("beffababbo", 1, {}),
    "beffababbo-dummies": ("beffababbo", 2, {"characters": ["Jack", "Befana"], "gifts": 40, "max_rounds": 2}),
    "beffababbo-couriers": ("beffababbo", 3, {"num_players": 3, "deck": COURIERS, "max_rounds": 2}),
}


def checksum(game):
    observations = (game.observation(seat).astype("<f4").tobytes() for seat in range(game.num_players))
    return f"{zlib.crc32(b''.join(observations)):08x}"


def record(name):
    game_name, seed, options = PLAYTHROUGHS[name]
    (game, events), rng = Game.deal_traced(make_setup(game_name, **options), seed), random.Random(seed)
    lines = [
        f"{game_name}, seed {seed}, {json.dumps(options)}",
        "Each decision gives the seat, its move, the legal actions and a checksum of every seat's observation.",
        "",
    ]
    while True:
        lines += [f"    {position.narrate()}" for position in events]
        if game.is_over:
            break
        legal = game.legal_actions()
        action = legal[int(rng.random() * len(legal))]  # Python promises only `random()` never to change.
        lines.append(f"Seat {game.current_player}: {game.describe(action)} ({action} of {legal}) {checksum(game)}")
        events = game.step_traced(action)
    return "\n".join([*lines, "", game.text(), f"Rewards: {game.returns().round(4).tolist()} {checksum(game)}", ""])


if __name__ == "__main__":
    for name in PLAYTHROUGHS:
        (FOLDER / f"{name}.txt").write_text(record(name), encoding="utf-8", newline="\n")
