import json
import os
import re
import shutil
import signal
import socket
import sys
import textwrap
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import ray
from arena_bots import FAULTS, Faulty, First
from arena_program import spelled
from ray_cluster import another_job, comes_free, live_nodes, on_note, ray_cluster, run_sealed

from ludogym import LudogymError, collect, from_torch
from ludogym.arena._contests import remote
from ludogym.arena._contests.match import match
from ludogym.arena._contests.running import BotFault, Stopped
from ludogym.arena._contests.tournament import tournament
from ludogym.arena._ray import payload as _payload
from ludogym.arena._ray.cluster import connect
from ludogym.arena._records.records import read_records
from ludogym.envs.registry import GAMES, Entry

pytestmark = pytest.mark.slow


def games_in(path):
    """Without their dates, since a test may run across midnight."""
    return [replace(record, date=None) for record in read_records(path)]


def wait_for(path):
    for _ in range(6000):
        if path.exists():
            return
        time.sleep(0.02)
    raise TimeoutError(path)


class TestTwoNodes:
    @pytest.fixture(scope="class")
    @classmethod
    def cluster(cls):
        with ray_cluster() as cluster, connect(cluster.address) as workers:
            assert workers == 2
            yield cluster

    @pytest.fixture
    def agree(self, cluster, tmp_path):
        """Asserts that the cluster gives this machine's result and records."""

        def check(play, game, bots, here=None, **arguments):
            spread = play(game, bots, record=tmp_path / "spread", ray=cluster.address, **arguments)
            assert spread == play(game, here or bots, record=tmp_path / "here", **arguments)
            assert games_in(tmp_path / "spread") == games_in(tmp_path / "here")
            return spread

        return check

    def test_a_match_gives_the_local_result_and_records(self, agree):
        agree(match, "facestamp", ["expert", "greedy", "random"], games=2000, seed=5)

    def test_a_tournament_gives_the_local_result_and_records(self, agree):
        agree(tournament, "beffababbo", ["expert", "greedy", "random"], games=100, num_players=2, gifts=40)

    def test_a_users_modules_reach_workers_that_have_no_such_files(self, agree, tmp_path, monkeypatch):
        (folder := tmp_path / "code").mkdir()
        (folder / "own_helper.py").write_text("def last(masks): return masks.cumsum(1).argmax(1)")
        bot = """
            import own_helper

            class Bot:
                def act(self, observations, masks, seeds):
                    return own_helper.last(masks)
        """
        (folder / "own_bot.py").write_text(textwrap.dedent(bot))
        monkeypatch.syspath_prepend(folder)
        __import__("own_bot")
        shutil.rmtree(folder)
        agree(match, "facestamp", ["own_bot:Bot", "greedy"], games=100)

    def test_programs_faults_and_retirements_give_the_local_result(self, agree):
        bots = {"unlucky": spelled("exit", 100), "hopeless": spelled("illegal", 1), "sound": "greedy"}
        result = agree(match, "facestamp", bots, games=100, on_fault="random")
        assert result.bots["hopeless"].retired == 1 and result.bots["unlucky"].faults["error"] > 0

    def test_the_callers_changes_to_the_environment_outlast_a_connection(self, cluster, monkeypatch):
        monkeypatch.setattr(os, "environ", os.environ.copy() | {"GOES": "1", "CHANGES": "1"})
        before = dict(os.environ)
        monkeypatch.setattr("ray.is_initialized", lambda: False)  # So that this connection does all but start Ray.
        monkeypatch.setattr("ray.init", lambda *_, **__: os.environ.update(SET_BY_RAY="1"))
        monkeypatch.setattr("ray.shutdown", lambda: None)
        with connect("local", 1):
            os.environ.update(CHANGES="2", COMES="3")
            del os.environ["GOES"]
        del before["GOES"]
        assert os.environ == before | {"CHANGES": "2", "COMES": "3"}

    def test_a_verdict_comes_at_the_local_game(self, agree):
        result = agree(match, "facestamp", ["expert", "greedy"], games=100_000, until_decided=True, paired=False)
        assert result.verdict == "better" and result.games < 100_000

    def test_a_dataset_has_the_local_arrays(self, cluster):
        spread, here = (collect("facestamp", ["expert", "random"], 20, ray=where) for where in ("auto", None))
        np.testing.assert_equal(vars(spread) | {"setup": None}, vars(here) | {"setup": None})

    def test_models_and_bots_with_memory_play_as_they_do_here(self, agree, tmp_path):
        import torch
        from sb3_contrib import MaskablePPO

        env, driver = gym.make("ludogym/FaceStamp-v0"), os.getpid()

        class Counter:
            """Its move depends on all that its seat has seen."""

            def __init__(self):
                self.seen = {}

            def act(self, observations, masks, seeds, context):
                for number, first, events in zip(context.ids, context.first, context.events, strict=True):
                    self.seen[number] = (0 if first else self.seen[number]) + events[events[:, 0] > 0].sum()
                places = [self.seen[number] for number in context.ids] % masks.sum(1)
                return (masks.cumsum(1) > places[:, None]).argmax(1)

            def end(self, ids, rewards):
                with open(tmp_path / ("ends here" if os.getpid() == driver else "ends there"), "a") as file:
                    file.writelines(f"{self.seen.pop(id)} {reward}\n" for id, reward in zip(ids, rewards, strict=True))

        class Net(torch.nn.Linear):
            def forward(self, observations):
                return super().forward(observations), None

        net = from_torch(Net(*env.observation_space.shape, env.action_space.n))
        bots = {"memory": Counter(), "torch": net, "sb3": MaskablePPO("MlpPolicy", env, device="cpu")}
        result = agree(match, "facestamp", bots, games=3, paired=False, max_turns=40)  # One task, so one loads torch.
        assert [bot.name for bot in result.bots] == list(bots)
        here, there = (sorted((tmp_path / f"ends {place}").read_text().splitlines()) for place in ("here", "there"))
        assert here == there and len(there) == 3

    def test_a_game_that_only_the_driver_has_registered_plays(self, agree, monkeypatch):
        monkeypatch.syspath_prepend(Path(__file__).parents[3] / "examples" / "leduc")
        monkeypatch.setitem(GAMES, "leduc", Entry("leduc", "example/Leduc-v0", "ludogym_leduc:SPEC"))
        assert agree(match, "leduc", [First(), "random"], games=20).bots[0].payoff

    def test_workers_with_other_code_are_refused(self, cluster, monkeypatch):
        ours = _payload._checksums("ludogym.envs")
        monkeypatch.setitem(ours, "ludogym/envs/facestamp/rules.py", ours["ludogym/envs/facestamp/rules.py"] + 1)
        with pytest.raises(Stopped, match=r"other code .* its ludogym/envs/facestamp/rules.py differs") as caught:
            match("facestamp", ["random"] * 2, ray="auto")
        assert caught.value.result.games == 0

    def test_a_match_on_a_full_cluster_says_what_it_waits_for(self, cluster, monkeypatch):
        monkeypatch.setattr(remote, "PATIENCE_SECONDS", 0.1)
        with ExitStack() as job:
            job.enter_context(another_job(CPU=2))
            assert comes_free(CPU=0)
            with on_note("none of the cluster's CPUs was free", job.close):
                assert match("facestamp", ["random"] * 2, games=2, ray="auto").games == 2

    def test_a_killed_worker_costs_no_result(self, agree, tmp_path):
        class Mortal(First):
            def act(self, observations, masks, seeds):
                if len(masks) > 4 and not (tmp_path / "died").exists():
                    (tmp_path / "died").touch()
                    os.kill(os.getpid(), signal.SIGKILL)
                return super().act(observations, masks, seeds)

        agree(match, "facestamp", [Mortal(), "greedy"], [First(), "greedy"], games=400)
        assert (tmp_path / "died").exists()

    def test_a_killed_node_costs_no_result(self, agree, cluster, tmp_path):
        head, caught = ray.get_runtime_context().get_node_id(), tmp_path / "caught"

        class Stuck(First):
            """Never answers on the second node, so the match ends only if that node's games are played again."""

            def act(self, observations, masks, seeds):
                if ray.get_runtime_context().get_node_id() != head:
                    caught.touch()
                    time.sleep(3600)
                wait_for(caught)
                return super().act(observations, masks, seeds)

        killer = threading.Thread(target=lambda: (wait_for(caught), cluster.kill_node()))
        killer.start()
        agree(match, "beffababbo", [Stuck(), "greedy"], [First(), "greedy"], games=400)
        killer.join()
        assert live_nodes(expected=1) == 1
        cluster.add_node()

    def test_a_fault_keeps_the_finished_games(self, cluster, tmp_path):
        bots = [Faulty(FAULTS["is not legal"]), "greedy"]
        with pytest.raises(BotFault, match="bot 'faulty' broke the rules") as caught:
            match("facestamp", bots, games=100_000, record=tmp_path / "games", ray="auto", workers=1)
        assert caught.value.result.games == len(read_records(tmp_path / "games")) > 0

    def test_a_bot_that_always_crashes_its_worker_is_given_up_on(self, cluster, monkeypatch):
        monkeypatch.setattr(remote, "RETRIES", 1)
        with pytest.raises(Stopped, match="2 Ray workers died"):
            match("facestamp", [Faulty(lambda _: os._exit(1), 0), "greedy"], ray="auto", workers=1)

    def test_a_bot_that_cannot_travel_is_named(self, cluster):
        bot = First("locked")
        bot.lock = threading.Lock()
        with pytest.raises(LudogymError, match="bot 'locked' cannot be sent"):
            match("facestamp", [bot, "greedy"], ray="auto")

    def test_an_open_connection_is_not_swapped_for_another(self, cluster):
        with pytest.raises(LudogymError, match="already connected"):
            match("facestamp", ["random"] * 2, ray="local")


def test_a_dead_address_is_refused():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(LudogymError, match="no Ray cluster answers"):
            match("facestamp", ["random"] * 2, ray=f"127.0.0.1:{closed.getsockname()[1]}")


def test_without_ray_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(LudogymError, match=re.escape("pip install 'ludogym[ray]'")):
        match("facestamp", ["random"] * 2, ray="local")


def test_a_local_ray_gives_the_local_result_and_uses_only_loopback(tmp_path):
    line = "match facestamp greedy random --ray local --workers 1 --json"
    assert json.loads(run_sealed(line.split(), tmp_path)) == match("facestamp", ["greedy", "random"]).to_dict()
