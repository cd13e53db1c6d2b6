"""What the start page offers for one game, and how a person's answers on it become a setup and players."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from ludogym._play.adviser import load_judge
from ludogym._play.sitting import PERSON, Player, fitting_bots, is_person, seat_bots
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.authoring.words import listing
from ludogym.envs.errors import LudogymError, PolicyError, one_of, shown
from ludogym.envs.pictures.guide import guide_for
from ludogym.envs.pictures.scene import Scene, Shape, at
from ludogym.envs.pictures.svg import to_svg
from ludogym.envs.setup import Setup, make_setup
from ludogym.policies._forms import labelled
from ludogym.policies._shipped import shipped_networks
from ludogym.policies.loading import BOT_NAMES
from ludogym.web._names import LEVELS, MAX_NAME, NAMES, SPARE_NAMES, clean_name, public_name, seat_labels, with_names

NOBODY = "nobody"
GENTLE = ("greedy", "random")  # The first of these that can play a game is its preselected opponent.


class Offer:
    """One game, with the options and the bots from the command line. A request can only pick among these.

    Args:
        game: The game's name.
        options: The game's options from the command line.
        seats: "person" or a bot for each seat, to preset the start page; empty for its default.
        bots: The bots that the command line names. Those that fit the game are added to the menus.
        hint: The bot that gives hints and reviews, if it fits the game.
        quick_handover: Whether the start page presets the quick handover, which has no decoys.
    """

    def __init__(
        self,
        game: str,
        options: dict[str, Any],
        seats: Sequence[str],
        bots: Sequence[str],
        *,
        hint: str | None = None,
        quick_handover: bool = False,
    ) -> None:
        self.setup = setup = make_setup(game, **options)
        self.guide = guide_for(setup.spec)
        self.own_bots = fitting_bots([spec for spec in bots if spec not in BOT_NAMES], setup)
        self.adviser = None
        with suppress(LudogymError):
            if hint:
                load_judge(hint, setup)
                self.adviser = hint
        self.quick_handover = quick_handover
        # The deck is kept as it was read, so that no request makes the server open a file.
        self._options = options | ({"deck": setup.options["deck"]} if "deck" in options else {})
        self._seats = seats
        self._preferred = bots
        # Each bot's spelling by its name in a record. A stored game can seat only these.
        self._by_name = {name: name for name in (*BOT_NAMES, *shipped_networks(setup.game))}
        for spec in self.own_bots:
            if self._by_name.setdefault(name := labelled(spec).label or spec, spec) != spec:
                raise LudogymError(f"two bots are called {shown(name)}; choose another label")

    @cached_property
    def bots(self) -> dict[str, str]:
        """The spelling of each bot in the menus, by the id that a request uses for it."""
        own = {f"own-{index}": spec for index, spec in enumerate(self.own_bots)}
        return {name: name for name in fitting_bots(BOT_NAMES, self.setup)} | own

    @cached_property
    def page(self) -> dict[str, Any]:
        """All that the start page needs to draw this game's form, as JSON."""
        setup = self.setup
        guide = self.guide
        ids = {spec: key for key, spec in self.bots.items()}
        opponent = next(spec for spec in (*self._preferred, *GENTLE) if spec in ids)
        seats = self._seats or [PERSON, *[opponent] * (setup.num_players - 1)]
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
                for place in range(len(guide.characters) or self._table_sizes[-1])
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
            "picks_first": "first_player" in setup.options,
            "longest_name": MAX_NAME,
            "spare_names": SPARE_NAMES,
            "has_decoys": guide.decoy_hand is not None,
            "quick": self.quick_handover,
        }

    def seat(self, places: Any, options: Any, first: Any) -> tuple[Setup, list[Player], list[str]]:
        """Check the start page's answers, and return the setup, the players, and a label for each seat."""
        count = len(self.page["places"])
        if not isinstance(places, list) or len(places) != count or not all(isinstance(one, dict) for one in places):
            raise LudogymError(f"places must list {count} objects, one for each place at the table")
        takers = [one_of("who", place.get("who"), [PERSON, *self.bots, NOBODY]) for place in places]
        taken = [place for place, who in enumerate(takers) if who != NOBODY]
        setup = self._setup_for(taken, options, first)
        bots = iter(_load_bots([self.bots[takers[place]] for place in taken if takers[place] != PERSON], setup))
        players = [_person(places[place]) if takers[place] == PERSON else next(bots) for place in taken]
        names = [player.name for player in players]
        setup = with_names(setup, names)
        if len(set(setup.sides)) < len(setup.sides):
            raise LudogymError("two people have the same name; change one of them")
        return setup, players, seat_labels(setup, names)

    def seat_again(self, setup: Setup, names: Sequence[str]) -> list[Player]:
        """The players that a stored game names. A name loads nothing that the command line has not named too."""
        bots = [name for name in names if not is_person(name)]
        if missing := [name for name in bots if name not in self._by_name]:
            raise LudogymError(
                f"this game needs the bot {shown(public_name(missing[0]))}. "
                "Start ludogym play again with --bot and that bot"
            )
        seated = iter(_load_bots([self._by_name[name] for name in bots], setup))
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
        """The setup for the places that are `taken`, the chosen `options` and the place that starts, or None."""
        if not isinstance(options, dict):
            raise LudogymError(f"options must be an object, not {shown(options)}")
        chosen = dict(self._options)
        choices = self._choices()
        characters = self.guide.characters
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
        """Each option's label and values. The command line's value is added: a user's deck may have 13 gifts."""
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
    return f"Your bot: {public_name(labelled(spec).label or spec)}"


def _person(place: dict[str, Any]) -> Player:
    name = clean_name(place.get("name", ""))
    return Player(f"{name} ({PERSON})" if name else PERSON)


def _load_bots(specs: Sequence[str], setup: Setup) -> list[Player]:
    """Why a bot does not load may quote its command or its code. The server keeps a `PolicyError` from the page."""
    try:
        return seat_bots(specs, setup)
    except LudogymError as error:
        raise PolicyError(str(error)) from error
