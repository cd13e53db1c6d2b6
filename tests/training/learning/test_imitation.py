"""A run may begin by copying a bot."""

import numpy as np
import pytest

from ludogym import load_policy
from ludogym.envs.players import choose


def agreement(learner, teacher):
    """How often the learner's favourite move is the teacher's, over the decisions in its buffer."""
    buffer = learner.ppo.buffer
    seen, masks = buffer.observations[: buffer.count].numpy(), buffer.masks[: buffer.count].numpy()
    favourites = learner.checkpoint().policy().outputs(seen, masks)[0].argmax(axis=1)
    return np.mean(favourites == teacher.act(seen, masks, np.arange(len(seen))))


@pytest.mark.slow
def test_imitation_copies_the_teacher_and_then_gives_way_to_ppo(make_learner):
    steps, expert = 60 * 512, load_policy("expert", game="beffababbo")
    pupil, other = (make_learner("beffababbo", imitation_steps=count, learning_rate=0.01) for count in (steps, 0))
    while pupil.steps < steps:
        pupil.update()
        other.update()
    assert agreement(pupil, expert) > agreement(other, expert) + 0.15
    assert "train/imitation_loss" in pupil.metrics() and "train/approx_kl" not in pupil.metrics()
    pupil.update()
    assert "train/imitation_loss" not in pupil.metrics() and "train/approx_kl" in pupil.metrics()


@pytest.mark.slow
def test_search_can_teach(make_learner):
    """Every move that is played, and so copied, is the one that search makes in that position."""
    learner, taught = make_learner(teacher="search:2", imitation_steps=1), []
    buffer, batch, search = learner.ppo.buffer, learner.league.batch, load_policy("search:2", "facestamp")
    add = buffer.add
    buffer.add = lambda rows, *rest: (taught.extend(choose(search, batch, rows)), add(rows, *rest))
    learner.update()
    assert buffer.actions[: buffer.count].tolist() == taught and learner.metrics()["train/imitation_loss"] > 0


@pytest.mark.parametrize("teacher", ["os:getcwd", "policy.safetensors"])
def test_a_teacher_that_cannot_be_loaded_is_refused(refused, teacher):
    assert "teacher must be a built-in bot" in refused("facestamp", "--teacher", teacher, "--imitation-steps", 1)
