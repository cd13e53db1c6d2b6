"""Algorithms other than the default: a user's subclass, Deep Monte Carlo, and the state critic."""

from functools import partial

import numpy as np
import pytest
import torch
from own_parts import Reinforce, Replaying, network

import ludogym
from ludogym import LudogymError, cli, load_policy, train
from ludogym.training import Algorithm, Decisions
from ludogym.training._learning.collector import Collector
from ludogym.training._learning.dmc import rewards_to_go
from ludogym.training._run.checkpoint import Checkpoint

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("undrawn")]


def saved(folder):
    return Checkpoint.read(folder / "checkpoint.safetensors")


@pytest.fixture(scope="module")
def quick(tiny):
    return tiny | {"max_turns": 12, "eval_games": 12}


class TestSubclass:
    @pytest.mark.parametrize("extra", [{}, {"lens": 1}, {"critic": "state", "haste": 0.01, "overlap": True}])
    def test_a_loss_alone_keeps_the_pool_the_evaluations_and_the_plot(self, quick, tmp_path, extra):
        run = tmp_path / "run"
        result = train("facestamp", run, algorithm=Reinforce, steps=1536, snapshot_steps=1024, **quick, **extra)
        end = saved(run)
        assert [member["name"] for member in end.pool] == ["greedy", "expert", "step 1024"]
        assert {"train/mean_advantage", "train/loss", "eval/expert"} <= set(end.curve[-1])
        assert load_policy(result.policy).training[-1]["algorithm"] == "Reinforce"
        cli.main(["plot", str(run), "--metric", "train/mean_advantage", "--csv", str(tmp_path / "curve.csv")])
        assert "1536" in (tmp_path / "curve.csv").read_text()

    def test_the_base_classs_loss_is_sb3_contribs_update(self, quick, tmp_path):
        """With one minibatch a rollout, no shuffle can tell the two apart."""

        class Whole(Algorithm):
            def update(self, rollout):
                super().update(rollout[: self.config.rollout])

        settings = quick | {"steps": 512, "batch_size": 512, "epochs": 3, "self_play": 1.0, "snapshots": 0}
        kept = []
        with pytest.MonkeyPatch.context() as patch:  # Numbering the episodes would draw from the moves' generator.
            patch.setattr(Collector, "_start_episodes", lambda self, rows: self.league.seat(rows))
            for name, algorithm in (("ppo", "ppo"), ("own", Whole)):
                train("facestamp", tmp_path / name, algorithm=algorithm, **settings)
                kept.append(saved(tmp_path / name).weights())
        for name, weight in kept[0].items():
            np.testing.assert_allclose(kept[1][name], weight, atol=2e-3)
        assert np.abs(kept[0]["1.weight"]).max() > 0.01

    def test_each_decision_comes_once_and_is_linked_to_its_seats_next(self, quick, tmp_path):
        rollouts = []

        class Keeping(Algorithm):
            def update(self, rollout):
                rollouts.append(rollout)
                super().update(rollout)

        train("facestamp", tmp_path, algorithm=Keeping, steps=2048, num_players=3, **quick)
        every = Decisions.cat(rollouts)
        finished = every.episodes[every.ended]
        assert len(finished) == len(finished.unique()) > 100
        assert set(every.rewards[~every.ended].tolist()) == {0} and every.rewards.min() == -0.5
        assert every.masks.gather(1, every.actions[:, None]).all()
        for episode in finished:
            own = every[every.episodes == episode]
            assert own.ended.tolist() == [False] * (len(own) - 1) + [True]
            assert torch.equal(own.next_observations[:-1], own.observations[1:])
            assert torch.equal(own.next_masks[:-1], own.masks[1:])

    def test_its_state_is_checkpointed_without_a_pickle_and_comes_back(self, quick, tmp_path):
        from ludogym.training._run.learner import Learner
        from ludogym.training._settings.hooks import Hooks

        train("facestamp", tmp_path, algorithm=Replaying, steps=2048, **quick)
        end = saved(tmp_path)
        learner = Learner(end, [load_policy("random", "facestamp")] * 2, hooks=Hooks(algorithm=Replaying))
        algorithm = learner.algorithm
        assert (algorithm.notes["updates"], len(algorithm.replay), algorithm.replay.maxlen) == (4, 3, 3)
        assert algorithm.temperature.item() == pytest.approx(0.4, abs=0.01) and algorithm.notes["best"] == np.inf
        np.testing.assert_equal(learner.checkpoint().tensors, end.tensors)

        resume = partial(train, "facestamp", tmp_path, True, steps=2560)
        with pytest.raises(LudogymError, match="give algorithm= again"):
            resume()
        with pytest.raises(LudogymError, match="give the class that the run began with"):
            resume(algorithm=Reinforce)
        assert resume(algorithm=Replaying).steps == 2560

    def test_state_that_no_checkpoint_can_hold_is_warned_of(self, quick, tmp_path):
        class Hoarding(Algorithm):
            def build(self):
                self.seen = {1, 2}

        with pytest.warns(UserWarning, match="cannot hold the algorithm's 'seen'"):
            train("facestamp", tmp_path, algorithm=Hoarding, steps=512, **quick)

    def test_it_trains_a_network_of_the_users(self, quick, tmp_path):
        settings = {name: value for name, value in quick.items() if name != "hidden"}
        result = train("facestamp", tmp_path, algorithm=Replaying, network=network, steps=1024, **settings)
        assert load_policy(result.policy, network=network).training[-1]["steps"] == 1024

    @pytest.mark.parametrize(
        ("method", "spoil", "cause"),
        [
            ("loss", lambda loss: loss.repeat(3), r"one number, not shape \(3,\)"),
            ("loss", lambda loss: loss * np.nan, "loss is NaN"),
            ("loss", lambda loss: loss.detach(), "does not depend on"),
            ("loss", lambda loss: (loss * 0).abs().sqrt(), "gradient of the algorithm's loss is NaN"),
            ("loss", lambda loss: 1 / 0, "algorithm raised ZeroDivisionError"),
            ("act", lambda answer: answer[0], "must give probabilities of shape"),
            ("act", lambda answer: (answer[0].log(), answer[1]), "NaN or infinity|none below 0"),
            ("act", lambda answer: (answer[0], answer[1] * np.nan), "act gave NaN"),
        ],
    )
    def test_a_fault_ends_the_run_with_its_cause_and_the_last_checkpoint_stays(
        self, quick, tmp_path, method, spoil, cause
    ):
        def faulty(self, batch):
            answer = getattr(Algorithm, method)(self, batch)
            return spoil(answer) if self.progress else answer

        kind = type("Faulty", (Algorithm,), {method: faulty})
        with pytest.raises(LudogymError, match=f"({cause}).*saved at step 512"):
            train("facestamp", tmp_path, algorithm=kind, steps=2048, checkpoint_seconds=0, **quick)
        assert saved(tmp_path).steps == 512

    @pytest.mark.parametrize("wrong", ["dqn", Decisions, print])
    def test_what_is_no_algorithm_is_refused(self, tmp_path, wrong):
        with pytest.raises(LudogymError, match="algorithm must be"):
            train("facestamp", tmp_path, algorithm=wrong)


class TestDeepMonteCarlo:
    def test_returns_follow_each_episode(self):
        rewards, episodes = torch.tensor([1.0, 10, 2, 20, 4]), torch.tensor([7, 3, 7, 3, 7])
        assert rewards_to_go(rewards, episodes).tolist() == [7, 30, 6, 20, 4]

    def test_it_learns_and_its_policy_plays_its_best_move(self, tiny, tmp_path):
        settings = tiny | {"rollout": 2048, "num_envs": 64, "eval_games": 100, "averaging": 2}
        result = train("facestamp", tmp_path, algorithm="dmc", lens=1, num_players=2, steps=40_000, **settings)
        assert result.against["random"].low > 0.7
        assert load_policy(result.policy).deterministic
        assert "--algorithm dmc" in load_policy(result.policy).training[-1]["command"]
        assert train("facestamp", tmp_path, True, steps=45_000).steps > result.steps


class TestStateCritic:
    def test_it_changes_the_advantages_but_not_the_values_targets(self, make_learner):
        plain, critical = (make_learner(critic=critic).collector for critic in ("observation", "state"))
        with torch.no_grad():
            critical.critics["critic"].layers[-1].weight.fill_(0.1)
        for collector in (plain, critical):
            collector._start_episodes = collector.league.seat
            collector.collect(make_learner().algorithm._actor())
        np.testing.assert_array_equal(critical.buffer.returns, plain.buffer.returns)
        assert critical.buffer.bonuses.any() and not plain.buffer.bonuses.any()
        size = critical.batch.setup.layout.size
        assert critical.buffer.states[: critical.buffer.count, size:].any()

    @pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
    def test_the_saved_policy_cannot_read_hidden_cards_and_the_run_resumes(self, tiny, tmp_path, game):
        result = train(game, tmp_path, critic="state", steps=1024, **tiny)
        policy = load_policy(result.policy)
        assert policy.layers[0][0].shape[1] == ludogym.make_setup(game).layout.size
        before = saved(tmp_path)
        assert before.tensors["critic.layers.2.weight"].any()
        assert "train/critic_explained_variance" in before.curve[-1]
        train(game, tmp_path, True, steps=1536)
        np.testing.assert_array_equal(saved(tmp_path).tensors["critic.mean"], before.tensors["critic.mean"])


@pytest.mark.parametrize("setting", [{"critic": "state"}, {"algorithm": "dmc"}, {"algorithm": Reinforce}])
@pytest.mark.parametrize("game", ["facestamp", "beffababbo"])
def test_each_goes_through_changes_of_deck(tiny, tmp_path, game, setting):
    settings = tiny | setting | {"eval_games": 12}
    assert train(game, tmp_path, lens=1, deck_steps=512, steps=9 * 512, **settings).steps == 9 * 512
