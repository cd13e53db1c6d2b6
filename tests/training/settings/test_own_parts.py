"""Runs with the user's own network, reward, callback and bots."""

import shutil
import sys
from functools import partial

import numpy as np
import pytest
import torch
from arena_bots import First
from own_parts import Awkward, Diary, network
from torch import nn

import ludogym
from ludogym import LudogymError, PolicyError, load_policy, train
from ludogym.training._run.checkpoint import Checkpoint

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("undrawn")]


def saved(folder):
    return Checkpoint.read(folder / "checkpoint.safetensors")


@pytest.fixture(scope="module")
def quick(tiny):
    """Short games, and nothing that a network of one's own has no use for."""
    return {name: value for name, value in tiny.items() if name != "hidden"} | {"max_turns": 12, "eval_games": 12}


@pytest.fixture(scope="module")
def own_run(quick, tmp_path_factory):
    folder, reports = tmp_path_factory.mktemp("own"), []
    parts = {"network": network, "callback": reports.append, "snapshot_steps": 1024, "self_play": 0.3}
    train("facestamp", folder, steps=3072, keep_every=1000, eval_every=2000, **parts, **quick)
    return folder, reports


class TestNetwork:
    def test_it_learns_in_training_mode_with_a_pool_of_its_snapshots(self, own_run):
        end = saved(own_run[0])
        assert [member["name"] for member in end.pool] == ["greedy", "expert", "step 1024", "step 2048", "step 3072"]
        assert end.pool[2]["score"] != 0
        assert end.tensors["average.body.2.num_batches_tracked"] == 6 * 2  # The minibatches, and none of the play.
        assert not np.array_equal(end.tensors["snapshot.2.head.weight"], end.tensors["snapshot.3.head.weight"])

    def test_its_file_takes_a_seat_as_it_was_evaluated(self, own_run):
        folder, reports = own_run
        bots = load_policy(folder / "policy.safetensors", network=network), reports[-1].checkpoint.policy()
        seated, evaluated = (ludogym.match("facestamp", [bot, "random"], 40, max_turns=12).bots[0] for bot in bots)
        assert seated.win_share == evaluated.win_share
        assert sorted(bots[0].module.order.tolist()) == list(range(219)) and bots[0].module.floor == -np.inf

    def test_all_its_state_comes_back(self, own_run):
        from ludogym.training._run.learner import Learner
        from ludogym.training._settings.hooks import Hooks

        end = saved(own_run[0])
        again = Learner(end, [First(), First()], hooks=Hooks(network)).checkpoint()
        np.testing.assert_equal(again.tensors, end.tensors)

    def test_a_resume_needs_the_same_network(self, own_run, tmp_path):
        resume = partial(train, "facestamp", shutil.copytree(own_run[0], tmp_path / "run"), True, steps=3584)
        with pytest.raises(LudogymError, match="give network= again"):
            resume()
        with pytest.raises(LudogymError, match="must make the module that the run began with"):
            resume(network=partial(Awkward, width=8))
        with pytest.raises(LudogymError, match="began without reward="):
            resume(network=network, reward=print)
        assert resume(network=Awkward).steps == 3584

    def test_a_new_run_starts_from_its_file(self, own_run, quick, tmp_path):
        file = own_run[0] / "policy.safetensors"
        train("facestamp", tmp_path, network=network, init=file, steps=512, learning_rate=0, **quick)
        for name in ("average.order", "average.head.weight"):
            np.testing.assert_array_equal(saved(tmp_path).tensors[name], saved(own_run[0]).tensors[name])

    def test_one_seed_gives_one_result_and_the_callers_generator_stays(self, own_run, quick, tmp_path):
        state = torch.manual_seed(99).get_state()
        train("facestamp", tmp_path, steps=3072, network=network, snapshot_steps=1024, self_play=0.3, **quick)
        np.testing.assert_equal(saved(tmp_path).tensors, saved(own_run[0]).tensors)
        assert torch.equal(state, torch.get_rng_state())

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            (lambda logits, values: logits, r"logits of shape \(3, 47\) and values of shape \(3,\), not \(3, 47\)"),
            (lambda logits, values: (logits[:, 1:], values), r"not \(\(3, 46\), \(3,\)\)"),
            (lambda logits, values: (logits, values[:, None]), r"squeeze\(-1\)"),
            (lambda logits, values: (logits * np.nan, values), "NaN as the logit"),
            (lambda logits, values: (logits, values + np.inf), "infinity as a value"),
            (lambda logits, values: 1 / 0, "network raised ZeroDivisionError"),
        ],
    )
    def test_a_wrong_answer_is_named_before_a_folder_is_made(self, quick, tmp_path, change, cause):
        def faulty(setup):
            (module := Awkward(setup)).register_forward_hook(lambda _, inputs, output: change(*output))
            return module

        with pytest.raises(LudogymError, match=cause):
            train("facestamp", tmp_path / "run", network=faulty, **quick)
        assert not (tmp_path / "run").exists()

    @pytest.mark.parametrize(
        ("keywords", "cause"),
        [
            ({"network": nn.Linear(2, 2)}, "a function from a setup to a torch module"),
            ({"network": lambda setup: None}, "must make a torch.nn.Module"),
            ({"network": lambda setup: nn.ReLU()}, "no parameters"),
            ({"network": network, "lens": 1}, "leave lens out"),
            ({"callback": "print"}, "callback must be a function"),
        ],
    )
    def test_what_is_no_network_is_refused(self, tmp_path, keywords, cause):
        with pytest.raises(LudogymError, match=cause):
            train("facestamp", tmp_path, **keywords)

    def test_nan_in_mid_run_keeps_the_last_checkpoint(self, quick, tmp_path):
        poison = [0.0]

        def fragile(setup):
            (module := Awkward(setup)).register_forward_hook(lambda _, inputs, out: (out[0], out[1] + poison[-1]))
            return module

        with pytest.raises(LudogymError, match="NaN as a value; the run is saved at step 512"):
            parts = {"network": fragile, "callback": lambda _: poison.append(np.nan)}
            train("facestamp", tmp_path, checkpoint_seconds=0, **parts, **quick)
        assert saved(tmp_path).steps == 512
        assert train("facestamp", tmp_path, True, network=network, steps=1024).steps == 1024


class TestCallback:
    def test_it_sees_each_update_and_the_evaluations_that_are_due(self, own_run):
        reports = own_run[1]
        assert [report.steps for report in reports] == [512, 1024, 1536, 2048, 2560, 3072]
        assert all("train/value_loss" in report.metrics for report in reports) and reports[-1].last
        assert [report.steps for report in reports if "eval/expert" in report.metrics] == [2048, 3072]

    def test_policies_are_kept_by_step(self, own_run):
        kept = sorted((own_run[0] / "policies").iterdir())
        assert [file.name for file in kept] == [f"{steps}.safetensors" for steps in (1024, 2048, 3072)]
        assert [load_policy(file, network=network).training[-1]["steps"] for file in kept] == [1024, 2048, 3072]

    @pytest.mark.parametrize("checkpoint_seconds", [0, 1000])
    def test_false_ends_the_run_at_that_update(self, quick, tmp_path, checkpoint_seconds):
        seen = []

        def watch(report):
            seen.append(report.steps)
            return np.int64(report.steps) < 1024

        result = train("facestamp", tmp_path, callback=watch, checkpoint_seconds=checkpoint_seconds, **quick)
        assert seen == [512, 1024] and result.steps == saved(tmp_path).steps == 1024
        assert [point["steps"] for point in saved(tmp_path).curve] == [512, 1024][bool(checkpoint_seconds) :]

    def test_its_fault_is_named_and_loses_no_update(self, quick, tmp_path):
        with pytest.raises(LudogymError, match=r"callback raised ZeroDivisionError.*saved at step 1,024") as caught:
            train("facestamp", tmp_path, callback=lambda report: 1 / (report.steps - 1024), **quick)
        assert isinstance(caught.value.__cause__, ZeroDivisionError) and saved(tmp_path).steps == 1024


class TestReward:
    def test_it_steers_what_is_learned(self, quick, tmp_path):
        """Paid for its lowest card, or for its highest, a policy comes to play that."""

        def mean_action(sign):
            def reward(observations, actions, next_observations, ended):
                return sign * actions / 10

            file = train("facestamp", tmp_path / str(sign), reward=reward, steps=4096, hidden=[16], **quick).policy
            games = [ludogym.new_game("facestamp", seed=seed) for seed in range(100)]
            policy = load_policy(file, deterministic=True)
            return np.mean([ludogym.choose_action(policy, game) for game in games])

        assert mean_action(1) > mean_action(-1) + 5
        with pytest.raises(LudogymError, match="give reward= again"):
            train("facestamp", tmp_path / "1", resume=True)

    @pytest.mark.parametrize(
        ("answer", "cause"),
        [
            (lambda actions: 0.0, "one number a row, .* not 0.0"),
            (lambda actions: None, "one number a row"),
            (lambda actions: actions[:, None], r"not shape \(\d+, 1\)"),
            (lambda actions: actions * np.nan, "reward gave NaN"),
            (lambda actions: actions.nothing, "reward raised AttributeError"),
        ],
    )
    def test_a_wrong_answer_is_named(self, quick, tmp_path, answer, cause):
        with pytest.raises(LudogymError, match=cause):
            train("facestamp", tmp_path, reward=lambda seen, actions, following, ended: answer(actions), **quick)


class TestBots:
    def test_every_form_joins_the_pool_under_its_name_and_memories_are_closed(self, quick, tmp_path):
        diary, teacher, module = Diary(), Diary(), Awkward(ludogym.make_setup("facestamp"))
        opponents = {"lr=0.1": diary, "easy": "random", "net": module}
        settings = {"opponents": opponents, "teacher": teacher, "imitation_steps": 1024, "self_play": 0.2, **quick}
        result = train("facestamp", tmp_path, steps=1536, **settings)
        assert [bot.name for bot in result.against] == ["random", "greedy", "expert", *opponents]
        assert {f"{kind}/{name}" for kind in ("eval", "pool") for name in opponents} <= set(saved(tmp_path).curve[-1])
        for bot in (diary, teacher):
            assert bot.events and not bot.open and min(bot.ended.values()) < 0 < max(bot.ended.values())
        with pytest.raises(LudogymError, match="repeat its --opponents"):
            train("facestamp", tmp_path, True, steps=2048)
        assert train("facestamp", tmp_path, True, steps=2048, opponents=opponents).steps == 2048

    def test_two_objects_of_one_name_stay_two(self, quick, tmp_path):
        result = train("facestamp", tmp_path, opponents=[First(), First()], steps=512, **quick)
        assert [bot.name for bot in result.against[-2:]] == ["first", "first 2"]

    def test_a_teachers_illegal_move_is_named(self, quick, tmp_path):
        (cheat := First("cheat")).act = lambda observations, masks, seeds: masks.argmin(1)
        with pytest.raises(PolicyError, match="bot 'cheat' broke the rules"):
            train("facestamp", tmp_path, teacher=cheat, imitation_steps=1, **quick)

    @pytest.mark.parametrize("setting", ["opponents", "teacher"])
    @pytest.mark.parametrize("name", ["trap:Bot", "trap:make:1", "label=trap:Bot", "sb3:trap.zip", "<trap>"])
    def test_a_checkpoint_alone_imports_and_unpickles_nothing(self, refused, tmp_path, monkeypatch, setting, name):
        from ludogym.training._settings.plan import Plan

        (tmp_path / "trap.py").write_text("")
        monkeypatch.syspath_prepend(tmp_path)
        config = ludogym.TrainConfig(imitation_steps=1, **{setting: [name] if setting == "opponents" else name})
        Checkpoint(Plan("facestamp", {}, config)).write(tmp_path / "checkpoint.safetensors")
        assert f"repeat its --{setting}" in refused("facestamp", "--resume", "--out", tmp_path)
        assert "trap" not in sys.modules
