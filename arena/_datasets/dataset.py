"""`Dataset`: the decisions of many games as NumPy arrays, and the methods that save them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogym.arena._records.records import FilePath
from ludogym.arena._stats.text import games_in_words
from ludogym.envs._io.outputs import check_output
from ludogym.envs._io.writing import replacing
from ludogym.envs.authoring.record import Array
from ludogym.envs.setup import Setup

FORMAT = "ludogym-dataset"
VERSION = 1
ARRAYS = ("observations", "masks", "actions", "seats", "games", "returns", "bots", "seeds", "final_observations")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `collect` returns: arrays with one row for each decision, ordered by game and then by time.

    `data["actions"]` is `data.actions`, so the same code reads this and the file that `np.load` opens.

    Attributes:
        observations: What the acting seat knew; float32, (decisions, observation size).
        masks: Its legal actions; bool, (decisions, actions).
        actions: The action that it took.
        seats: The acting seat.
        games: The game's number, from 0.
        returns: That seat's reward at the end of that game; float32.
        bots: Who sat where, as indices into `names`; (games, seats). `bots[games, seats]` gives each decision's bot.
        seeds: Each game's seed, for `new_game`.
        final_observations: What each seat knew when the game was over; (games, seats, observation size).
        names: The bots' names, in the order given.
        setup: The game with its options and deck.
        seed: The seed that repeats the collection.
        complete: False if a fault or Ctrl-C stopped it.
        provenance: The library's version, the seed, the options, and the hashes of the bots' files.
    """

    observations: Array
    masks: Array
    actions: Array
    seats: Array
    games: Array
    returns: Array
    bots: Array
    seeds: Array
    final_observations: Array
    names: list[str]
    setup: Setup
    seed: int
    complete: bool
    provenance: dict[str, Any] | None = None

    def save(self, path: FilePath) -> None:
        """Write the arrays as a `.npz` file with no pickles. Its entry "ludogym" is `to_dict()` as JSON.

        Args:
            path: The file. It may replace a dataset, but no other file that Ludogym reads.
        """
        check_output(path, kind="dataset")
        with replacing(path) as file:
            entries: dict[str, Any] = {"ludogym": json.dumps(self.to_dict()), **{name: self[name] for name in ARRAYS}}
            np.savez(file, **entries)

    def to_minari(self, dataset_id: str, *, opponents: str | None = None) -> None:
        """Write a local Minari dataset, with an episode for each seat of each game. Needs the `minari` extra.

        Args:
            dataset_id: A new id, such as "facestamp/expert-v0". The masks are in each episode's `infos["action_mask"]`.
            opponents: The built-in bot in the other seats of the environment that Minari stores. By default it is the
                last built-in bot that played. If none did, it is the environment's usual one, and the description
                says so.
        """
        from ludogym.arena._datasets.minari_export import write_minari

        write_minari(self, dataset_id, opponents)

    def to_chat(self, path: FilePath, *, bot: str | None = None) -> int:
        """Write the decisions as chat-format JSON lines, to fine-tune a language model. Forced moves are left out.

        Args:
            path: The file. It may replace such a file, but no other file that Ludogym reads.
            bot: Keep only the decisions of the bot with this name.

        Returns:
            The number of lines. Each holds the prompt that `from_text` would send, and a reply that plays the move.
        """
        from ludogym.arena._datasets.chat import write_chat

        return write_chat(self, path, bot)

    def to_dict(self) -> dict[str, Any]:
        """Describe the data, without the arrays.

        Returns:
            What `--json` prints, in plain types.
        """
        return {
            "format": FORMAT,
            "version": VERSION,
            "game": self.setup.game,
            "games": len(self.seeds),
            "decisions": len(self),
            "seed": self.seed,
            "complete": self.complete,
            "names": self.names,
            "observation_version": self.setup.spec.observation_version,
            "options": self.setup.options,
            "provenance": self.provenance,
        }

    def __getitem__(self, name: str) -> Array:
        if name not in ARRAYS:
            raise KeyError(f"a dataset's arrays are {', '.join(ARRAYS)}, not {name!r}")
        array: Array = getattr(self, name)
        return array

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        return f"<Dataset: {self}>"

    def __str__(self) -> str:
        games = games_in_words(len(self.seeds)) + ("" if self.complete else " (stopped early)")
        megabytes = sum(self[name].nbytes for name in ARRAYS) / 1e6
        return f"{self.setup.game}, {games}, seed {self.seed}: {len(self):,} decisions, {megabytes:,.1f} MB"
