"""`ludogym.to_jax` plays the NumPy engine's games, and its functions are pure under `jit`, `scan` and `vmap`."""

import pickle
import tomllib
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.version import Version
from support.environments import SHORT, TABLES, Spy, every_game, make, pick
from support.jax_games import deal, equal, first_legal, keys, play, row, short_env
from support.slips import leduc

import ludogym
from ludogym.envs.adapters._jax.kernels import deal_games, observe_games, resample_games, step_games


def test_this_jax_is_at_an_end_of_the_extras_range(request):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    (allowed,) = (Requirement(each).specifier for each in project["optional-dependencies"]["jax"])
    ends = {each.operator: Version(each.version) for each in allowed}
    here = Version(jax.__version__)
    assert here in allowed
    assert here == ends[">="] or Version(f"{here.major}.{here.minor + 1}") == ends["<"]


def follow(env, twin, seed, games=1):
    """Play the same random moves in a JAX environment and a Gymnasium one, and compare all that they show."""
    step, rng = jax.jit(env.step), np.random.default_rng(seed)
    state = env.init(jax.random.key(seed))
    observation, info = twin.reset(seed=seed)
    for game in range(games):
        ended, decisions = False, 0
        while not ended:
            assert np.array_equal(state.observation, observation)
            assert np.array_equal(state.legal_action_mask, info["action_mask"])
            assert (state.current_player, state._step_count) == (info["player"], decisions)
            action = pick(info["action_mask"], rng)
            state = step(state, action)
            observation, _, ended, _, info = twin.step(action)
            decisions += 1
            assert state.terminated == ended and not state.truncated
            assert np.allclose(state.rewards, info["rewards"] if ended else 0)
        if game + 1 < games:
            observation, info = twin.reset()
    return state, observation


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_games_equal_the_numpy_engines_move_for_move(game, players):
    for seed in (0, 2**31 - 1):
        state, observation = follow(short_env(game, players), make(game, players), seed)
        assert np.array_equal(state.observation, observation) and state.legal_action_mask.all()


@every_game
@pytest.mark.parametrize(
    ("players", "opponents", "seat"), [(2, "learned", None), (3, ["expert", "greedy"], None), (4, "random", 2)]
)
def test_opponents_move_as_they_do_in_gymnasium(game, players, opponents, seat):
    env = short_env(game, players, opponents, auto_reset=True, seat=seat)
    follow(env, make(game, players, opponents, seat=seat), seed=5, games=4)
    assert set(deal(env, 64).current_player.tolist()) == ({seat} if seat else set(range(players)))


@every_game
def test_auto_reset_deals_the_games_that_unseeded_resets_do(game):
    follow(short_env(game, 3, auto_reset=True), make(game, 3), seed=1, games=3)


def test_a_registered_game_pays_its_own_payoffs_even_if_it_ends_before_the_callers_first_move():
    ludogym.register_game("leduc", "example/Leduc-v0", f"{leduc.__name__}:SPEC")
    follow(ludogym.to_jax("leduc", auto_reset=True), gym.make("example/Leduc-v0", opponents=None), seed=0, games=30)

    env = short_env("facestamp", 4, "random", seat=3, max_turns=1)
    state = env.init(jax.random.key(0))
    assert not state.terminated and not state.rewards.any() and state.legal_action_mask.sum() == 1
    twin = make("facestamp", 4, "random", seat=3, max_turns=1)
    twin.reset(seed=0)
    *_, ended, _, info = twin.step(env.num_actions - 1)
    state = env.step(state, env.num_actions - 1)
    assert ended and state.terminated and np.allclose(state.rewards, info["rewards"])


@every_game
def test_each_seat_observes_what_the_engine_shows_it(game):
    env, twin = short_env(game, 3), ludogym.new_game(game, seed=4, num_players=3, **SHORT[game])
    state = env.init(jax.random.key(4))
    for _ in range(5):
        action = int(state.legal_action_mask.argmax())
        state = env.step(state, action)
        twin.step(action)
    seen = jax.vmap(env.observe, (None, 0))(state, jnp.arange(-1, 4))
    assert np.array_equal(seen[1:4], [twin.observation(seat) for seat in range(3)])
    assert not seen[0].any() and not seen[4].any()
    assert np.array_equal(env.observe(state), state.observation)
    assert (env.id, env.version, env.num_players) == (game, "v0", 3)
    assert (env.observation_shape, (env.num_actions,)) == (state.observation.shape, state.legal_action_mask.shape)


@every_game
@pytest.mark.parametrize("transform", [lambda function: function, jax.jit], ids=["eager", "jit"])
def test_a_state_stepped_twice_gives_one_result_and_stays_as_it_was(game, transform):
    env = short_env(game, opponents="random")
    states = deal(env, 8)
    before = jax.tree.map(np.array, states)

    @transform
    def twice(states):
        once = jax.vmap(env.step)(states, first_legal(states))
        jax.vmap(env.resample)(states, keys(8))
        return once, jax.vmap(env.step)(states, first_legal(states), keys(8)), states

    results = twice(states)
    assert equal(results, twice(states)) and equal(states, before) and equal(results[2], before)
    assert not equal(results[0], before)


def test_a_key_decides_the_later_draws():
    env = short_env("facestamp")
    state = env.init(jax.random.key(0))
    chosen = jnp.stack([jax.random.key(seed) for seed in (1, 1, 2)])
    ends = play(env, jax.vmap(env.step, (None, None, 0))(state, first_legal(state), chosen), 10)
    assert equal(row(ends, 0), row(ends, 1))
    assert not np.array_equal(ends.observation[0], ends.observation[2])


def test_raw_keys_other_generators_and_64_bit_mode_deal_the_same_game():
    env = short_env("facestamp")
    state = env.init(jax.random.key(7))
    assert equal(env.init(jax.random.PRNGKey(7)), state) and equal(env.init(jax.random.key(7, impl="rbg")), state)
    after = env.step(state, first_legal(state))
    jax.config.update("jax_enable_x64", True)
    try:
        assert equal(env.step(env.init(jax.random.key(7)), first_legal(state).astype(jnp.int64)), after)
        assert env.step(state, first_legal(state).astype(jnp.int64) + 2**32).terminated
    finally:
        jax.config.update("jax_enable_x64", False)


@every_game
def test_nested_vmaps_make_one_call_and_equal_single_games(game):
    env = short_env(game)
    seeds = jax.random.split(jax.random.key(0), (2, 3, 2))
    states = jax.vmap(jax.vmap(jax.vmap(env.init)))(seeds)
    nested = jax.jit(jax.vmap(jax.vmap(jax.vmap(env.step))))
    stepped = nested(states, first_legal(states))
    for index in np.ndindex(2, 3, 2):
        single = env.init(seeds[index])
        assert equal(row(stepped, index), env.step(single, first_legal(single)))
    program = nested.lower(states, first_legal(states)).compile().as_text()
    assert program.count("custom_call_target=") == 1 and " while(" not in program


def test_vmap_takes_any_axis_one_state_for_many_actions_and_no_games():
    env = short_env("facestamp")
    states = deal(env, 3)
    expected = jax.vmap(env.step)(states, first_legal(states))
    turned = jax.tree.map(lambda array: jnp.moveaxis(array, 0, -1), states)
    assert equal(jax.vmap(env.step, (-1, 0))(turned, first_legal(states)), expected)
    children = jax.vmap(env.step, (None, 0))(row(states, 0), jnp.arange(env.num_actions))
    assert np.array_equal(children.terminated, ~states.legal_action_mask[0])
    none = row(states, slice(0))
    assert jax.vmap(env.step)(none, first_legal(none)).observation.shape == (0, *env.observation_shape)


def test_a_gradient_passes_by_the_environment():
    env = short_env("facestamp")
    state = env.init(jax.random.key(0))

    def score(logits):
        after = env.step(state, jnp.where(state.legal_action_mask, logits, -jnp.inf).argmax())
        return logits[0] * after.observation.sum()

    assert jax.grad(score)(jnp.zeros(env.num_actions))[0] == env.step(state, first_legal(state)).observation.sum()


@every_game
def test_an_illegal_action_forfeits(game):
    env, twin = short_env(game, 3), make(game, 3)
    state = env.init(jax.random.key(0))
    masked = int(state.legal_action_mask.argmin())
    twin.reset(seed=0)
    rewards = twin.step(masked)[-1]["rewards"]
    assert rewards[state.current_player] < 0
    for action in (masked, -1, -2, -3, env.num_actions, 2**31 - 1, jnp.uint32(2**32 - 1), jnp.int8(-128)):
        after = env.step(state, action)
        assert after.terminated and np.allclose(after.rewards, rewards)


@every_game
@pytest.mark.parametrize("opponents", [None, "random"])
def test_a_finished_game_stays_finished_with_zero_rewards(game, opponents):
    env = short_env(game, opponents=opponents)
    ended = play(env, deal(env, 16), 400)
    assert ended.terminated.all() and ended.legal_action_mask.all() and not ended.rewards.any()
    assert equal(jax.vmap(env.step)(ended, jnp.arange(16), keys(16)), ended)
    assert equal(jax.vmap(env.step)(ended.replace(terminated=~ended.terminated), jnp.arange(16)), ended)


@pytest.mark.parametrize("flag", ["terminated", "truncated"])
def test_a_game_that_the_caller_marks_as_ended_stands_still(flag):
    env = short_env("facestamp")
    state = env.init(jax.random.key(0)).replace(**{flag: jnp.bool_(True)})
    after = env.step(state, first_legal(state))
    assert equal(after.replace(legal_action_mask=state.legal_action_mask), state)


@every_game
def test_resampling_keeps_the_acting_seats_view_and_nothing_else(game):
    env, twin = short_env(game), ludogym.new_game(game, seed=3, num_players=2, **SHORT[game])
    state = env.init(jax.random.key(3))
    for _ in range(4):
        twin.step(int(first_legal(state)))
        state = env.step(state, first_legal(state))
    seeds = jnp.stack([jax.random.key(seed) for seed in range(16)])
    worlds = jax.vmap(env.resample, (None, 0))(state, seeds)
    assert (jax.vmap(env.observe)(worlds) == state.observation).all()
    other = 1 - int(state.current_player)
    others = jax.vmap(env.observe, (0, None))(worlds, other)
    assert len(np.unique(others, axis=0)) > 1
    assert np.array_equal(others, [twin.resample(seed).observation(other) for seed in range(16)])
    assert equal(env.resample(row(worlds, 0), seeds[5]), row(worlds, 5)), "two twins must give one sample"


def test_the_route_for_other_devices_gives_what_the_cpus_does():
    env = short_env("facestamp", opponents="greedy")
    seeds = jax.random.key_data(keys(4))
    states = jax.vmap(env.init)(seeds)
    calls = {
        deal_games: [seeds],
        step_games: [states._game, first_legal(states), seeds],
        observe_games: [states._game, states.current_player],
        resample_games: [states._game, seeds],
    }
    for kernel, inputs in calls.items():
        direct = jax.vmap(lambda *inputs, kernel=kernel: env._call_kernel(kernel, *inputs))
        callback = jax.vmap(lambda *inputs, kernel=kernel: env._call_back(kernel, *inputs))
        assert equal(jax.jit(callback)(*inputs), jax.jit(direct)(*inputs))
    traced = jax.jit(jax.vmap(env.step)).trace(states, first_legal(states))
    assert "python_cpu_callback" not in traced.lower().compile().as_text()


def test_threads_and_pickled_copies_play_the_same_games():
    env = short_env("facestamp", opponents="expert", auto_reset=True)
    states = deal(env, 256)
    expected = play(env, states, 50)
    with ThreadPoolExecutor(4) as pool:
        assert all(equal(each, expected) for each in pool.map(lambda _: play(env, states, 50), range(4)))
    env, states = pickle.loads(pickle.dumps((env, states)))
    assert equal(play(env, states, 50), expected)


def test_environments_with_other_weights_do_not_share_a_handler():
    ends = []
    for opponents in ("learned-v1", "learned-v2"):
        env = short_env("facestamp", opponents=opponents)
        ends.append(play(env, deal(env, 32), 5))
    assert not equal(*ends)


@pytest.mark.parametrize(
    ("arguments", "subject"),
    [
        ({"opponents": "search"}, "opponents"),
        ({"opponents": Spy()}, "opponents"),
        ({"opponents": [None]}, "opponents"),
        ({"opponents": ["random"] * 3}, "opponents"),
        ({"opponents": "random", "seat": 2}, "seat"),
        ({"seat": 0}, "seat"),
        ({"auto_reset": "yes"}, "auto_reset"),
        ({"colour": 1}, "colour"),
    ],
)
def test_a_wrong_argument_of_to_jax_is_named(arguments, subject):
    with pytest.raises(ludogym.LudogymError, match=subject) as caught:
        ludogym.to_jax("facestamp", **arguments)
    assert caught.value.subject == subject


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env, state: env.init(0), "key must"),
        (lambda env, state: env.init(None), "key must"),
        (lambda env, state: env.init(jnp.zeros(3, jnp.uint32)), "key must"),
        (lambda env, state: env.init(keys(3)), "key holds a batch"),
        (lambda env, state: env.step(state, 0.0), "action must"),
        (lambda env, state: env.step(state, "pass"), "action must"),
        (lambda env, state: env.step(state, None), "action must"),
        (lambda env, state: env.step(state, jnp.zeros(2, int)), "use jax.vmap"),
        (lambda env, state: env.step(jax.random.key(0), state), "state must"),
        (lambda env, state: env.step(deal(env, 2), 0), "state holds a batch"),
        (lambda env, state: env.step(jax.tree.map(jnp.float32, state), 0), "was cast"),
        (lambda env, state: env.observe(state, 2), "seat must"),
        (lambda env, state: env.resample(state, None), "key must"),
    ],
)
def test_a_wrong_argument_of_a_method_is_named(call, message):
    env = short_env("facestamp")
    with pytest.raises(ludogym.LudogymError, match=message):
        call(env, env.init(jax.random.key(0)))
