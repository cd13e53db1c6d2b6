"""The file in which a league keeps one table's result: its tally, with each bot named by its place at the table."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ludogym.arena._stats.conduct import FAULT_KINDS, Conduct
from ludogym.arena._stats.tally import Tally, pack_ending, unpack_ending
from ludogym.envs._io.documents import EXACT, parse_document
from ludogym.envs.errors import LudogymError, one_of, shown, whole_number
from ludogym.envs.setup import Setup

FORMAT = "ludogym-league-table"
VERSION = 1
MAX_BYTES = 1 << 26


class StoredTable(NamedTuple):
    """A finished table. In memory, bots go by their places in the tournament, which change as others join."""

    tally: Tally
    retry: set[int]  # The bots that forfeited it unplayed, after an error that installing something might cure.


def dump_table(table: StoredTable, seated: Sequence[int], names: Sequence[str], fingerprints: Sequence[str]) -> str:
    """The table as JSON. `seated`, `names` and `fingerprints` describe its bots in their order round the table."""
    tally = table.tally
    bots = []
    for place, bot in enumerate(seated):
        entry = {"name": names[place], "fingerprint": fingerprints[place]}
        # A bot that holds several seats has its totals at the first.
        totals = vars(tally.conduct[bot]) | {"retry": bot in table.retry} if seated.index(bot) == place else {}
        bots.append(entry | totals)
    document: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "bots": bots,
        "capped": tally.capped,
        "endings": [[unpack_ending(ending, len(seated)), deals] for ending, deals in sorted(tally.endings.items())],
    }
    if tally.payoffs:
        document["payoff_range"] = [tally.lowest, tally.highest]
        document["payoffs"] = [
            [seated.index(bot), total, games, deals]
            for (whose, bot, total, games), deals in sorted(tally.payoffs.items())
            if whose == "bot"
        ]
    return json.dumps(document, separators=(",", ":")) + "\n"


def load_table(text: bytes, seated: Sequence[int], setup: Setup, games: int) -> StoredTable:
    """Read what `dump_table` wrote, for a table of this many games. Anything else raises `LudogymError`."""
    document = parse_document(text, FORMAT, VERSION, MAX_BYTES)
    try:
        table = _table(document, seated, setup)
    except LudogymError:
        raise
    except KeyError as error:
        raise LudogymError(f"it lacks {error}") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError):
        raise LudogymError("a value in it has the wrong form") from None
    if table.tally.games != games:
        raise LudogymError(f"it holds {table.tally.games:,} games, not {games:,}")
    return table


def _table(document: dict[str, Any], seated: Sequence[int], setup: Setup) -> StoredTable:
    tally = Tally(capped=_count(document["capped"]))
    for winners, deals in document["endings"]:
        winners = [whole_number("a game's winners", bits, 0, (1 << len(setup.sides)) - 1) for bits in winners]
        if len(winners) != len(seated) or not any(winners):
            raise LudogymError(f"an ending gives the winners of each of a deal's games, unlike {shown(winners)}")
        tally.endings[pack_ending(winners)] += _count(deals)
        tally.games += deals * sum(map(bool, winners))
    if setup.spec.payoff is not None:
        tally.lowest, tally.highest = map(_number, document["payoff_range"])
        for place, total, games, deals in document["payoffs"]:
            tally.payoffs["bot", seated[_count(place)], _number(total), float(_count(games))] += _count(deals)
    entries = {bot: document["bots"][seated.index(bot)] for bot in seated}
    for bot, entry in entries.items():
        tally.conduct[bot] = Conduct(
            faults=Counter({one_of("a fault", kind, FAULT_KINDS): _count(n) for kind, n in entry["faults"].items()}),
            retired=_count(entry["retired"]),
            first_fault=str(entry["first_fault"]),
            moves=_count(entry["moves"]),
            seconds=_number(entry["seconds"]),
            usage=Counter({name: _count(count) for name, count in entry["usage"].items()}),
        )
    return StoredTable(tally, {bot for bot, entry in entries.items() if entry["retry"] is True})


def _count(value: Any) -> int:
    return whole_number("a count", value, 0, EXACT)


def _number(value: Any) -> float:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise LudogymError(f"expected a number, not {shown(value)}")
    return float(value)
