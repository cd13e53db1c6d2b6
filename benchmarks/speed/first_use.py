"""The first things that a user does with a game, on an empty cache. They also run on the baseline."""

import time

STAGES = {
    "make": "`gym.make` and a step",
    "make_vec": "then `gym.make_vec` and a step",
    "match": "then a match of `learned` against `expert`",
    "master": "then `master`'s first move",
    "analyse": "then `analyse`",
}


def stages(game: str, title: str) -> dict[str, float]:
    """The CPU seconds of each stage. The first includes starting Python and the imports, so it needs a new process."""
    import gymnasium as gym

    import ludogym

    clock = [0.0]
    env = gym.make(f"ludogym/{title}-v0")
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
    clock.append(time.process_time())

    envs = gym.make_vec(f"ludogym/{title}-v0", 8)
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
    clock.append(time.process_time())

    players = ludogym.make_setup(game).num_players
    ludogym.match(game, ["learned", *["expert"] * (players - 1)], 12, 0)
    clock.append(time.process_time())

    position = ludogym.new_game(game, 0)
    while len(position.legal_actions()) < 2:
        position.step(position.legal_actions()[0])
    ludogym.choose_action("master", position)
    clock.append(time.process_time())

    ludogym.analyse(position)
    clock.append(time.process_time())
    return {stage: round(clock[number + 1] - clock[number], 3) for number, stage in enumerate(STAGES)}
