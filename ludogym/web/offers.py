"""What the start page offers for a game, and the table that a person's answers make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

from ludogym._sitting import PERSON, Player, default_seats, fitting_bots
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.errors import LudogymError, one_of, shown
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.pictures.scene import Scene, Shape, at
from ludogym.envs.pictures.svg import to_svg
from ludogym.envs.players import policy_name
from ludogym.envs.setup import Setup, make_setup
from ludogym.policies.loading import BOT_NAMES, load_policies

NOBODY = "nobody"
MAX_NAME = 16
NAMES = ("Pip", "Remy", "Lulu", "Nina")  # For games whose sides have only numbers.
_LEVELS = {
    "random": "easiest",
    "greedy": "easy",
    "expert": "hard",
    "search": "hard",
    "learned": "hard",
    "master": "hardest",
}


class Offer:
    """One game, with the options and the bots from the command line. A request can only pick among these."""

    def __init__(self, game: str, options: dict[str, Any], seats: Sequence[str], bots: Sequence[str]) -> None:
        self.setup = setup = make_setup(game, **options)
        self.guide = guide_for(setup.spec)
        # The deck as it was read, so that no request makes the server open a file.
        self._options = options | ({"deck": setup.options["deck"]} if "deck" in options else {})
        self.own_bots = fitting_bots([spec for spec in bots if spec not in BOT_NAMES], setup)
        self._seats, self._preferred = seats, bots

    @cached_property
    def bots(self) -> dict[str, str]:
        """Each bot's id in a request, and what it loads."""
        own = {f"own-{index}": spec for index, spec in enumerate(self.own_bots)}
        return {name: name for name in fitting_bots(BOT_NAMES, self.setup)} | own

    @cached_property
    def page(self) -> dict[str, Any]:
        setup, guide, ids = self.setup, self.guide, {spec: key for key, spec in self.bots.items()}
        seats = self._seats or default_seats(setup, self._preferred)
        taken = {side: ids.get(spec, PERSON) for side, spec in zip(setup.seat_sides, seats, strict=True)}
        first = setup.options.get("first_player")
        return {
            "name": setup.game,
            "title": guide.title,
            "tagline": guide.tagline,
            "cover": _art(guide.cover, 300, 130),
            "rules": [{"heading": rule.heading, "text": rule.text, "art": _art(rule.art)} for rule in guide.rules],
            "places": [
                {
                    "name": (guide.characters or NAMES)[place],
                    "art": _art(guide.portraits[place] if guide.portraits else None),
                    "who": taken.get(place, NOBODY),
                }
                for place in range(len(guide.characters) or MAX_SEATS)
            ],
            "characters": bool(guide.characters),
            "takers": [
                [PERSON, "A person"],
                *([key, _bot_title(spec)] for key, spec in self.bots.items()),
                [NOBODY, "A dummy" if guide.characters else "Nobody"],
            ],
            "choices": [
                {"option": option, "label": label, "values": list(values.items()), "value": setup.options[option]}
                for option, (label, values) in self._choices().items()
            ],
            "first": guide.characters.index(first) if first in guide.characters else first,
            "longest_name": MAX_NAME,
        }

    def seat(self, places: Any, options: Any, first: Any) -> tuple[Setup, list[Player], list[str]]:
        """The setup, the players, and a label for each seat."""
        count, characters = len(self.page["places"]), self.guide.characters
        if not isinstance(places, list) or len(places) != count or not all(isinstance(one, dict) for one in places):
            raise LudogymError(f"places must list {count} objects, one for each place at the table")
        takers = [one_of("who", place.get("who"), [PERSON, *self.bots, NOBODY]) for place in places]
        taken = [place for place, who in enumerate(takers) if who != NOBODY]
        setup = self._setup_for(taken, options, first)
        names = [_check_name(places[place].get("name", "")) if takers[place] == PERSON else "" for place in taken]
        specs = [self.bots.get(takers[place]) for place in taken]
        policies = iter(load_policies([spec for spec in specs if spec], setup))
        players, labels = [], []
        for spec, name in zip(specs, names, strict=True):
            if spec:
                policy = next(policies)
                players.append(Player(policy_name(policy) if spec in BOT_NAMES else spec, policy))
                labels.append(f"{PurePath(spec).stem if spec in self.own_bots else spec} bot")
            else:
                players.append(Player(f"{name} ({PERSON})" if name else PERSON))
                labels.append(name if name and characters else "you" if specs.count(None) == 1 else PERSON)
        if not characters:
            sides = [name or NAMES[place] for name, place in zip(names, taken, strict=True)]
            if len(set(sides)) < len(sides):
                raise LudogymError("two players have the same name; change one of them")
            setup = replace(setup, sides=sides)
        return setup, players, labels

    def _setup_for(self, taken: list[int], options: Any, first: Any) -> Setup:
        if not isinstance(options, dict):
            raise LudogymError(f"options must be an object, not {shown(options)}")
        chosen, choices, characters = dict(self._options), self._choices(), self.guide.characters
        for option, value in options.items():
            if option not in choices:
                raise LudogymError(f"{shown(option)} is not an option that can be set here")
            chosen[option] = one_of(option, value, choices[option][1].values())
        if not taken:
            raise LudogymError("somebody must sit at the table: choose a person or a bot")
        if first is not None and not characters and first not in taken:
            raise LudogymError("nobody sits in the place that is to start")
        first = one_of("first", first, [None, *range(len(self.page["places"]))])
        if "num_players" in self.setup.options:
            chosen["num_players"] = len(taken)
        elif len(taken) != self.setup.num_players:
            raise LudogymError(f"{self.guide.title} is for {self.setup.num_players} players")
        if characters:
            chosen["characters"] = [characters[place] for place in taken]
        if "first_player" in self.setup.options:
            chosen["first_player"] = None if first is None else characters[first] if characters else taken.index(first)
        try:
            return make_setup(self.setup.game, **chosen)
        except LudogymError as error:
            raise LudogymError(str(error).replace("num_players", "the number of players")) from None

    def _choices(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """The guide's, each with the command line's value too: a deck of one's own may have 13 gifts."""
        choices = {}
        for choice in self.guide.choices:
            value = self.setup.options[choice.option]
            extra = {} if value in choice.values.values() else {str(value): value}
            choices[choice.option] = (choice.label, {**extra, **choice.values})
        return choices


def _art(shape: Shape | None, width: int = 104, height: int = 104) -> str:
    return to_svg(Scene(width, height, "", (at(width / 2, height / 2, shape),))) if shape else ""


def _bot_title(spec: str) -> str:
    return f"{_LEVELS[spec].title()} bot: {spec}" if spec in _LEVELS else f"Your bot: {spec}"


def _check_name(name: Any) -> str:
    if not isinstance(name, str) or len(name) > MAX_NAME or not name.isprintable():
        raise LudogymError(f"a name is at most {MAX_NAME} printable characters, not {shown(name)}")
    return name.strip()
