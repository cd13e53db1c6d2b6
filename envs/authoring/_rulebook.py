"""A game's rules in plain words: what `Setup.rules` returns, and what the game's page in the manual shows.

No line begins with a number, so that the only numbered list in a language model's prompt is that of its legal moves.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from ludogym.envs.authoring.words import count_of, listing

_Setup = Any  # A `ludogym.Setup`. It is built on this package, which therefore cannot import it.


class Topic(NamedTuple):
    """One part of a game's rules. An empty sentence is left out, and so is a topic that has no other."""

    title: str
    rules: Sequence[str]
    rulings: Sequence[str] = ()  # How Ludogym settles what the publisher leaves open. The manual sets these apart.


def only(applies: object, text: str) -> str:
    """The text if it applies to the options and the deck at hand, or else nothing."""
    return text if applies else ""


def as_text(topics: Iterable[Topic]) -> str:
    """Each topic as its title over a list of its rules and rulings."""
    parts = []
    for topic in topics:
        if lines := [f"- {line}" for line in (*topic.rules, *topic.rulings) if line]:
            parts.append("\n".join([topic.title, *lines]))
    return "\n\n".join(parts)


def by_copies(deck: Mapping[str, int]) -> list[tuple[int, list[str]]]:
    """The deck's cards grouped by how many copies each has, the commonest first."""
    commonest_first = sorted(deck, key=lambda name: -deck[name])
    return [(copies, list(names)) for copies, names in groupby(commonest_first, deck.__getitem__)]


def deck_topic(deck: Mapping[str, int]) -> Topic:
    lines = []
    for copies, names in by_copies(deck):
        amount = "is 1 copy" if copies == 1 else f"are {copies} copies"
        lines.append(f"There {amount} of{only(len(names) > 1, ' each of')}: {', '.join(names)}.")
    return Topic(f"The deck, of {count_of(sum(deck.values()), 'card')}", lines)


def known_to_the_engine(setup: _Setup) -> list[Topic]:
    """What can be said of a game whose `GameSpec` has no `rules`."""
    options = [f"{name} is {value}" for name, value in setup.options.items() if name != "deck"]
    players = [setup.sides[side] for side in setup.seat_sides]
    dummies = [name for side, name in enumerate(setup.sides) if side not in setup.seat_sides]
    if setup.spec.payoff:
        aim = "Each player gets a payoff at the end, and wants the highest."
    else:
        aim = "Each player wants to win. Those who win together share the win evenly."
    table = [
        "This game comes with no written rules, so only these facts are known.",
        f"The players are {listing(players)}.",
        only(dummies, f"No player moves for {listing(dummies)}, who can also win."),
        aim,
        only(options, f"Its options: {'; '.join(options)}."),
        f"Its moves, of which only some are legal at any one time: {', '.join(setup.actions)}.",
    ]
    deck = setup.options.get("deck") or setup.spec.default_deck
    return [Topic(f"The game {setup.game}", table), deck_topic(deck)]
