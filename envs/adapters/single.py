"""The Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ludogym.envs._engine.kernels import DEAL_NEXT, REFUSED, STAY
from ludogym.envs._engine.turns import DEAL_SEEDED, HAS_WON, IS_OVER, NO_BOT, PAUSED, RESUME, SEAT, direct_turn_one
from ludogym.envs.adapters._fused import fixed_seat, is_fused
from ludogym.envs.adapters._illegal import replacements
from ludogym.envs.adapters._reset_options import read_options
from ludogym.envs.adapters._settings import ON_ILLEGAL as ON_ILLEGAL, Loader, Settings, make_observation_space
from ludogym.envs.adapters.rendering import RENDER_FPS, RENDER_MODES, Renderer
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import MAX_SEATS
from ludogym.envs.batch import Batch
from ludogym.envs.game import ONLY_ROW, Game, check_action, check_seed
from ludogym.envs.setup import Setup

Info = dict[str, Any]
_FLOAT32 = np.dtype(np.float32)
_INT8 = np.dtype(np.int8)
_ONLY_SEAT = [np.array([seat]) for seat in range(MAX_SEATS)]


class CardGameEnv(Settings, gymnasium.Env[Any, Any]):
    """One seat against virtual players, or with `opponents=None` every seat in turn. `gym.make(id)` makes one.

    Args:
        setup: The game and its options.
        opponents: One bot for all the other seats, or a list with one for each, in play order from the learner.
            None, alone or in the list, leaves those seats to the caller.
        seat: The learner's seat. By default each game draws one.
        on_illegal: What a masked action does: "forfeit" the game, "raise", or "replace" it with a random legal one.
        render_mode: "ansi", "rgb_array", "human" or None.
        render_all_hands: Whether rendering shows the hidden cards too.
        mask_in: With "observation", an observation is a dict of `observation` and `action_mask`.
        events: How many of the seat's latest events `info["events"]` holds; 0 for none.
        load_opponents: Turns `(opponents, setup)` into policy objects. `gym.make` gives one that takes every form of
            bot; without it, opponents must be such objects already.

    Attributes:
        setup: The game and its options.
        layout: The observation's named slices.
        state_space: The space of `state()`.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        setup: Setup,
        opponents: Any = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        render_all_hands: bool = False,
        *,
        mask_in: str = "info",
        events: int = 0,
        load_opponents: Loader | None = None,
    ) -> None:
        self.setup = setup
        self.layout = setup.layout
        self.observation_space = make_observation_space(setup, mask_in)
        self.action_space = setup.action_space()
        self.state_space = setup.state_space()
        renderer = Renderer(render_mode, render_all_hands)
        self._configure(Batch(setup, 1), opponents, seat, on_illegal, renderer, mask_in, events, load_opponents)
        self._player = 0

    @property
    def game(self) -> Game:
        """A copy of the game in play."""
        return self._batch.game(0)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """Start a game, and let the virtual players move until it is the caller's turn.

        Args:
            seed: Fixes this game and those of later resets without a seed.
            options: `{"game": game}` starts from a copy of that `Game`, in its seat to act unless `seat` is fixed.

        Returns:
            The observation and the info.
        """
        return self._alone(self._reset, seed, options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Play an action, and let the virtual players move until it is the caller's turn or the game is over.

        Args:
            action: A whole number of the action space.

        Returns:
            The observation, the reward of the seat that acted, whether the game is over, False, and the info.
        """
        setup = self.setup
        batch = self._batch
        lock = self._batch.lock
        if not lock.acquire(False):  # `_alone`, written out: two more calls would slow the step.
            self._wait_for_lock()
        try:
            self._busy = True
            if not self._playing:
                raise gymnasium.error.ResetNeeded("no game is in play: call reset()")
            if type(action) is not int or not 0 <= action < setup.num_actions:
                action = check_action(setup, action)
            if is_fused(batch, self._seating):
                return self._turn(action, self._player, 0) or self._finish_step(action)
            return self._finish_step(action)
        finally:
            self._busy = False
            lock.release()

    def action_masks(self) -> Array:
        """The legal actions as booleans, under the name that sb3-contrib looks for."""
        return self._batch.look(seat=self._player)[1][0]

    def state(self) -> Array:
        """The acting seat's observation followed by the hidden cards, for critics."""
        return self._batch.reveal()[0]

    def render(self) -> Any:
        """The view of the seat in `info["player"]`: text, an RGB array, or None where a window shows it."""
        return self._renderer.render(self.game, self._player)

    def close(self) -> None:
        """Close the window, and tell bots with memory of a game that is left unfinished."""
        self._renderer.close()
        self._close_games(self._batch.all_rows)

    def _reset(self, seed: int | None, options: Any) -> tuple[Any, Info]:
        batch = self._batch
        rows = self._batch.all_rows
        seating = self._seating
        game = None if options is None else read_options(options, self.setup, "game").get("game")
        if game is not None:
            batch.check_games([game])
        seeds = self._seeds(seed)
        self._playing = False
        if game is None and is_fused(batch, seating):
            order, seed = (DEAL_NEXT, 0) if seeds is None else (DEAL_SEEDED, int(seeds[0]))
            seen, *_, info = self._turn(order, fixed_seat(seating), seed)
            if seating:
                seating.keep_seats(self._player)
            self._started = self._playing = True
            return seen, info
        self._close_games(rows)
        if game is None:
            batch.deal(seeds)
        else:
            batch.load([game], seeds=seeds)
        self._started = True
        if self._seating:
            self._seating.sit(rows, loaded=game is not None)
            self._seating.play_until_learner(rows)
        self._playing = True
        return self._report(ended=False)

    def _turn(self, order: int, seat: int, seed: int) -> Any:
        """A whole step or deal in one compiled call. Returns None, with nothing changed, for an illegal action."""
        batch = self._batch
        setup = self._batch.setup
        log = self._batch._log
        bot = self._seating and self._seating.bot
        seen = np.empty(setup.layout.size, _FLOAT32)
        mask = np.empty(setup.num_actions, _INT8)
        shares = np.zeros(len(setup.sides))
        rewards = np.zeros(setup.num_players)
        kernel = direct_turn_one(setup.kernels, log is not None)
        others = bot.argument() if bot else NO_BOT
        while True:
            events = log and log.argument()
            found = kernel(
                batch.states, setup.kit, setup.blank, others, events, order, seat, seed, seen, mask, shares, rewards
            )
            if found == REFUSED:
                return None
            if log is None or not found & PAUSED:
                break
            log.grow(batch.states, 0)
            order = RESUME if order >= 0 or order == RESUME else STAY
            seat = found & SEAT
        batch._dealt = True
        self._player = found & SEAT
        info = self._info(mask, shares, rewards)
        if self._has_extras:
            seen = self._with_extras(seen, info)
        if not found & IS_OVER:
            return seen, 0.0, False, False, info
        self._playing = False
        info["is_success"] = bool(found & HAS_WON)
        return seen, rewards.item(seat), True, False, info

    def _finish_step(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        """A step that needs Python: for a user's bot, for several bots, or for an action that is not legal."""
        batch = self._batch
        actor = self._player
        replaced = not batch.over()[0] and self._play(action)
        self._playing = False  # Stays so if a virtual player fails, since the turn is then not the learner's.
        if self._seating:
            self._seating.play_until_learner(batch.all_rows)
        if ended := bool(batch.over()[0]):
            self._close_games(batch.all_rows)
        self._playing = not ended
        seen, info = self._report(ended, replaced)
        return seen, float(info["rewards"][actor]), ended, False, info

    def _play(self, action: int) -> bool:
        """Play the action, or deal with a masked one as `on_illegal` says. Returns whether it was replaced."""
        batch = self._batch
        replace = self._on_illegal == "replace" and batch.first_illegal([action]) is not None
        batch.play(replacements(batch, batch.all_rows) if replace else [action], forfeit=self._on_illegal == "forfeit")
        return replace

    def _seeds(self, seed: int | None) -> Any:
        """The next game's seed in a list, or None if it follows from the last game's."""
        seeds: Any = None
        if seed is not None:
            seeds = [check_seed(seed)]
            gymnasium.Env.reset(self, seed=int(seed))
            self._seeded[0] = True
        elif self._own_generator or not self._seeded[0]:
            seeds = self._unasked_seeds(self._batch.all_rows)
        self._own_generator = False
        return seeds

    def _info(self, mask: Array, shares: Array, rewards: Array) -> Info:
        return {
            "action_mask": mask,
            "player": self._player,
            "rewards": rewards,
            "shares": shares,
            "illegal_action": False,
            "is_success": False,
        }

    def _report(self, ended: bool, replaced: bool = False) -> tuple[Any, Info]:
        batch = self._batch
        self._player = seat = int(self._seating.learners[0] if self._seating else batch.players()[0])
        observations, masks, _ = batch.look(seat=seat)
        info = self._info(masks[0].astype(np.int8), np.zeros(len(self.setup.sides)), np.zeros(self.setup.num_players))
        if ended:
            shares, rewards = batch.score()
            info.update(shares=shares[0], rewards=rewards[0], illegal_action=bool(batch.states["forfeited"][0]))
            info["is_success"] = bool(shares[0, self.setup.seat_sides[seat]])
        return self._with_extras(observations[0], info, replaced) if self._has_extras else observations[0], info

    def _with_extras(self, observation: Array, info: Info, replaced: bool = False) -> Any:
        """Add to the info what the options ask for, and return the observation in its space's form."""
        if self._events and (log := self._batch._log):
            info["events"] = log.last(ONLY_ROW, _ONLY_SEAT[self._player], self._events)[0]
        if self._on_illegal == "replace":
            info["replaced_action"] = replaced
        if self.render_mode == "human":
            self.render()
        if self._mask_in == "info":
            return observation
        return {"observation": observation, "action_mask": info["action_mask"].copy()}
