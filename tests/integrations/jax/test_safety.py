"""States that the engine never made reach no rule, and nothing that JAX code does ends the process."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support.environments import every_game, run_python
from support.jax_games import deal, equal, first_legal, keys, play, short_env

import ludogym


def assert_finished(env, states):
    """Every method treats each of these states as a finished game."""
    count = len(states.terminated)
    after = jax.vmap(env.step)(states, jnp.arange(count) % env.num_actions, keys(count))
    assert after.terminated.all() and after.legal_action_mask.all()
    assert not after.rewards.any() and not after.observation.any() and not after.current_player.any()
    assert np.array_equal(after._game, states._game)
    assert not jax.vmap(env.observe, (0, None))(states, 0).any()
    assert np.array_equal(jax.vmap(env.resample)(states, keys(count))._game, states._game)


@every_game
@pytest.mark.parametrize("options", [{}, {"opponents": "expert", "auto_reset": True}], ids=["alone", "opponents"])
def test_made_up_states_act_as_finished_games(game, options):
    env = short_env(game, **options)
    states = play(env, deal(env, 64), 2)
    real, other = states._game, deal(env, 64, seed=1)._game
    assert not jax.vmap(env.step)(states, first_legal(states)).terminated.all()
    noise = jax.random.bits(jax.random.key(0), real.shape, jnp.uint32)
    spliced = jnp.where(jnp.arange(real.shape[1]) < 20, real, other)
    through_floats = real.astype(jnp.float32).astype(jnp.uint32)
    for words in (real * 0, ~(real * 0), noise, real + other, real ^ other, real[:, ::-1], spliced, through_floats):
        assert_finished(env, states.replace(_game=words))
    assert_finished(env, jax.tree.map(jnp.zeros_like, states))


@every_game
def test_every_flipped_bit_is_caught(game):
    env = short_env(game)
    state = env.init(jax.random.key(0))
    bits = np.arange(state._game.size * 32)
    flips = np.zeros((len(bits), state._game.size), np.uint32)
    flips[bits, bits // 32] = 1 << bits % 32
    assert_finished(env, jax.vmap(lambda flip: state.replace(_game=state._game ^ flip))(flips))


def test_a_state_of_another_deck_table_or_option_is_finished_and_one_of_another_game_is_refused():
    env = short_env("facestamp")
    deck = env.setup.options["deck"]
    card = next(iter(deck))
    for options in ({"deck": deck | {card: deck[card] + 1}}, {"players": 4}, {"max_turns": 15}):
        assert_finished(env, deal(short_env("facestamp", **options), 4))
    with pytest.raises(ludogym.LudogymError, match="another game's"):
        env.step(short_env("beffababbo").init(jax.random.key(0)), 0)


def test_bad_rows_leave_their_neighbours_alone():
    env = short_env("facestamp", opponents="random")
    states = deal(env, 8)
    mixed = states.replace(_game=states._game.at[::2].set(0))
    assert equal(*(jax.tree.map(lambda array: array[1::2], play(env, each, 5)) for each in (mixed, states)))


def test_the_visible_fields_do_not_steer_the_rules():
    env = short_env("facestamp")
    states = deal(env, 8)
    forged = states.replace(current_player=states.current_player + 1000, legal_action_mask=~states.legal_action_mask)
    actions = jnp.where(jnp.arange(8) % 2, first_legal(states), first_legal(forged))
    assert equal(jax.vmap(env.step)(forged, actions), jax.vmap(env.step)(states, actions))


FAULTY_RULES = """
import jax
import ludogym
from support.jax_games import deal

ludogym.register_game("slips", "example/Slips-v0", "support.slips:SPEC")
for slip in ("never_asks", "absent_seat", "no_action"):
    env = ludogym.to_jax("slips", auto_reset=True, slip=slip)
    try:
        states = deal(env, 4)
        for _ in range(4):  # Two of the slips take a second raise.
            states = jax.block_until_ready(jax.vmap(env.step)(states, 1 + states.legal_action_mask[:, 2]))
    except Exception as error:
        print(slip, "ludogym check slips" in str(error))
"""


def test_a_fault_in_a_games_rules_is_an_error_that_says_what_to_run(request):
    printed = run_python("-c", FAULTY_RULES, cwd=request.config.rootpath / "tests")
    assert printed.splitlines() == ["never_asks True", "absent_seat True", "no_action True"]


OUTLIVES = """
import gc, sys
import jax
from support.jax_games import deal, first_legal, short_env

jax.config.update("jax_compilation_cache_dir", sys.argv[1])
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
env = short_env("facestamp", opponents=sys.argv[2], auto_reset=True)
states = deal(env, 1024)
move = lambda _, states: jax.vmap(env.step)(states, first_legal(states))
run = jax.jit(lambda states, moves: jax.lax.fori_loop(0, moves, move, states)).lower(states, 0).compile()
del env, move
gc.collect()
print(int(run(states, 20)._game.sum()))
run(states, 200)  # Python exits while XLA still plays.
"""


def test_compiled_functions_outlive_their_environment_and_jaxs_disk_cache_holds_no_address(request, tmp_path):
    sums = [
        run_python("-c", OUTLIVES, tmp_path, opponents, cwd=request.config.rootpath / "tests")
        for opponents in ("greedy", "expert", "greedy")
    ]
    assert any(tmp_path.iterdir())
    assert sums[0] == sums[2] != sums[1]


TWO_DEVICES = """
import jax
from support.jax_games import deal, equal, first_legal, short_env

env = short_env("facestamp")
states = deal(env, 8)
step = lambda states: jax.vmap(env.step)(states, first_legal(states))
halves = lambda tree: jax.tree.map(lambda array: array.reshape(2, 4, *array.shape[1:]), tree)
sharding = jax.NamedSharding(jax.sharding.Mesh(jax.devices(), "games"), jax.sharding.PartitionSpec("games"))
print(equal(jax.pmap(step)(halves(states)), halves(step(states))))
print(equal(jax.jit(step)(jax.device_put(states, sharding)), step(states)))
"""


def test_pmap_and_sharded_batches_play_the_same_games(request):
    flags = "--xla_force_host_platform_device_count=2"
    assert run_python("-c", TWO_DEVICES, cwd=request.config.rootpath / "tests", XLA_FLAGS=flags) == "True\nTrue"
