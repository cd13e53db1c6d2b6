"""A game as pure JAX functions, in the shape of Pgx's environments."""

import dataclasses
import threading
from functools import partial
from numbers import Integral
from typing import Any

import jax
import jax.numpy as jnp
from gymnasium.envs.registration import parse_env_id

from ludogym.envs.adapters._jax.ffi import make_handler
from ludogym.envs.adapters._jax.host import Host, Kernel
from ludogym.envs.adapters._jax.kernels import (
    TERMINATED,
    TRUNCATED,
    deal_games,
    observe_games,
    resample_games,
    step_games,
)
from ludogym.envs.errors import LudogymError, shown, whole_number
from ludogym.envs.registry import find_game
from ludogym.envs.setup import Setup

ILLEGAL = -1  # Stands for every action or seat that is out of range.
_TARGETS: dict[Any, str] = {}  # The names that XLA knows our handlers by.
_REGISTERING = threading.Lock()


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True, eq=False)
class State:
    """One game, as a pytree of arrays. Under `vmap` each array has the batch's axes first.

    Attributes:
        observation: What `current_player` may know, as float32.
        legal_action_mask: Its legal actions, as booleans. All are true once the game is over.
        current_player: The seat to act, or with opponents the caller's seat.
        rewards: Each seat's reward for the last step. It is zero except on the step that ends the game.
        terminated: Whether the game is over. With `auto_reset`, whether the last step ended one.
        truncated: Always false, unless your own code sets it. The games' caps on length decide a winner.
    """

    _game: jax.Array  # The sealed state record, hidden cards and generator included.
    observation: jax.Array
    legal_action_mask: jax.Array
    current_player: jax.Array
    rewards: jax.Array
    terminated: jax.Array
    _step_count: jax.Array  # The caller's decisions in this game, under the name that Pgx gives it.
    truncated: jax.Array

    def replace(self, **changes: Any) -> "State":
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)


class JaxEnv:
    """What `ludogym.to_jax` returns. Each method is pure, and is written for one game: batch it with `jax.vmap`.

    Attributes:
        setup: The game and its options.
        id: The game's name.
        version: The version of its rules, observations and actions, such as "v0", as in its Gymnasium id.
        num_players: The number of seats.
        num_actions: The number of actions.
        observation_shape: The shape of one observation.
    """

    def __init__(self, setup: Setup, opponents: Any, seat: int | None, auto_reset: bool) -> None:
        self._arguments = setup, opponents, seat, auto_reset
        self._host = Host(*self._arguments)
        self._auto_reset = auto_reset
        self._call = jax.jit(self._call_kernel, static_argnums=0)  # Outside `jit`, a call is then compiled only once.
        self.setup = setup
        self.id = setup.game
        self.version = f"v{parse_env_id(find_game(setup.game).env_id)[2] or 0}"
        self.num_players = setup.num_players
        self.num_actions = setup.num_actions
        self.observation_shape = (setup.layout.size,)

    def init(self, key: jax.Array) -> State:
        """Deal a game. `jax.random.key(n)` deals the one that seed n does in every other interface."""
        return State(*self._call(deal_games, _seed(key)), truncated=jnp.bool_(False))  # type: ignore[misc]

    def step(self, state: State, action: Any, key: jax.Array | None = None) -> State:
        """Play an action for `current_player`, and then the opponents' replies.

        An illegal action forfeits the game. A finished game stays as it is, with zero rewards. Cards are drawn by the
        state's own generator, which a `key` reseeds first.
        """
        game = self._game_of(state)
        action = _index("action", action, self.num_actions)
        truncated = jnp.bool_(False)
        if not self._auto_reset:
            truncated = _scalar("state.truncated", state.truncated, jnp.bool_)
            terminated = _scalar("state.terminated", state.terminated, jnp.bool_)
            action = jnp.where(terminated, TERMINATED, jnp.where(truncated, TRUNCATED, action))
        seeds = [] if key is None else [_seed(key)]
        return State(*self._call(step_games, game, action, *seeds), truncated=truncated)  # type: ignore[misc]

    def observe(self, state: State, seat: Any = None) -> jax.Array:
        """What a seat may know; by default, `current_player`. A traced seat that does not exist sees all zeros."""
        game = self._game_of(state)
        if isinstance(seat, Integral):
            whole_number("seat", seat, 0, self.num_players - 1)
        seat = _index("seat", state.current_player if seat is None else seat, self.num_players)
        return self._call(observe_games, game, seat)[0]

    def resample(self, state: State, key: jax.Array) -> State:
        """A state that `current_player` cannot tell from this one: the hidden cards and the generator are drawn anew.

        A finished game is unchanged. The step count starts again, as it can reveal how often other seats were asked.
        """
        (game,) = self._call(resample_games, self._game_of(state), _seed(key))
        return state.replace(_game=game, _step_count=jnp.zeros_like(state._step_count))

    def __reduce__(self) -> tuple[Any, ...]:
        return JaxEnv, self._arguments  # The host holds addresses, which mean nothing in another process.

    def _game_of(self, state: State) -> jax.Array:
        """The kernels trust their buffers' shapes and types, so those are checked here, while JAX traces."""
        if not isinstance(state, State):
            raise LudogymError(f"state must come from init or step, not {shown(state)}", subject="state")
        game = jnp.asarray(state._game)
        if game.ndim > 1:
            raise LudogymError(f"state holds a batch of shape {game.shape[:-1]}: use jax.vmap", subject="state")
        if game.shape != (self._host.words,) or game.dtype != jnp.uint32:
            raise LudogymError(f"state is not one of {self.id}: it is another game's, or was cast", subject="state")
        return game

    def _call_kernel(self, kernel: Kernel, *inputs: jax.Array) -> list[jax.Array]:
        """One call for the whole batch, under any number of `vmap`s. The route is chosen when XLA compiles."""
        direct = partial(self._call_directly, kernel)
        through_python = partial(self._call_back, kernel)
        return jax.lax.platform_dependent(*inputs, cpu=direct, default=through_python)

    def _call_directly(self, kernel: Kernel, *inputs: jax.Array) -> list[jax.Array]:
        """On the CPU, XLA calls the kernel on its own buffers. It copies a game only if the old one is still needed."""
        in_place = {0: 0} if kernel in (step_games, resample_games) else {}
        target = _target(self._host, kernel)
        call = jax.ffi.ffi_call(
            target, self._outputs(kernel), vmap_method="broadcast_all", input_output_aliases=in_place
        )
        return list(call(*inputs))

    def _call_back(self, kernel: Kernel, *inputs: jax.Array) -> list[jax.Array]:
        """On any other device, JAX copies the inputs to the CPU, calls Python, and copies the outputs back."""
        run = partial(self._host.run, kernel)
        return jax.pure_callback(run, self._outputs(kernel), *inputs, vmap_method="broadcast_all")

    def _outputs(self, kernel: Kernel) -> list[jax.ShapeDtypeStruct]:
        return [jax.ShapeDtypeStruct(shape, dtype) for shape, dtype in self._host.outputs[kernel]]


def _target(host: Host, kernel: Kernel) -> str:
    """The name of a kernel's handler, registered on first use. It holds no address, so JAX's disk cache can keep it."""
    with _REGISTERING:
        if (host.identity, kernel) not in _TARGETS:
            name = f"ludogym_{kernel.__name__}_{host.fingerprint[:16]}_{len(_TARGETS)}"
            jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(make_handler(host, kernel)), platform="cpu")
            _TARGETS[host.identity, kernel] = name
        return _TARGETS[host.identity, kernel]


def _scalar(name: str, value: Any, kind: Any) -> jax.Array:
    """The value as an array with no axes, whose type is of this kind."""
    try:
        array = jnp.asarray(value)
    except (TypeError, ValueError, OverflowError):
        array = None
    if array is None or array.shape or not jnp.issubdtype(array.dtype, kind):
        found = shown(value) if array is None else f"{array.dtype} of shape {array.shape}"
        hint = ": use jax.vmap for a batch" if array is not None and array.shape else ""
        raise LudogymError(f"{name} must be one {kind.__name__}, not {found}{hint}", subject=name)
    return array


def _index(name: str, value: Any, count: int) -> jax.Array:
    """A whole number as int32, or ILLEGAL if it is not below `count`. A plain cast could wrap it into that range."""
    array = _scalar(name, value, jnp.integer)
    return jnp.where((array >= 0) & (array <= count - 1), array.astype(jnp.int32), jnp.int32(ILLEGAL))


def _seed(key: Any) -> jax.Array:
    """The last two 32-bit words of a key, typed or raw."""
    try:
        words = jax.random.key_data(key)
    except TypeError:
        raise LudogymError(f"key must come from jax.random.key, not {shown(key)}", subject="key") from None
    if words.ndim != 1:
        raise LudogymError(f"key holds a batch of shape {words.shape[:-1]}: use jax.vmap", subject="key")
    return jnp.stack([words[-2], words[-1]]).astype(jnp.uint32)
