"""`ludogym/Text-v0`: any registered game as a Gymnasium environment with text in and text out."""

import string
from typing import Any, NoReturn

import gymnasium
from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory

from ludogym.envs._text.prompts import Decision, view_text
from ludogym.envs._text.replies import Unusable
from ludogym.envs.adapters._settings import Loader
from ludogym.envs.adapters.single import CardGameEnv, Info
from ludogym.envs.errors import IllegalActionError, printable, shown
from ludogym.envs.setup import Setup

_SAMPLED_LENGTH = 64
_NO_CHOICE = "The game ended before you had a choice to make. Any reply ends the episode."


class AnyText(spaces.Text):
    """Every `str`, of any length and in any script. A sample is short, and in ASCII."""

    def __init__(self, seed: Any = None) -> None:
        super().__init__(_SAMPLED_LENGTH, min_length=0, charset=string.printable, seed=seed)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __repr__(self) -> str:
        return "AnyText()"


@create_shared_memory.register(AnyText)
def _no_shared_memory(space: AnyText, *arguments: Any, **keywords: Any) -> NoReturn:
    """`AsyncVectorEnv` then advises `shared_memory=False`. With a plain `Text`, it would return stale text."""
    raise gymnasium.error.CustomSpaceError("text of any length does not fit in shared memory")


class TextEnv(CardGameEnv):
    """A game in words, for language models. `gym.make("ludogym/Text-v0", game="facestamp")` makes one.

    An observation tells what has happened since the seat's last decision, its view of the table, and its legal moves,
    numbered from 1. An action is a reply that names one of them. A forced move is played for the agent.

    Beside `CardGameEnv`'s keys, `info` has `rules`, `legal_moves` (their words, as a tuple) and `problem`: why the last
    reply could not be used, or "" if it could.

    Args:
        setup: The game and its options.
        opponents: As for `CardGameEnv`.
        seat: As for `CardGameEnv`.
        on_illegal: What an unreadable or illegal reply does: "forfeit" the game, "raise", or "replace" it with a random
            legal move.
        render_mode: As for `CardGameEnv`.
        render_all_hands: As for `CardGameEnv`.
        load_opponents: As for `CardGameEnv`.
    """

    def __init__(
        self,
        setup: Setup,
        opponents: Any = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        render_all_hands: bool = False,
        *,
        load_opponents: Loader | None = None,
    ) -> None:
        super().__init__(
            setup, opponents, seat, on_illegal, render_mode, render_all_hands, load_opponents=load_opponents
        )
        self.observation_space = AnyText()
        self.action_space = AnyText()
        self._rules = setup.rules()
        self._told = [0] * setup.num_players  # How many sentences of its history each seat has been shown.
        self._batch._keep_words()

    def step(self, action: str) -> tuple[str, float, bool, bool, Info]:
        """Play the move that a reply names, and play on until the caller has a choice again or the game is over.

        Args:
            action: The reply: a move's number or its words, alone or after any reasoning.

        Returns:
            The observation, the reward of the seat that acted, whether the game is over, False, and the info.
        """
        return self._alone(self._answer, action)

    def _reset(self, seed: int | None, options: Any) -> tuple[str, Info]:
        first = super()._reset(seed, options)[1]
        self._told = [0] * self.setup.num_players
        last = self._play_forced_moves(first)
        self._playing = True  # Even if the game is over already, its reward must come from a step.
        if self.game.is_over:
            text, info = self._in_words(first | {"player": last["player"], "action_mask": last["action_mask"]})
            return f"{text}\n\n{_NO_CHOICE}", info
        return self._in_words(last)

    def _answer(self, reply: Any) -> tuple[str, float, bool, bool, Info]:
        if not self._playing:
            raise gymnasium.error.ResetNeeded("no game is in play: call reset()")
        if not isinstance(reply, str):
            raise IllegalActionError(f'an action here is a str, such as "1", not {shown(reply)}')
        game = self.game
        actor = self._player
        found = 0 if game.is_over else Decision(game).read(reply)
        problem = found.reason if isinstance(found, Unusable) else ""
        if problem and self.on_illegal == "raise":
            raise IllegalActionError(f"the reply could not be used: {printable(problem)}")
        never_legal = self.setup.num_actions
        info = self._finish_step(never_legal if isinstance(found, Unusable) else found)[-1]
        text, info = self._in_words(self._play_forced_moves(info), problem)
        if self.on_illegal == "replace":
            info["replaced_action"] = bool(problem)
        return text, float(info["rewards"][actor]), not self._playing, False, info

    def _play_forced_moves(self, info: Info) -> Info:
        """Play on while the caller has only one legal move. Returns the latest info."""
        while len(legal := self.game.legal_actions()) == 1:
            info = self._finish_step(legal[0])[-1]
        return info

    def _in_words(self, info: Info, problem: str = "") -> tuple[str, Info]:
        game = self.game
        seat = self._player
        history = self._batch._keep_words().lines(self.setup, 0, seat)
        news = history[self._told[seat] :]
        since = "since your last decision" if self._told[seat] else "so far"
        self._told[seat] = len(history)
        if game.is_over:
            text = view_text(game, seat, news, since)
            moves = []
        else:
            decision = Decision(game)
            text = decision.text(news, since)
            moves = decision.moves
        return text, info | {"rules": self._rules, "legal_moves": tuple(moves), "problem": problem}
