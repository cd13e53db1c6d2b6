"""d3rlpy loads a Minari export through its own `get_minari`, and learns from it."""

import d3rlpy
import minari
import numpy as np

import ludogym


def test_get_minari_loads_an_export_and_behaviour_cloning_learns_from_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    data = ludogym.collect("facestamp", ["expert", "expert"], games=20)
    data.to_minari("facestamp/expert-v0")
    buffer, env = d3rlpy.datasets.get_minari("facestamp/expert-v0")
    assert len(buffer.episodes) == 40 and env.reset(seed=0)[0].shape == data.observations.shape[1:]
    first = data.actions[(data.games == 0) & (data.seats == 0)]
    assert np.array_equal(buffer.episodes[0].actions.ravel()[: len(first)], first)

    # get_minari keeps each episode's final observation, which shifts all later rows. This is the manual's way round.
    episodes = [
        d3rlpy.dataset.Episode(each.observations[:-1], each.actions[:, None], each.rewards[:, None], terminated=True)
        for each in minari.load_dataset("facestamp/expert-v0")
    ]
    buffer = d3rlpy.dataset.create_infinite_replay_buffer(episodes, env=env)
    learner = d3rlpy.algos.DiscreteBCConfig(learning_rate=3e-3).create()
    learner.fit(buffer, 200, 200, show_progress=False, logger_adapter=d3rlpy.logging.NoopAdapterFactory())
    assert np.mean(learner.predict(data.observations) == data.actions) > 0.5
