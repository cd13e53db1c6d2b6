"""The checking process: it plays random games at each table, and writes its counts or the first fault as JSON."""

import json
import random
import sys
from collections import Counter
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from ludogym.envs._check.referee import Fault, Playing, Referee, changed_fields
from ludogym.envs._check.secrecy import SEED_BITS, check_events, check_twin
from ludogym.envs._check.trail import MOST_DECISIONS, Line, Trail
from ludogym.envs._states.saving import dump_state, load_state
from ludogym.envs.authoring.table import Status
from ludogym.envs.errors import LudogymError
from ludogym.envs.game import Game
from ludogym.envs.registry import GAMES, Entry
from ludogym.envs.setup import Setup, load_setup

POSITIONS_A_GAME = 4  # So many decisions of each game get the costly checks: saving, words and twins.
FEWEST_TWINS = 50  # With fewer, chance could explain that `redeal` never changed a secret.
_EVENT_FIELDS = ("event", "event_who", "event_card", "event_where", "event_detail")


class TableCheck:
    """The checks of one set of options."""

    def __init__(self, setup: Setup, trail: Trail, table: int, rng: random.Random) -> None:
        self.referee = Referee(setup, trail, table)
        self.counts: Counter[str] = Counter()
        self._setup = setup
        self._rng = rng
        self._secrets: set[bytes] = set()
        self._was_secret_redealt = False
        self._again = self.referee.guarded("configure", Line(0), load_setup, setup.game, setup.options)
        if (self._again.blank.tobytes(), self._again.kit.tobytes()) != (setup.blank.tobytes(), setup.kit.tobytes()):
            raise Fault("gives another blank state or kit each time, or its Setup's `options` leave an option out")

    def play(self, seed: int) -> None:
        """Play and check one game. Every other game favours some actions strongly, which reaches rarer positions."""
        referee = self.referee
        rng = self._rng
        weights = [rng.lognormvariate(0, 2 * (seed % 2)) for _ in range(self._setup.num_actions)]
        playing = referee.blank(seed)
        decisions: list[Any] = []
        referee.advance(playing, None, self._check_event)
        while True:
            for seat in range(self._setup.num_players):
                referee.observation(playing, seat)
            secrets = referee.secrets(playing)
            if playing["status"] == Status.OVER:
                break
            if len(decisions) == MOST_DECISIONS:
                referee.fail("proceed", playing.line, f"has not finished after {MOST_DECISIONS:,} random decisions")
            if len(self._secrets) < 2:
                self._secrets.add(secrets.tobytes())
            decisions.append(playing.copy())
            actions = referee.game(playing).legal_actions()
            referee.advance(playing, rng.choices(actions, [weights[each] for each in actions])[0], self._check_event)
        referee.check_payoffs(playing)
        self._check_position(playing)
        for number, decision in enumerate(rng.sample(decisions, min(POSITIONS_A_GAME, len(decisions)))):
            self._check_position(decision)
            self._check_forfeit(decision)
            self._check_secrecy(decision, picture=number == 0)
        deals = referee.blank(seed + 1), referee.blank(seed)
        self.counts["event_comparisons"] += check_events(referee, deals, self._any_seat(), rng)
        self._check_replay(playing)
        self.counts.update(games=1, decisions=len(decisions))

    def check_redeal_acts(self) -> None:
        """A `redeal` that does nothing would pass every comparison of twins, and search would see the true cards."""
        if len(self._secrets) > 1 and self.counts["twins"] >= FEWEST_TWINS and not self._was_secret_redealt:
            problem = f"left what `reveal` writes unchanged in all of {self.counts['twins']} positions"
            self.referee.fail("redeal", self._last_twin, f"{problem}, so it deals no hidden card anew")

    def _any_seat(self) -> int:
        return self._rng.randrange(self._setup.num_players)

    def _check_event(self, playing: Playing) -> None:
        for seat in range(self._setup.num_players if self._setup.events else 0):
            self.referee.witnessed(playing, seat)
        self.referee.words("narrate", playing, self._rng.choice([None, self._any_seat()]))

    def _check_position(self, playing: Playing) -> None:
        """The position must have words, pass the game's own `check`, and come back whole from a saved game."""
        referee = self.referee
        setup = self._setup
        for viewer in (None, *range(setup.num_players)):
            referee.words("text", playing, viewer)
        described = Counter(referee.words("describe", playing, each) for each in referee.game(playing).legal_actions())
        for words in (words for words, count in described.items() if count > 1):
            raise Fault(f"calls several legal actions {words!r}, so a person or a language model cannot choose")
        referee.guarded("check", playing.line, setup.spec.check, setup, referee.game(playing).state)
        try:
            loaded = load_state(self._again, json.loads(json.dumps(dump_state(setup, playing.states))))
        except LudogymError as error:
            referee.fail("State", playing.line, f"cannot be saved and loaded: {error}")
        if changed := changed_fields(playing.states, loaded, _EVENT_FIELDS):
            referee.fail("State", playing.line, f"loses {changed} when saved: a field that changes needs saved=True")

    def _check_forfeit(self, playing: Playing) -> None:
        forfeited = playing.copy()
        others = (1 << len(self._setup.sides)) - 1 - (1 << self._setup.seat_sides[playing["player"]])
        for name, value in {"status": Status.OVER, "winners": others, "forfeited": 1, "legal": 0}.items():
            forfeited.states[name] = value
        self.referee.check_payoffs(forfeited)

    def _check_secrecy(self, playing: Playing, *, picture: bool) -> None:
        referee = self.referee
        twin = referee.resampled(playing, self._rng.getrandbits(SEED_BITS))
        try:
            referee.guarded("check", twin.line, self._setup.spec.check, self._setup, referee.game(twin).state)
        except Fault as fault:
            referee.fail("redeal", twin.line, f"makes a position on which `check` fails: it {fault}")
        check_twin(referee, playing, twin, picture=picture)
        self._was_secret_redealt |= bool((referee.secrets(twin) != referee.secrets(playing)).any())
        self._last_twin = twin.line
        self.counts["twins"] += 1
        self.counts["event_comparisons"] += check_events(referee, (playing, twin), int(playing["player"]), self._rng)

    def _check_replay(self, finished: Playing) -> None:
        """One seed must give one game: the engine itself plays the same moves, and must end in the same state."""
        cause = "does not give one game for one seed. Take all chance from `roll`, and never read the last event"
        game = Game.deal(self._again, finished.line.seed)
        for action in finished.line.moves:
            if action not in game.legal_actions():
                self.referee.fail("proceed or act", finished.line, cause)
            game.step(action)
        if changed_fields(finished.states, game.states, _EVENT_FIELDS):
            self.referee.fail("proceed or act", finished.line, cause)


def check_tables(request: dict[str, Any], trail: Trail) -> Counter[str]:
    counts: Counter[str] = Counter()
    rng = random.Random(request["seed"])
    for table, options in enumerate(request["tables"]):
        trail.mark("configure", table, Line(0))
        try:
            setup = load_setup(request["entry"]["name"], options)
        except LudogymError as error:
            raise Fault(f"refuses the `options` of its own Setup: {error}") from None
        check = TableCheck(setup, trail, table, rng)
        for _ in range(request["games"]):
            check.play(rng.getrandbits(SEED_BITS))
        if request["own_tables"]:  # With a user's odd deck, the seat may well know every secret.
            check.check_redeal_acts()
        counts += check.counts
    return counts


def _import_game(entry: Entry, file: str | None) -> None:
    """Import the game's module as the parent has it. pytest gives test modules names that cannot be imported."""
    name = entry.spec.partition(":")[0]
    try:
        import_module(name)
    except ModuleNotFoundError:
        spec = spec_from_file_location(name, file)
        if spec is None or spec.loader is None:
            raise
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    GAMES[entry.name] = entry


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_bytes())
    _import_game(Entry(**request["entry"]), request["file"])
    outcome: dict[str, Any]
    try:
        outcome = {"counts": check_tables(request, Trail(folder / "trail"))}
    except Fault as fault:
        outcome = {"problem": str(fault)}
    (folder / "outcome.json").write_text(json.dumps(outcome), "utf-8")
