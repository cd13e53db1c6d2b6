"""Looks for hidden cards in what a seat is shown, by comparing twins: positions that differ only by a `redeal`.

A difference between twins has two readings, which nothing here can separate: the view shows a hidden card, or `redeal`
changed something that the seat knows. `redeal` is blamed when both the observation and the text differ.
"""

import random
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ludogym.envs._check.referee import Playing, Referee, changed_fields
from ludogym.envs.authoring.table import NO_EVENT, Status

SEED_BITS = 31
_MOST_MOVES_AHEAD = 12
_OR_REDEAL = "It shows a hidden card, or else `redeal` changes something that this seat knows"


def check_twin(referee: Referee, playing: Playing, twin: Playing, *, picture: bool) -> None:
    """The acting seat must be shown the same in both, and a further `redeal` must make them one and the same."""
    seat = int(playing["player"])
    game = referee.game(playing)
    twin_game = referee.game(twin)
    moved = np.flatnonzero(referee.observation(playing, seat) != referee.observation(twin, seat))
    texts = referee.words("text", playing, seat), referee.words("text", twin, seat)
    if moved.size and texts[0] != texts[1]:
        problem = f"changes what seat {seat} knows: its section `{referee.section(moved[0])}`, and its text"
        referee.fail("redeal", twin.line, f"{problem}. Or else `observe` and `text` both show a hidden card")
    if moved.size:
        problem = f"gives seat {seat} another `{referee.section(moved[0])}` after `resample`"
        referee.fail("observe", twin.line, f"{problem}. {_OR_REDEAL}")
    if texts[0] != texts[1]:
        lines = zip(*(f"{text}\n".split("\n") for text in texts), strict=False)
        one, other = next((pair for pair in lines if pair[0] != pair[1]), texts)
        referee.fail("text", twin.line, f"tells seat {seat} {one!r}, and after `resample` {other!r}. {_OR_REDEAL}")
    if game.legal_actions() != twin_game.legal_actions():
        problem = f"allows {game.legal_actions()}, and after `resample` {twin_game.legal_actions()}"
        referee.fail("legal", twin.line, f"{problem}. {_OR_REDEAL}")
    for action in game.legal_actions():
        if referee.words("describe", playing, action) != referee.words("describe", twin, action):
            referee.fail("describe", twin.line, f"words action {action} otherwise after `resample`. {_OR_REDEAL}")
    if picture and referee.setup.spec.picture:
        drawn = referee.guarded("picture", playing.line, game.svg, seat)
        if referee.guarded("picture", twin.line, twin_game.svg, seat) != drawn:
            referee.fail("picture", twin.line, f"draws seat {seat} another table after `resample`. {_OR_REDEAL}")
    if changed := _left_by_redeal(referee, playing, twin):
        problem = f"depends on the hidden cards: from two positions that seat {seat} cannot tell apart"
        referee.fail("redeal", twin.line, f"{problem}, one seed gives different {changed}")


def _left_by_redeal(referee: Referee, one: Playing, other: Playing) -> str:
    """The fields that still differ when both positions are resampled with one seed. Twins have none."""
    return changed_fields(referee.resampled(one, 0).states, referee.resampled(other, 0).states)


@dataclass
class _Heard:
    """What one seat is told and shown, event by event."""

    referee: Referee
    seat: int
    texts: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    events: list[tuple[int, ...]] = field(default_factory=list)

    def listen(self, playing: Playing) -> None:
        text = self.referee.words("text", playing, self.seat)
        if self.texts[-1:] != [text]:
            self.texts.append(text)
        if sentence := self.referee.words("narrate", playing, self.seat):
            self.sentences.append(sentence)
        if self.referee.setup.events and (event := self.referee.witnessed(playing, self.seat))[0] != NO_EVENT:
            self.events.append(event)


def check_events(referee: Referee, pair: tuple[Playing, Playing], seat: int, rng: random.Random) -> bool:
    """Make the same moves in two twins, or in two deals, up to the seat's next decision, and compare what it heard.

    An event may rightly differ, when it turns up a card that differs. So the events must agree only if the seat's text
    was the same after every event and the two positions are still twins. Returns whether that was the case.
    """
    one, other = (playing.copy() for playing in pair)
    heard = _Heard(referee, seat)
    other_heard = _Heard(referee, seat)
    for _ in range(_MOST_MOVES_AHEAD):
        action = None
        if one["status"] == Status.ASKING:
            common = sorted({*referee.game(one).legal_actions()} & {*referee.game(other).legal_actions()})
            if not common:
                return False
            action = rng.choice(common)
        referee.advance(one, action, heard.listen)
        referee.advance(other, action, other_heard.listen)
        both_ask = one["status"] == other["status"] == Status.ASKING
        if not both_ask or one["player"] != other["player"] or heard.texts != other_heard.texts:
            return False
        if one["player"] == seat:
            break
    if one["player"] != seat or _left_by_redeal(referee, one, other):
        return False
    versus = "without `resample`" if other.line.is_resampled else f"with the seed {one.line.seed}"
    told: dict[str, tuple[list[Any], list[Any]]] = {
        "witness": (other_heard.events, heard.events),
        "narrate": (other_heard.sentences, heard.sentences),
    }
    for rule, (here, there) in told.items():
        if here != there:
            pairs = zip([*here, "nothing"], [*there, "nothing"], strict=False)
            said, said_there = next(pair for pair in pairs if pair[0] != pair[1])
            problem = f"tells seat {seat} {said!r}, and {said_there!r} {versus}, though it cannot tell the games apart"
            referee.fail(rule, other.line, f"{problem}. It tells of a hidden card, or `redeal` forgets a known one")
    return True
