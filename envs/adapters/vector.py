"""The native batch behind `gym.make_vec`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ludogym.envs._engine.kernels import DEAL_NEXT, STAY
from ludogym.envs._engine.turns import SKIP, check_orders
from ludogym.envs.adapters._each_game import EachGame
from ludogym.envs.adapters._fused import is_fused, take_turns
from ludogym.envs.adapters._illegal import replacements
from ludogym.envs.adapters._reset_options import read_games, read_options, read_reset_mask, read_seeds
from ludogym.envs.adapters._settings import Loader, Settings, make_observation_space
from ludogym.envs.adapters.rendering import RENDER_FPS, RENDER_MODES, Renderer
from ludogym.envs.authoring.record import Array
from ludogym.envs.authoring.table import NOBODY
from ludogym.envs.batch import Batch
from ludogym.envs.errors import MAX_SEED, IllegalActionError, LudogymError, one_of, shown, whole_number
from ludogym.envs.game import Game
from ludogym.envs.setup import Setup

Info = dict[str, Any]

_KEYS = ("action_mask", "player", "rewards", "shares", "illegal_action", "is_success")
_FLAGS = tuple(f"_{key}" for key in _KEYS)  # Gymnasium pairs each key with the games that have it.
_NO_ROWS = np.empty(0, np.int64)


class CardGameVectorEnv(Settings, VectorEnv[Any, Array, Array]):
    """Many games, stepped together in compiled code. `gym.make_vec(id, num_envs)` makes one.

    Game `i` of a batch seeded with `s` is the single environment's game with seed `s + i`.

    Args:
        setup: The game and its options; or several that share a deck, which the games take in turn.
        num_envs: How many games.
        opponents: As for `CardGameEnv`. A bot is asked about all the games that wait for it at once.
        seat: As for `CardGameEnv`.
        on_illegal: As for `CardGameEnv`.
        autoreset_mode: "NextStep", "SameStep", "Disabled", or Gymnasium's `AutoresetMode`.
        num_threads: The most threads that a large batch is split over; by default the usable cores.
        render_mode: As for `CardGameEnv`. A window shows the first game.
        render_all_hands: As for `CardGameEnv`.
        mask_in: As for `CardGameEnv`.
        events: As for `CardGameEnv`.
        copy: If false, each call writes its observations and masks over those that the last one returned.
        max_episode_steps: Truncate a game after this many steps, as Gymnasium's `TimeLimit` does.
        load_opponents: As for `CardGameEnv`.

    Attributes:
        setup: The game and its options; of several, the one with the most players.
        layout: The observation's named slices.
        single_state_space: The space of one row of `state()`.
        batch: The games themselves.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        setup: Setup | Sequence[Setup],
        num_envs: int = 1,
        opponents: Any = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        num_threads: int | None = None,
        render_mode: str | None = None,
        render_all_hands: bool = False,
        *,
        mask_in: str = "info",
        events: int = 0,
        copy: bool = True,
        max_episode_steps: int | None = None,
        load_opponents: Loader | None = None,
    ) -> None:
        self.batch = Batch(setup, num_envs, num_threads)
        self.setup = self.batch.setup
        self.layout = self.batch.setup.layout
        self.num_envs = self.batch.size
        self.single_observation_space = make_observation_space(self.setup, mask_in)
        self.single_action_space = self.setup.action_space()
        self.single_state_space = self.setup.state_space()
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        mode = autoreset_mode.value if isinstance(autoreset_mode, AutoresetMode) else autoreset_mode
        self.autoreset_mode = AutoresetMode(one_of("autoreset_mode", mode, [each.value for each in AutoresetMode]))
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.copy = one_of("copy", copy, (True, False))
        unlimited = max_episode_steps in (None, -1)  # `gym.make` spells "no limit" both ways.
        self._limit = 0 if unlimited else whole_number("max_episode_steps", max_episode_steps, 1, MAX_SEED // 2)
        self._lengths = np.zeros(self.num_envs if self._limit else 0, np.int64)
        self._ended = _NO_ROWS  # The games whose end was reported, and that were not dealt again.
        self._players = np.zeros(self.num_envs, np.int64)
        self._all_flags = np.ones((len(_FLAGS), self.num_envs), np.bool_)
        self._reused: tuple[Array, Array] | None = None
        self._last_seeds = np.zeros(self.num_envs, np.uint64)
        self._own_attributes: dict[tuple[str, int], Any] = {}
        renderer = Renderer(render_mode, render_all_hands)
        self._configure(self.batch, opponents, seat, on_illegal, renderer, mask_in, events, load_opponents)

    @cached_property
    def observation_space(self) -> gymnasium.Space[Any]:  # type: ignore[override]
        """Made on demand: its bounds take more memory than the games do."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        """Start games, and let the virtual players move until each waits for the caller.

        Args:
            seed: One number, or a list with a number or None for each game.
            options: `"reset_mask"` picks the games to start, as booleans. `"game"` is a `Game` to start from, or a
                list with a `Game` or None for each row.

        Returns:
            The observations and the info, of every game.
        """
        return self._alone(self._reset, seed, options)

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        """Play an action in each game, and let the virtual players move until each waits for the caller or is over.

        Args:
            actions: One whole number a game. If any is refused, no game changes.

        Returns:
            The observations, the rewards of the seats that acted, `terminated`, `truncated`, and the info.
        """
        return self._alone(self._step, actions)

    def action_masks(self) -> Array:
        """The legal actions as booleans, a row a game."""
        return self.batch.masks()

    def state(self) -> Array:
        """Each acting seat's observation followed by the hidden cards, for critics."""
        return self.batch.reveal()

    def get_game(self, index: int) -> Game:
        """A copy of one game in play.

        Args:
            index: Its row in the batch.
        """
        return self.batch.game(index)

    def call(self, name: str, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """Call a method of the single environment for each game, or read an attribute, as `SyncVectorEnv` does.

        Args:
            name: Such as "action_masks", "state", "render", "game" or "opponents".
            *arguments: For the method.
            **keywords: For the method.

        Returns:
            One result a game.
        """
        return tuple(EachGame(self).call(name, *arguments, **keywords))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The same as `call(name)`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute for each game. Games may differ in `opponents`, and share the other settings.

        Args:
            name: Such as "opponents", "seat" or "on_illegal".
            values: One for all games, or a list or tuple with one for each.
        """
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise LudogymError(f"set_attr takes one value, or a list of {self.num_envs}, one a game, not {len(values)}")
        EachGame(self).set(name, values)

    def render(self) -> Any:
        """A text or RGB array for each game, or None where a window shows the first."""
        if self.render_mode in (None, "human"):
            return self._render_game(0)
        return tuple(map(self._render_game, range(self.num_envs)))

    def close_extras(self, **kwargs: Any) -> None:
        """What `close` does: close the window, and tell bots with memory of the games that are left unfinished."""
        if hasattr(self, "_started"):  # Gymnasium also closes an environment whose constructor raised.
            self._renderer.close()
            self._close_games(self.batch.all_rows)

    def _render_game(self, row: int) -> Any:
        return self._renderer.render(self.get_game(row), int(self._players[row]))

    def _reset(self, seed: Any, options: Any) -> tuple[Any, Info]:
        asked = read_options(options, self.setup, "game", "reset_mask")
        picked = read_reset_mask(asked, self.num_envs)
        if not self._playing and not picked.all():
            raise gymnasium.error.ResetNeeded("reset every game before you reset only some")
        self._start(picked, seed, asked)
        self._ended = self._ended[~picked[self._ended]]
        if self._limit:
            self._lengths[picked] = 0
        observations, masks, players, _ = self._reach_caller(self._reusable())
        info = self._report(masks, players, np.zeros(self.num_envs, np.bool_), _NO_ROWS)[1]
        if self._has_extras:
            self._add_extras(info, _NO_ROWS)
        return self._hand_over(observations, info), info

    def _step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        orders = self._orders(actions)
        dealt = self._ended
        replaced = _NO_ROWS if self._on_illegal == "forfeit" else self._judge(orders)
        self._playing = False  # Stays so if a virtual player fails, since the turn is then not the learner's.
        observations, rewards, ended, info = self._take_turns(orders, dealt)
        truncated = self._count_step(dealt) if self._limit else np.zeros(self.num_envs, np.bool_)
        if self._has_extras:
            self._add_extras(info, replaced)
        if len(self._ended):
            self._close_games(self._ended)
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                info = self._deal_at_once(observations, info, ended | truncated)
        return self._hand_over(observations, info), rewards, ended, truncated, info

    def _take_turns(self, orders: Array, dealt: Array) -> tuple[Array, Array, Array, Info]:
        """The observations, the rewards of the seats that acted, which games have ended, and the info."""
        if is_fused(self.batch, self._seating):
            turns = take_turns(self.batch, self._seating, orders, self._players, self._reusable())
            observations, masks, players, own, shares, rewards, (ended, illegal, won) = turns
            self._ended = ended.nonzero()[0]
            return observations, own, ended, self._info(masks, players, rewards, shares, illegal, won)
        if self._seating is None:
            observations, masks, players, ended = self.batch.advance(orders, out=self._reusable())
        else:
            moving = np.flatnonzero(orders != DEAL_NEXT)
            self.batch.play(orders[moving], moving, forfeit=True)
            self._deal_next(dealt)
            observations, masks, players, ended = self._reach_caller(self._reusable())
        ended[dealt] = False  # A game that ends before the caller's first turn is reported by the next step.
        self._ended = ended.nonzero()[0]
        own, info = self._report(masks, players, ended, self._ended)
        return observations, own, ended, info

    def _start(self, picked: Array, seed: Any, options: Mapping[str, Any]) -> None:
        """Deal or load the picked games, and seat the learner. Bad input is refused before any game changes."""
        batch = self.batch
        seeds, given = read_seeds(seed, self.num_envs)
        games, loaded = read_games(options, batch, picked)
        if isinstance(seed, Integral):
            VectorEnv.reset(self, seed=int(seed))
        self._seeded |= picked & given
        unasked = picked & ~given & (self._own_generator | ~self._seeded)
        if unasked.any():
            seeds[unasked] = self._unasked_seeds(np.flatnonzero(unasked))
        self._own_generator = self._playing = False
        new = np.flatnonzero(picked & (given | unasked))
        following = np.flatnonzero(picked & ~given & ~unasked)
        self._last_seeds[new] = seeds[new]
        self._close_games(np.flatnonzero(picked))
        batch.deal(seeds[new], new if self._started else None)
        batch.deal(None, following)
        if games:
            batch.load(games, np.flatnonzero(loaded), batch.states["seed"][loaded])
        self._started = True
        if self._seating:
            self._seating.sit(np.flatnonzero(picked & ~loaded))
            self._seating.sit(np.flatnonzero(loaded), loaded=True)

    def _orders(self, actions: Any) -> Array:
        """The checked actions, with DEAL_NEXT in place of those that follow a game's end."""
        if not self._playing:
            raise gymnasium.error.ResetNeeded("no games are in play: call reset()")
        if self.autoreset_mode is AutoresetMode.DISABLED and len(self._ended):
            raise gymnasium.error.ResetNeeded(f"game {self._ended[0]} is over: reset it with options['reset_mask']")
        try:
            given = np.asarray(actions)
        except ValueError:  # A ragged list.
            given = np.empty(0)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise IllegalActionError(f"expected {self.num_envs} whole numbers, one action a game, not {shown(actions)}")
        orders = given.astype(np.int64)
        if (row := self.setup.kernels.bound(check_orders)(orders, self._ended, self.setup.num_actions)) != NOBODY:
            raise IllegalActionError(
                f"game {row}: an action is from 0 to {self.setup.num_actions - 1}, not {given[row]}"
            )
        return orders

    def _judge(self, orders: Array) -> Array:
        """Raise for a masked action, or put a legal one in its place. Returns the games where that was done."""
        batch = self.batch
        rows = np.flatnonzero((orders != DEAL_NEXT) & ~batch.masks()[batch.all_rows, orders] & ~batch.over())
        if len(rows) and self._on_illegal == "raise":
            raise IllegalActionError(f"game {rows[0]}: {self.get_game(rows[0]).refusal(int(orders[rows[0]]))}")
        if len(rows):
            orders[rows] = replacements(batch, rows)
        return rows

    def _reusable(self) -> tuple[Array, Array] | None:
        return None if self.copy else self._reused

    def _deal_next(self, rows: Array) -> None:
        self.batch.deal(None, rows)
        if self._seating:
            self._seating.sit(rows)

    def _reach_caller(self, out: tuple[Array, Array] | None) -> tuple[Array, Array, Array, Array]:
        """Let the virtual players move, and look at every game."""
        if is_fused(self.batch, self._seating):
            seats = self._seating.learners if self._seating else self._players
            turns = take_turns(self.batch, self._seating, np.full(self.num_envs, STAY), seats, out)
            return turns[0], turns[1], turns[2], self.batch.over()
        if self._seating:
            self._seating.play_until_learner(self.batch.all_rows)
        viewers = self._seating.learners if self._seating else None
        return self.batch.advance(np.full(self.num_envs, STAY), viewers, out=out)

    def _report(self, masks: Array, players: Array, ended: Array, ended_rows: Array) -> tuple[Array, Info]:
        """The rewards of the seats that just acted, and the info."""
        own, shares, rewards, illegal = self.batch.results(ended, self._players)
        won = np.zeros(self.num_envs, np.bool_)
        if len(ended_rows):
            won[ended_rows] = shares[ended_rows, self.batch.states["side"][ended_rows, self._players[ended_rows]]]
        return own, self._info(masks, players, rewards, shares, illegal, won)

    def _info(self, *values: Array) -> Info:
        return dict(zip(_KEYS + _FLAGS, (*values, *self._all_flags.copy()), strict=True))

    def _count_step(self, dealt: Array) -> Array:
        """Which games reach `max_episode_steps` with this step. They count as ended from now on."""
        self._lengths += 1
        self._lengths[dealt] = 0
        truncated = self._lengths >= self._limit
        self._ended = np.union1d(self._ended, np.flatnonzero(truncated))
        self._lengths[self._ended] = 0
        return truncated

    def _add_extras(self, info: Info, replaced: Array) -> None:
        if self._events and (log := self.batch._log):
            info["events"] = log.last(self.batch._all, info["player"], self._events)
            info["_events"] = np.ones(self.num_envs, np.bool_)
        if self._on_illegal == "replace":
            info["replaced_action"] = np.zeros(self.num_envs, np.bool_)
            info["replaced_action"][replaced] = True
            info["_replaced_action"] = np.ones(self.num_envs, np.bool_)

    def _deal_at_once(self, observations: Array, final: Info, done: Array) -> Info:
        """Same-step autoreset: the ends move to `final_obs` and `final_info`, and the new games take their places."""
        rows = self._ended
        self._ended = _NO_ROWS
        last: Any = observations[rows]
        masks = final["action_mask"]
        final["action_mask"] = final["action_mask"].copy()
        if self._mask_in == "observation":
            last = ({"observation": seen, "action_mask": mask} for seen, mask in zip(last, masks[rows], strict=True))
        final_observations = np.full(self.num_envs, None, object)
        final_observations[rows] = np.fromiter(last, object, len(rows))
        if is_fused(self.batch, self._seating):
            orders = np.where(done, DEAL_NEXT, SKIP)
            players = take_turns(self.batch, self._seating, orders, final["player"], (observations, masks))[2]
        else:
            self._deal_next(rows)
            players = self._reach_caller((observations, masks))[2]
        info = self._report(masks, players, np.zeros_like(done), _NO_ROWS)[1]
        if self._has_extras:
            self._add_extras(info, np.flatnonzero(final.get("replaced_action", False) & ~done))
        return info | {
            "final_obs": final_observations,
            "final_info": final | {flag: done.copy() for flag in final if flag[0] == "_"},
            "_final_obs": done.copy(),
            "_final_info": done.copy(),
        }

    def _hand_over(self, observations: Array, info: Info) -> Any:
        """Let the caller move again, and return the observations in their space's form."""
        self._players = info["player"].copy()
        self._playing = True
        self._reused = None if self.copy else (observations, info["action_mask"])
        if not self._has_extras:
            return observations
        if self.render_mode == "human":
            self.render()
        if self._mask_in == "info":
            return observations
        masks = info["action_mask"]
        return {"observation": observations, "action_mask": masks.copy() if self.copy else masks}
