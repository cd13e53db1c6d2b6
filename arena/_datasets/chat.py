"""A dataset's games in chat format, for supervised fine-tuning of a language model on a bot's play."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from ludogym.envs._io.outputs import check_output
from ludogym.envs._io.writing import replacing
from ludogym.envs._text.prompts import Decision
from ludogym.envs.batch import Batch
from ludogym.envs.errors import one_of

FORMAT = "ludogym-chat"
VERSION = 1
_Dataset = Any  # A `ludogym.Dataset`. Its method calls this module, which therefore cannot import it.


def write_chat(data: _Dataset, path: str | os.PathLike[str], bot: str | None = None) -> int:
    """Write a JSON line for each decision that was not forced, or for each of one bot's. Returns how many.

    A line's messages are the very prompt that `from_text` would send, and the reply that plays the bot's move.
    """
    if bot is not None:
        one_of("bot", bot, dict.fromkeys(data.names))
    check_output(path, kind="chat")
    count = 0
    with replacing(path) as file:
        for example in _examples(data, bot):
            file.write(f"{json.dumps(example)}\n".encode())
            count += 1
    return count


def _examples(data: _Dataset, only: str | None) -> Iterator[dict[str, Any]]:
    """Play each game again from its seed, since a dataset holds arrays and a prompt needs the history in words."""
    setup = data.setup
    rules = setup.rules()
    batch = Batch(setup, 1)
    journal = batch._keep_words()
    starts = np.searchsorted(data.games, np.arange(len(data.seeds) + 1))
    for game, seed in enumerate(data.seeds):
        batch.deal([seed])
        for row in range(starts[game], starts[game + 1]):
            action = int(data.actions[row])
            seat = int(data.seats[row])
            name = data.names[data.bots[game, seat]]
            if only in (None, name) and data.masks[row].sum() > 1:
                decision = Decision(batch.game(0))
                messages = [
                    {"role": "user", "content": decision.prompt(rules, journal.lines(setup, 0, seat))},
                    {"role": "assistant", "content": decision.reply_for(action)},
                ]
                about = {"game": setup.game, "episode": game, "seat": seat, "bot": name}
                yield {
                    "format": FORMAT,
                    "version": VERSION,
                    **about,
                    "reward": float(data.returns[row]),
                    "messages": messages,
                }
            batch.play([action])
