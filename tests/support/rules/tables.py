"""The tables that the property tests sit at: every option, and odd decks and players that reach rare positions."""

import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pytest
from support.models.lockstep import lockstep

from ludogym.envs.batch import Batch
from ludogym.envs.game import Game
from ludogym.envs.setup import make_setup

EFFORT = int(os.environ.get("LUDOGYM_TEST_EFFORT", "1"))  # Multiplies the number of games.


def at_random(game, rng):
    return rng.choice(game.legal_actions())


def hoarder(game, rng):
    """Passes when it may and keeps its gifts, so that hands swell and the deck runs dry."""
    legal = game.legal_actions()
    if game.setup.actions[legal[-1]] == "pass":
        return legal[-1]
    return rng.choice([action for action in legal if game.setup.actions[action] != "gift"] or legal)


def spender(game, rng):
    """Never passes, so that every attack, defence and redirect is played."""
    legal = game.legal_actions()
    return rng.choice([action for action in legal if game.setup.actions[action] != "pass"] or legal)


@dataclass
class Table:
    game: str
    name: str
    options: dict
    player: Callable = at_random

    @cached_property
    def setup(self):
        return make_setup(self.game, **self.options)

    def seeds(self, games):
        # Each table has its own, or tables that differ in one option would replay the same deals.
        rng = random.Random(self.name)
        return [rng.getrandbits(64) for _ in range(games * EFFORT)]

    def positions(self, games, every=1):
        """About one in `every` of the positions of some games, and each game's last. Clone one to change it."""
        for seed in self.seeds(games):
            game, rng = Game.deal(self.setup, seed), random.Random(seed)
            while not game.is_over:
                if rng.randrange(every) == 0:
                    yield game
                game.step(self.player(game, rng))
            yield game

    def events(self, games):
        """The table after each event of some games: each card dealt, drawn, turned or taken."""
        for seed in self.seeds(games):
            (game, positions), rng = Game.deal_traced(self.setup, seed), random.Random(seed)
            yield from positions
            while not game.is_over:
                yield from game.step_traced(self.player(game, rng))

    def beside_the_model(self, games):
        """The engine and the model at each position of some games, checked against each other."""
        for seed in self.seeds(games):
            pair, rng = lockstep(self.setup, seed), random.Random(seed)
            yield pair
            while not pair.game.is_over:
                pair.step(self.player(pair.game, rng))
                yield pair

    def batch(self, games):
        seeds = self.seeds(games)
        batch = Batch(self.setup, len(seeds), num_threads=1)
        batch.deal(seeds)
        return batch


FEATURES = ("eye", "ear", "nose", "mouth")
COLOURS = ("red", "green", "blue", "yellow", "orange", "purple", "pink", "brown")
# The smallest decks allowed: the draw pile is reshuffled at nearly every draw.
TINY = {f"red {feature}": 2 for feature in FEATURES} | {"blue eye": 2, "green wink": 1, "blue pustule": 1}
TINY_FOR_FOUR = TINY | {"green ear": 3, "blue nose + green mouth": 3, "eye joker": 2, "red wink": 2}
# Few of these cards share anything, so whole tables pass.
STRANGERS = {f"{colour} {feature}": 3 for colour, feature in zip(COLOURS, FEATURES, strict=False)} | {
    f"{colour} {special}": 1 for colour in COLOURS[4:] for special in ("wink", "pustule")
}
WINKS = {"red wink": 14, "red eye": 3, "red nose + red mouth": 3, "red ear + blue ear": 3, "ear joker": 2}
# As many kinds and colours as a deck may have: the actions reach into the second word of the legal bits.
WIDEST = dict.fromkeys(
    [
        *(f"{colour} {word}" for colour in COLOURS for word in (*FEATURES, "wink", "pustule")),
        *(f"{feature} joker" for feature in FEATURES),
        *[f"{one} eye + {other} ear + {one} mouth" for one in COLOURS for other in COLOURS][:60],
    ],
    2,
)

FACESTAMP = [
    Table("facestamp", "two", {}),
    Table("facestamp", "three", {"num_players": 3, "first_player": 2}),
    Table("facestamp", "four", {"num_players": 4}),
    Table("facestamp", "one-turn", {"num_players": 3, "max_turns": 1, "first_player": 0}),
    Table("facestamp", "capped", {"num_players": 4, "max_turns": 14}),
    Table("facestamp", "tiny", {"deck": TINY, "max_turns": 40}),
    Table("facestamp", "tiny-four", {"deck": TINY_FOR_FOUR, "num_players": 4, "max_turns": 40}),
    Table("facestamp", "strangers", {"deck": STRANGERS, "max_turns": 40}),
    Table("facestamp", "strangers-three", {"deck": STRANGERS, "num_players": 3, "max_turns": 40}, hoarder),
    Table("facestamp", "winks", {"deck": WINKS, "num_players": 4}),
    Table("facestamp", "widest", {"deck": WIDEST, "num_players": 3, "max_turns": 60}),
]

SMALL = {"gift": 5, "expert": 1, "police": 1, "bomb 2": 1, "courier 2": 2, "Santa thief 1": 1, "Jack thief 2": 1}
COURIERS = SMALL | {"gift": 10, "courier 1": 5, "courier 3": 6, "courier 9": 1, "bomb 3": 2, "expert": 2, "police": 2}
VIOLENT = {"gift": 12, "expert": 5, "police": 5, "bomb 1": 3, "bomb 9": 2, "courier 4": 3} | {
    f"{character} thief {value}": 1 for character in ("Santa", "Befana", "Bunny") for value in (1, 3, 9)
}
# As many cards and kinds as a deck may have.
LARGEST = {"gift": 120, "expert": 4, "police": 9, **{f"courier {value}": 8 for value in range(1, 10)}} | {
    f"{card} {value}": 1
    for card in ("bomb", "Santa thief", "Befana thief", "Bunny thief", "Jack thief")
    for value in range(1, 10)
}

BEFFABABBO = [
    Table("beffababbo", "four", {}),
    Table("beffababbo", "three", {"num_players": 3, "first_player": "Jack"}),
    Table("beffababbo", "two", {"characters": ["Jack", "Befana"], "gifts": 40, "first_player": 1}),
    Table("beffababbo", "one", {"characters": ["Bunny"], "gifts": 60}),
    Table("beffababbo", "no-attack", {"characters": ["Bunny", "Jack", "Santa", "Befana"], "thief_attack": False}),
    Table("beffababbo", "one-round", {"num_players": 2, "max_rounds": 1}),
    Table("beffababbo", "hoarders", {"max_rounds": 8}, hoarder),
    Table("beffababbo", "small", {"deck": SMALL, "max_rounds": 4}),
    Table("beffababbo", "small-two", {"deck": SMALL, "characters": ["Befana", "Jack"], "max_rounds": 5}, hoarder),
    Table("beffababbo", "four-gifts", {"deck": {"gift": 4}, "num_players": 1}),
    Table("beffababbo", "couriers", {"deck": COURIERS, "max_rounds": 2}, spender),
    Table("beffababbo", "couriers-four", {"deck": COURIERS | {"gift": 20, "courier 3": 16}, "max_rounds": 2}),
    Table("beffababbo", "couriers-two", {"deck": COURIERS, "num_players": 2, "max_rounds": 3}),
    Table("beffababbo", "couriers-one", {"deck": COURIERS, "num_players": 1, "max_rounds": 3}, hoarder),
    Table("beffababbo", "violent", {"deck": VIOLENT, "num_players": 3, "max_rounds": 3}, spender),
    Table("beffababbo", "largest", {"deck": LARGEST, "max_rounds": 1}),
]


def at_tables(*tables):
    return pytest.mark.parametrize("table", tables, ids=lambda table: f"{table.game}-{table.name}")


at_every_table = at_tables(*FACESTAMP, *BEFFABABBO)
