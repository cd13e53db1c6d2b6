"""The transcript of a language model's games: a JSON line for each prompt and reply, forced move and final reward."""

import json
import os
from typing import Any

from ludogym.envs._bots.language import ServerError
from ludogym.envs._io.appending import add_lines
from ludogym.envs._io.outputs import check_output
from ludogym.envs.errors import LudogymError

FORMAT = "ludogym-transcript"
VERSION = 1


class Transcript:
    """A file to which lines are added as things happen, so that a stopped run keeps every call that was paid for.

    It holds no open file, so that threads and processes can share it, and a bot that has one can be pickled.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            check_output(path, kind="transcript")
        except LudogymError as error:
            raise LudogymError(f"transcript: {error}", subject="transcript") from None
        self.path = os.path.abspath(path)

    def add(self, kind: str, seat_id: int, **fields: Any) -> None:
        """Add a line about one seat in one game. A failure is a `ServerError`, since no bot is to blame for it."""
        line = {"format": FORMAT, "version": VERSION, "type": kind, "id": f"{seat_id:016x}", **fields}
        try:
            with open(self.path, "a+b", buffering=0) as file:
                add_lines(file, f"{json.dumps(line)}\n".encode(), "the transcript")
        except OSError as error:
            raise ServerError(f"cannot write the transcript to {self.path}: {error.strerror}") from None
        except LudogymError as error:
            raise ServerError(str(error)) from None
