"""A FaceStamp bot of one's own: one method, over a batch.

python examples/own_bot.py
ludogym match facestamp examples.own_bot:Hoarder random
"""

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

import ludogym

GAMES = 500


class Hoarder:
    """Plays a card that shares a mark with the top card if it can, and otherwise keeps the cards with most marks."""

    def __init__(self) -> None:
        setup = ludogym.new_game("facestamp").setup
        self.top_card = setup.layout["top_card"]
        marks = [set(name.split(" + ")) for name in setup.kinds]
        # The first actions are the kinds of card, in the order of the observation's sections.
        self.scores = np.zeros((len(marks), setup.num_actions))
        self.scores[:, : len(marks)] = [[10 * len(top & card) - len(card) for card in marks] for top in marks]

    def act(self, observations: NDArray[np.float32], masks: NDArray[np.bool_], seeds: NDArray[np.int64]) -> NDArray:
        scores = self.scores[observations[:, self.top_card].argmax(axis=1)]
        # Ties are broken by each row's seed, so a game goes the same way in a batch of any size.
        scores += np.stack([np.random.default_rng(seed).random(masks.shape[1]) for seed in seeds])
        return np.where(masks, scores, -np.inf).argmax(axis=1)


def main() -> None:
    """Seat the bot as the opponent of a learner that plays at random."""
    envs = gym.make_vec("ludogym/FaceStamp-v0", GAMES, opponents=Hoarder())
    _, info = envs.reset(seed=0)
    generator = np.random.default_rng(0)
    results, playing = np.zeros(GAMES), np.ones(GAMES, np.bool_)
    while playing.any():  # Only each row's first game counts: stopping at a total would favour short games.
        masks = info["action_mask"]
        _, rewards, ended, _, info = envs.step(np.where(masks, generator.random(masks.shape), -1).argmax(axis=1))
        results[playing] -= rewards[playing]
        playing &= ~ended
    print(f"Mean reward against random: {results.mean():+.2f}")


if __name__ == "__main__":
    main()
