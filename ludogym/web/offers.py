"""What the start page offers for a game, and the table that a person's answers make."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from ludogym._play.sitting import PERSON, Player, fitting_bots, is_person, seat_bots
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, one_of, printable, shown
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.pictures.scene import Scene, Shape, at
from ludogym.envs.pictures.svg import to_svg
from ludogym.envs.setup import Setup, make_setup
from ludogym.policies._forms import labelled
from ludogym.policies.loading import BOT_NAMES, LEARNED
from ludogym.web._names import LEVELS, NAMES, seat_labels

NOBODY = "nobody"
MAX_NAME = 16
GENTLE = ("greedy", "random")  # The first that a game has is preselected.


class Offer:
    """One game, with the options and the bots from the command line. A request can only pick among these."""

    def __init__(
        self, game: str, options: dict[str, Any], seats: Sequence[str], bots: Sequence[str], *, hint: str | None = None
    ) -> None:
        self.setup = setup = make_setup(game, **options)
        self.guide = guide_for(setup.spec)
        # The deck as it was read, so that no request makes the server open a file.
        self._options = options | ({"deck": setup.options["deck"]} if "deck" in options else {})
        self.own_bots = fitting_bots([spec for spec in bots if spec not in BOT_NAMES], setup)
        self._seats, self._preferred = seats, bots
        self.adviser = hint if hint and fitting_bots([hint], setup) else None
        self._by_name = {name: name for name in (*BOT_NAMES, *LEARNED)}  # A stored game can seat only these.
        for spec in self.own_bots:
            if self._by_name.setdefault(name := labelled(spec).label or spec, spec) != spec:
                raise LudogymError(f"two bots are called {shown(name)}; choose another label")

    @cached_property
    def bots(self) -> dict[str, str]:
        """Each bot's id in a request, and what it loads."""
        own = {f"own-{index}": spec for index, spec in enumerate(self.own_bots)}
        return {name: name for name in fitting_bots(BOT_NAMES, self.setup)} | own

    @cached_property
    def page(self) -> dict[str, Any]:
        setup, manual, ids = self.setup, self.guide, {spec: key for key, spec in self.bots.items()}
        opponent = next(spec for spec in (*self._preferred, *GENTLE) if spec in ids)
        seats = self._seats or [PERSON, *[opponent] * (setup.num_players - 1)]
        taken = {side: ids.get(spec, PERSON) for side, spec in zip(setup.seat_sides, seats, strict=True)}
        first = setup.options.get("first_player")
        return {
            "name": setup.game,
            "title": manual.title,
            "tagline": manual.tagline,
            "cover": _art(manual.cover, 300, 130),
            "rules": [{"heading": rule.heading, "text": rule.text, "art": _art(rule.art)} for rule in manual.rules],
            "places": [
                {
                    "name": (manual.characters or NAMES)[place],
                    "art": _art(manual.portraits[place] if manual.portraits else None),
                    "who": taken.get(place, NOBODY),
                }
                for place in range(len(manual.characters) or self._table_sizes[-1])
            ],
            "characters": bool(manual.characters),
            "takers": [
                [PERSON, "A person"],
                *([key, _bot_title(spec)] for key, spec in self.bots.items()),
                [NOBODY, "A dummy" if manual.characters else "Nobody"],
            ],
            "choices": [
                {"option": option, "label": label, "values": list(values.items()), "value": setup.options[option]}
                for option, (label, values) in self._choices().items()
            ],
            "first": manual.characters.index(first) if first in manual.characters else first,
            "picks_first": "first_player" in setup.options,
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
        bots = iter(seat_bots([self.bots[takers[place]] for place in taken if takers[place] != PERSON], setup))
        players = [
            next(bots) if takers[place] != PERSON else Player(f"{name} ({PERSON})" if name else PERSON)
            for place, name in zip(taken, names, strict=True)
        ]
        if not characters:
            sides = [name or NAMES[place] for name, place in zip(names, taken, strict=True)]
            if len(set(sides)) < len(sides):
                raise LudogymError("two players have the same name; change one of them")
            setup = replace(setup, sides=sides)
        return setup, players, seat_labels(setup, [player.name for player in players])

    def seat_again(self, setup: Setup, names: Sequence[str]) -> list[Player]:
        """The players that a stored game names. A name loads nothing that the command line has not named too."""
        bots = [name for name in names if not is_person(name)]
        if missing := [name for name in bots if name not in self._by_name]:
            raise LudogymError(
                f"this game needs the bot {shown(missing[0])}. Start ludogym play again with --bot and that bot"
            )
        seated = iter(seat_bots([self._by_name[name] for name in bots], setup))
        return [Player(name) if is_person(name) else next(seated) for name in names]

    @cached_property
    def _table_sizes(self) -> list[int]:
        """The numbers of players that the game takes, with this deck."""
        if "num_players" not in self.setup.options:
            return [self.setup.num_players]
        unseated = {name: value for name, value in self._options.items() if name not in ("characters", "first_player")}
        sizes = []
        for size in range(1, MAX_SEATS + 1):
            with suppress(LudogymError):
                sizes.append(make_setup(self.setup.game, **unseated | {"num_players": size}).num_players)
        return sizes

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
        if len(taken) not in self._table_sizes:
            sizes = listing([str(size) for size in self._table_sizes]).replace(" and ", " or ")
            raise LudogymError(f"the number of players in {self.guide.title} is {sizes}. Choose who else is playing")
        if "num_players" in self.setup.options:
            chosen["num_players"] = len(taken)
        if characters:
            chosen["characters"] = [characters[place] for place in taken]
        if "first_player" in self.setup.options:
            chosen["first_player"] = None if first is None else characters[first] if characters else taken.index(first)
        return make_setup(self.setup.game, **chosen)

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
    if spec in BOT_NAMES:
        return f"{LEVELS[spec].capitalize()} bot ({spec})"
    return f"Your bot: {printable(labelled(spec).label or spec)}"


def _check_name(name: Any) -> str:
    if not isinstance(name, str) or len(name) > MAX_NAME or not name.isprintable():
        raise LudogymError(f"a name is at most {MAX_NAME} printable characters, not {shown(name)}")
    return name.strip()
