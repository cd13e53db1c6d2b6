"""How a bot behaved, apart from winning or losing: its faults, its thinking time and its calls to a server."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ludogym.policies._adapters.row_by_row import FAULT_KINDS as FAULT_KINDS


@dataclass
class Conduct:
    """One bot's totals over some games.

    Attributes:
        faults: Counts by kind. A game or move that a retired bot misses counts under the kind that retired it.
        retired: At how many tables it was retired.
        first_fault: What went wrong the first time, in words that follow the bot's name.
        moves: How many moves it was asked for.
        seconds: How long the referee waited for those.
        usage: A language model's calls and tokens.
    """

    faults: Counter[str] = field(default_factory=Counter)
    retired: int = 0
    first_fault: str = ""
    moves: int = 0
    seconds: float = 0.0
    usage: Counter[str] = field(default_factory=Counter)

    @classmethod
    def total(cls, parts: Iterable[Conduct | None]) -> Conduct:
        total = cls()
        for part in filter(None, parts):
            total.faults.update(part.faults)
            total.retired += part.retired
            total.first_fault = total.first_fault or part.first_fault
            total.moves += part.moves
            total.seconds += part.seconds
            total.usage.update(part.usage)
        return total

    def result_fields(self) -> dict[str, Any]:
        """The fields of a `Score` or a `Rating`. Time is not among them, since one seed must give one result."""
        faults = {kind: self.faults[kind] for kind in FAULT_KINDS}
        return {"faults": faults, "retired": self.retired, "usage": dict(self.usage) or None}
