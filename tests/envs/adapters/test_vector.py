"""The native batch must do what Gymnasium's SyncVectorEnv does over single environments."""

import copy
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from support.environments import (
    arrays_in,
    both_modes,
    every_game,
    every_table,
    make,
    make_vec,
    masked,
    pick,
    run_batch,
    same,
)

from ludogym import LudogymError, load_policy
from ludogym.envs.adapters.vector import CardGameVectorEnv
from ludogym.envs.batch import GAMES_A_THREAD
from ludogym.envs.setup import make_setup

SIZE = 6
every_autoreset = pytest.mark.parametrize("mode", list(AutoresetMode))


def pair(game, players, opponents, mode, **options):
    singles = [lambda: make(game, players, opponents, **{k: v for k, v in options.items() if k != "copy"})] * SIZE
    native = make_vec(game, players, opponents, SIZE, autoreset_mode=mode, **options)
    return native, SyncVectorEnv(singles, autoreset_mode=mode)


def assert_same_info(ours, theirs, rows=slice(None)):
    """Values count only where their flag is set."""
    assert ours.keys() == theirs.keys()
    for key in (key for key in theirs if not key.startswith("_")):
        flags = theirs[f"_{key}"]
        assert same(ours[f"_{key}"][rows], flags[rows])
        if key == "final_info":
            assert_same_info(ours[key], theirs[key])
        else:
            assert same(ours[key][flags], theirs[key][flags]), key


def reset_some(native, sync, picked, seed=None):
    ours, theirs = (envs.reset(seed=seed, options={"reset_mask": picked.copy()}) for envs in (native, sync))
    assert same(ours[0], theirs[0])
    assert_same_info(ours[1], theirs[1], picked)
    return ours[1]


def compare(native, sync, steps, swaps=()):
    """Random play, with some masked actions and some resets in mid-game. Returns how many games ended."""
    rng, ends = np.random.default_rng(0), 0
    (observations, info), theirs = native.reset(seed=7), sync.reset(seed=7)
    assert same((observations, info), theirs)
    for step in range(steps):
        if step in swaps:
            native.set_attr(*swaps[step]), sync.set_attr(*swaps[step])
        masks = info["action_mask"]
        assert same(native.action_masks(), masks.astype(bool))
        actions = np.where(rng.random(SIZE) < 0.01, masked(masks), pick(masks, rng))
        (*ours, info), (*theirs, their_info) = native.step(actions), sync.step(actions)
        assert same(ours, theirs)
        assert_same_info(info, their_info)
        done = ours[2] | ours[3]
        ends += done.sum()
        if step % 23 == 22:
            picked = np.arange(SIZE) % 3 == step % 3
            info = reset_some(native, sync, picked, [None, step, [step, None, None] * 2][step // 23 % 3])
            done &= ~picked
        if native.autoreset_mode == AutoresetMode.DISABLED and done.any():
            info = reset_some(native, sync, done)
    assert same(native.state(), np.stack([env.unwrapped.state() for env in sync.envs]))
    assert same(native.reset(), sync.reset())
    return ends


@pytest.mark.slow
@every_table
@both_modes
@every_autoreset
def test_it_matches_sync_vector_env(game, players, opponents, mode):
    assert compare(*pair(game, players, opponents, mode), steps=90) >= SIZE


@every_autoreset
@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("seating", [{}, {"seat": 1, "first_player": 0}])
def test_it_matches_when_games_end_before_the_learners_turn(mode, players, seating):
    assert compare(*pair("facestamp", players, "random", mode, max_turns=1, **seating), steps=50) > 100


@every_game
@every_autoreset
def test_it_matches_with_a_different_bot_in_each_seat(game, mode):
    assert compare(*pair(game, 3, ["greedy", "random"], mode), steps=50) >= SIZE


@every_game
@both_modes
@every_autoreset
@pytest.mark.parametrize(
    "options",
    [
        {"mask_in": "observation", "on_illegal": "replace", "events": 7, "max_episode_steps": 9},
        {"mask_in": "observation", "copy": False},
    ],
    ids=["options", "reuse"],
)
def test_it_matches_with_every_option(game, opponents, mode, options):
    assert compare(*pair(game, 3, opponents, mode, **options), steps=50) >= SIZE


@every_game
@both_modes
@every_autoreset
def test_it_matches_while_opponents_are_swapped(game, opponents, mode):
    each = ["greedy", None, ["random", "greedy"], "random", [None, "greedy"], "greedy"]
    swaps = {3: ("opponents", "greedy"), 8: ("opponents", each), 30: ("seat", 1), 40: ("opponents", "random")}
    assert compare(*pair(game, 3, opponents, mode), steps=70, swaps=swaps) >= SIZE


@both_modes
def test_calls_and_attributes_answer_as_in_sync_vector_env(opponents):
    both = pair("facestamp", 2, opponents, AutoresetMode.NEXT_STEP, render_mode="ansi")

    def answers(envs):
        envs.reset(seed=3)
        envs.set_attr("on_illegal", "raise"), envs.set_attr("level", list(range(SIZE)))
        names = ("action_masks", "state", "render", "np_random_seed", "on_illegal", "level", "render_mode")
        plain = ("observation_space", "action_space", "state_space", "metadata", "opponents", "seat")
        with pytest.raises(AttributeError):
            envs.get_attr("nothing")
        with pytest.raises(ValueError):
            envs.set_attr("level", [1, 2])
        games = [each.to_json() for each in envs.get_attr("game")]
        return [*map(envs.call, names), envs.call("reset", seed=4)], [*map(envs.get_attr, plain), games]

    (ours, our_plain), (theirs, their_plain) = map(answers, both)
    assert same(ours, theirs) and our_plain == their_plain
    assert all(type(each) is tuple for each in ours)


def test_a_setting_that_cannot_change_says_so():
    envs = make_vec("facestamp")
    with pytest.warns(UserWarning, match="'num_players' has no effect"):
        envs.set_attr("num_players", 3)
    with pytest.raises(LudogymError, match="share on_illegal"):
        envs.set_attr("on_illegal", ["raise", "forfeit"] * 3)


@both_modes
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_without_copies_a_batch_reuses_its_arrays(opponents, mode):
    envs = make_vec("facestamp", 2, opponents, autoreset_mode=mode, copy=False)
    observations, info = envs.reset(seed=0)
    steps = run_batch(envs, info, 30)
    assert any(step[2].any() for step in steps)
    assert all(step[0] is observations and step[-1]["action_mask"] is info["action_mask"] for step in steps)


@pytest.mark.parametrize("build", [make, make_vec])
def test_a_second_thread_that_steps_gets_an_error_and_one_that_reads_waits(build):
    class Meddler:
        armed = False

        def act(self, observations, masks, seeds):
            if self.armed:
                self.armed, self.reading = False, pool.submit(env.state)
                for attempt in (pool.submit(env.step, masks.argmax(-1)), pool.submit(env.reset)):
                    assert "another thread" in str(attempt.exception(30))
                assert not self.reading.done()
            return masks.argmax(1)

    env = build("facestamp", 2, bot := Meddler()).unwrapped
    (_, info), bot.armed = env.reset(seed=0), True
    with ThreadPoolExecutor(3) as pool:
        while bot.armed:
            info = env.step(info["action_mask"].argmax(-1))[-1]
        assert same(bot.reading.result(30), env.state())


@every_game
@both_modes
def test_it_declares_what_sync_vector_env_does(game, opponents):
    native, sync = pair(game, 2, opponents, AutoresetMode.SAME_STEP)
    assert type(native) is CardGameVectorEnv
    for name in ("observation_space", "action_space", "single_observation_space", "single_action_space", "num_envs"):
        assert getattr(native, name) == getattr(sync, name)
    assert native.autoreset_mode is native.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert make_vec(game).metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert make_vec(game, autoreset_mode="Disabled").autoreset_mode is AutoresetMode.DISABLED


@every_game
@both_modes
@pytest.mark.parametrize("on_illegal", ["forfeit", "raise"])
@pytest.mark.parametrize("ignored", [0, -1, 999])
def test_the_action_after_a_games_end_is_ignored(game, opponents, on_illegal, ignored):
    envs, rng = make_vec(game, 2, opponents, on_illegal=on_illegal), np.random.default_rng(0)
    expected = run_batch(envs, envs.reset(seed=0)[1], 60)
    (_, info), ended = envs.reset(seed=0), np.zeros(SIZE, bool)
    for step in expected:
        result = _, _, ended, _, info = envs.step(np.where(ended, ignored, pick(info["action_mask"], rng)))
        assert same(result, step)
    assert any(step[2].any() for step in expected[:-1])


@every_game
@both_modes
def test_with_autoreset_disabled_a_finished_game_must_be_reset(game, opponents):
    envs = make_vec(game, 2, opponents, autoreset_mode="Disabled")
    info = envs.step(masked(envs.reset(seed=0)[1]["action_mask"]))[-1]
    _, info = envs.reset(options={"reset_mask": np.arange(SIZE) != 3})
    with pytest.raises(gym.error.ResetNeeded, match="game 3 is over"):
        envs.step(info["action_mask"].argmax(1))


@every_game
@both_modes
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_returned_arrays_are_the_callers_own(game, opponents, mode):
    envs, rng = make_vec(game, 2, opponents, autoreset_mode=mode), np.random.default_rng(0)
    expected = copy.deepcopy(run_batch(envs, envs.reset(seed=0)[1], 40))
    result, seen = envs.reset(seed=0), []
    for step in expected:
        actions = pick(result[-1]["action_mask"], rng)
        arrays = arrays_in([result, envs.action_masks(), envs.state()])
        assert not any(np.shares_memory(one, other) for at, one in enumerate(arrays) for other in arrays[:at])
        for array in arrays:
            array[...] = 1
        seen += arrays
        given, result = actions.copy(), envs.step(actions)
        assert same((result, actions), (step, given))
    assert all((array == 1).all() for array in seen)


@every_game
@both_modes
def test_results_do_not_depend_on_the_thread_count(game, opponents):
    results = []
    for threads in (1, 3):
        envs = make_vec(game, 3, opponents, size=3 * GAMES_A_THREAD + 1, num_threads=threads)
        result = envs.reset(seed=0)
        for _ in range(16):
            result = envs.step(result[-1]["action_mask"].argmax(1))
        results.append((result, envs.batch.play_out(), envs.batch.states.tobytes()))
    assert same(*results)


@every_game
@both_modes
def test_one_batch_can_hold_tables_of_several_sizes(game, opponents):
    setups = [make_setup(game, num_players=players) for players in (2, 4)]
    mixed = CardGameVectorEnv(setups, 2, opponents=opponents and load_policy(opponents, game=game))
    for row, setup in enumerate(setups):
        env = make(game, opponents=opponents, players=setup.num_players, **_caps(setup))
        (observations, info), (observation, _), ended = mixed.reset(seed=0), env.reset(seed=row), False
        while not ended:
            assert same(observations[row], observation)
            actions = info["action_mask"].argmax(1)
            observations, rewards, _, _, info = mixed.step(actions)
            observation, reward, ended, _, _ = env.step(actions[row])
        assert rewards[row] == reward


def _caps(setup):
    return {name: value for name, value in setup.options.items() if name.startswith("max_")}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda envs: envs.step(np.zeros(SIZE, int)), gym.error.ResetNeeded, "reset"),
        (lambda envs: envs.reset(options={"reset_mask": np.arange(SIZE) > 2}), gym.error.ResetNeeded, "every game"),
        (lambda envs: envs.reset(options={"reset_mask": np.ones(SIZE)}), LudogymError, "6 booleans"),
        (lambda envs: envs.reset(seed=[1, 2]), LudogymError, "6 seeds"),
        (lambda envs: envs.reset(seed=[1, [2], 3, 4, 5, 6]), LudogymError, "seed must be"),
        (lambda envs: envs.reset(seed=-1), LudogymError, "seed must be"),
        (lambda envs: (envs.reset(), envs.step([0, [0], 0, 0, 0, 0])), LudogymError, "6 whole numbers"),
        (lambda envs: envs.call("step", 0), LudogymError, "step together"),
        (lambda envs: make_vec("facestamp", max_episode_steps=0), LudogymError, "max_episode_steps"),
        (lambda envs: make_vec("facestamp", copy="no"), LudogymError, "copy must be"),
        (lambda envs: make_vec("facestamp", size=0), LudogymError, "number of games"),
        (lambda envs: make_vec("facestamp", num_threads=0), LudogymError, "num_threads"),
        (lambda envs: make_vec("facestamp", autoreset_mode="later"), LudogymError, "'NextStep', 'SameStep'"),
    ],
)
def test_misuse_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(make_vec("facestamp"))
