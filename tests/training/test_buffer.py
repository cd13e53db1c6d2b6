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
        add, step, batch = ppo.buffer.add, ppo.tables.step_async, ppo.league.batch

        def watch_add(rows, seats, observations, masks, actions, logs, values):
            for row, action, value in zip(rows, actions, values, strict=True):
                game = batch.game(row)
                self.unused.append(Decision(game.observation(game.current_player), action, float(value)))
                self.seats[row, game.current_player].append(self.unused[-1])
            add(rows, seats, observations, masks, actions, logs, values)

        def watch_step(actions):
            for row, action in enumerate(actions):
                (game := batch.game(row)).step(int(action))
                for seat, reward in enumerate(game.returns() if game.is_over else ()):
                    plain_gae(self.seats.pop((row, seat), []), reward)
                    self.rewards.append(reward)
            step(actions)

        ppo.buffer.add, ppo.tables.step_async = watch_add, watch_step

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
