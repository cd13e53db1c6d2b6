"""Train stock MaskablePPO in worker processes, save it and seat it, with no adapter code. Needs the `train` extra.

python examples/maskable_ppo.py --steps 100000
ludogym match facestamp sb3:maskable_ppo.zip expert
"""

import argparse

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

import ludogym

ENV_ID = "ludogym:ludogym/FaceStamp-v0"  # The prefix makes each worker import ludogym.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--games", type=int, default=400, help="for the match, and for the evaluation")
    parser.add_argument("--out", default="maskable_ppo.zip", help="where to save the model")
    arguments = parser.parse_args()

    # With "raise", a mask lost on its way through the workers would stop the run instead of forfeiting games.
    options = {"opponents": "random", "on_illegal": "raise"}
    envs = make_vec_env(ENV_ID, arguments.workers, env_kwargs=options, vec_env_cls=SubprocVecEnv)
    model = MaskablePPO(
        "MlpPolicy", envs, n_steps=512, batch_size=256, n_epochs=4, gamma=1.0, learning_rate=1e-3, seed=0
    )
    model.learn(arguments.steps)
    model.save(arguments.out)
    print(ludogym.match("facestamp", [model, "greedy"], games=arguments.games), end="\n\n")

    # sb3-contrib's evaluation applies the masks. Stable-Baselines3's own does not.
    envs.seed(1_000_000)
    reward, _ = evaluate_policy(model, envs, n_eval_episodes=arguments.games)
    print(f"Mean reward against random: {reward:+.2f}")
    envs.close()


if __name__ == "__main__":
    main()
