"""Each seat learns from its own rewards and values, in real games and across the ends of rollouts."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pytest
import torch

LAMBDA = 0.8


@dataclass(eq=False)
class Decision:
    observation: np.ndarray
    action: int
    value: float
    advantage: float | None = None


def plain_gae(decisions, reward):
    """One seat's advantages in one game. With no reward yet, its last decision only lends its value."""
    after, running = (decisions[-1].value if reward is None else reward), 0.0
    for decision in reversed(decisions[:-1] if reward is None else decisions):
        running = decision.advantage = after - decision.value + LAMBDA * running
        after = decision.value


class Notebook:
    """Watches a learner's games, and keeps a plain list for each seat. Seats and rewards come from the engine."""

    def __init__(self, ppo):
        self.seats, self.unused, self.rewards = defaultdict(list), [], []
        add, step, batch = ppo.buffer.add, ppo.league.batch.play, ppo.league.batch

        def watch_add(rows, seats, observations, masks, actions, logs, values):
            for row, action, value in zip(rows, actions, values, strict=True):
                game = batch.game(row)
                self.unused.append(Decision(game.observation(game.current_player), action, float(value)))
                self.seats[row, game.current_player].append(self.unused[-1])
            add(rows, seats, observations, masks, actions, logs, values)

        def watch_step(actions, forfeit):
            for row, action in enumerate(actions):
                (game := batch.game(row)).step(int(action))
                for seat, reward in enumerate(game.returns() if game.is_over else ()):
                    plain_gae(self.seats.pop((row, seat), []), reward)
                    self.rewards.append(reward)
            step(actions, forfeit=forfeit)

        ppo.buffer.add, batch.play = watch_add, watch_step

    def rollout(self):
        """The decisions that have an outcome by now. Only a seat's latest waits for the next rollout."""
        for decisions in self.seats.values():
            plain_gae(decisions, None)
            del decisions[:-1]
        ready = [decision for decision in self.unused if decision.advantage is not None]
        self.unused = [decisions[-1] for _, decisions in sorted(self.seats.items())]
        return ready


@pytest.mark.parametrize(("game", "options"), [("facestamp", {"max_turns": 12}), ("beffababbo", {"max_rounds": 2})])
def test_advantages_are_those_of_a_plain_gae_for_each_seat(make_learner, game, options):
    """At every table size, in self-play and against the pool."""
    ppo = make_learner(game, options, rollout=256, num_envs=20, self_play=0.6, gae_lambda=LAMBDA).ppo
    notebook, carried = Notebook(ppo), 0
    with torch.no_grad():
        ppo.policy.network.layers[-1].tied.mul_(50)  # Values large enough for a wrong one to show.
    for _ in range(6):
        waiting = list(notebook.unused)
        ppo.collect()
        expected, buffer = notebook.rollout()[:256], ppo.buffer
        assert np.array_equal(buffer.observations[buffer.chosen], [each.observation for each in expected])
        assert buffer.actions[buffer.chosen].tolist() == [each.action for each in expected]
        assert buffer.advantages[buffer.chosen] == pytest.approx([each.advantage for each in expected], abs=1e-5)
        assert buffer.returns == pytest.approx([each.advantage + each.value for each in expected], abs=1e-5)
        carried += sum(each in waiting for each in expected)
    assert carried > 50 and min(notebook.rewards) < 0 < max(notebook.rewards) and buffer.values.std() > 0.05


@pytest.mark.parametrize("num_envs", [1, 32, 2000])
def test_every_update_has_the_same_minibatches_whatever_the_number_of_games(make_learner, num_envs):
    ppo = make_learner(num_envs=num_envs, rollout=128, batch_size=32).ppo
    for _ in range(3):
        ppo.collect()
        batches = list(ppo.buffer.get(32))
        assert [len(batch.actions) for batch in batches] == [32] * 4
        assert sorted(torch.cat([batch.returns for batch in batches]).tolist()) == sorted(ppo.buffer.returns)
        for batch in batches:
            values, logs, _ = ppo.policy.evaluate_actions(batch.observations, batch.actions, batch.action_masks)
            assert torch.allclose(logs, batch.old_log_prob, atol=1e-5)
            assert torch.allclose(values, batch.old_values, atol=1e-5)


@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
@pytest.mark.parametrize("overlap", [False, True])
def test_kept_features_give_the_update_what_the_network_saw_in_play(make_learner, game, overlap):
    learner = make_learner(game, lens=1, overlap=overlap, learning_rate=0, final_learning_rate=0)
    with torch.no_grad():
        learner.network.layers[-1].weight.mul_(100)
    for _ in range(3):
        learner.update()
        for batch in learner.ppo.rollout_buffer.get(128):
            _, logs, _ = learner.ppo.policy.evaluate_actions(batch.observations, batch.actions, batch.action_masks)
            assert torch.allclose(logs, batch.old_log_prob, atol=1e-4) and logs.std() > 0.3


def test_overlap_learns_the_same_on_one_thread_and_on_two(make_learner):
    alone, both = (make_learner(lens=1, overlap=True, haste=0.01, threads=threads) for threads in (1, 2))
    for _ in range(4):
        alone.update()
        both.update()
    np.testing.assert_equal(alone.checkpoint().tensors, both.checkpoint().tensors)


def test_shaping_pairs_each_decision_with_the_same_seats_next_or_final_view(make_learner):
    """A difference of potentials then adds up, along a seat's game, to its last potential less its first."""
    weights, finals = np.random.default_rng(0).normal(size=219).astype("f"), []

    def reward(observations, actions, next_observations, ended):
        finals.extend(next_observations[ended] @ weights)
        return (next_observations - observations) @ weights

    ppo = make_learner(options={"max_turns": 12}, reward=reward).ppo
    buffer, end_games, expected, outcomes = ppo.buffer, ppo.buffer.end_games, [], {}

    def watch(rows, rewards):
        for place, seat in np.argwhere(buffer.latest[rows] >= 0):
            expected.append(ppo.league.batch.game(rows[place]).observation(int(seat)) @ weights)
            outcomes[buffer.latest[rows[place], seat]] = expected[-1] + rewards[place, seat]
        end_games(rows, rewards)

    buffer.end_games = watch
    for _ in range(3):
        outcomes.clear()
        ppo.collect()
        potentials = buffer.observations.numpy() @ weights
        following = [outcomes.get(place, potentials[buffer.successors[place]]) for place in buffer.chosen]
        assert buffer.rewards[buffer.chosen] == pytest.approx(following - potentials[buffer.chosen], abs=1e-3)
        assert buffer.advantages[buffer.chosen].std() > 1
    assert len(finals) > 50 and finals == pytest.approx(expected, abs=1e-3)


def test_haste_charges_for_each_round_and_leaves_the_values_targets_alone(make_learner):
    plain, hasty = (make_learner("beffababbo", {"max_rounds": 3}, haste=haste) for haste in (0, 0.01))
    for learner in (plain, hasty):
        learner.ppo.collect()
    buffer, batch = hasty.ppo.buffer, next(hasty.ppo.buffer.get(512))
    assert sorted(batch.returns.tolist()) == sorted(plain.ppo.buffer.returns.tolist())
    assert (batch.advantages - batch.returns + batch.old_values).min() == pytest.approx(buffer.bonuses.min(), abs=1e-6)
    crossing = [place for place in buffer.chosen if buffer.rounds[buffer.successors[place]] > buffer.rounds[place]]
    assert len(crossing) > 10 and buffer.bonuses[crossing].max() == pytest.approx(-0.01)
    hasty.update()
    np.testing.assert_equal(make_learner(hasty.checkpoint()).checkpoint().tensors, hasty.checkpoint().tensors)
