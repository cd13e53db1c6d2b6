"""Behaviour cloning: learn `expert`'s moves from a dataset, and see how close the clone gets. Needs torch.

python examples/clone_expert.py --game facestamp --games 10000
"""

import argparse

import torch
from torch import nn

import ludogym

BATCH_SIZE = 512


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="facestamp")
    parser.add_argument("--games", type=int, default=10_000, help="to collect; a tenth are held out")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--match-games", type=int, default=2000, help="against each opponent")
    arguments = parser.parse_args()

    data = ludogym.collect(arguments.game, ["expert", "expert"], games=arguments.games)
    print(data)
    observations, masks, actions = (torch.from_numpy(data[name]) for name in ("observations", "masks", "actions"))
    # A forced move teaches nothing. Whole games are held out, since a game's positions resemble each other.
    choice = masks.sum(1) > 1
    held_out = torch.from_numpy(data.games % 10 == 0)
    training = (choice & ~held_out).nonzero()[:, 0]
    test = (choice & held_out).nonzero()[:, 0]

    torch.manual_seed(0)
    clone = nn.Sequential(
        nn.Linear(observations.shape[1], 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, masks.shape[1])
    )

    def logits(rows: torch.Tensor) -> torch.Tensor:
        return clone(observations[rows]).masked_fill(~masks[rows], -torch.inf)

    optimizer = torch.optim.AdamW(clone.parameters(), weight_decay=0.1)
    updates = arguments.epochs * len(training.split(BATCH_SIZE))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, updates)
    for epoch in range(1, arguments.epochs + 1):
        for rows in training[torch.randperm(len(training))].split(BATCH_SIZE):
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits(rows), actions[rows]).backward()
            optimizer.step()
            schedule.step()
        with torch.no_grad():
            agreement = (logits(test).argmax(1) == actions[test]).float().mean()
        print(f"Epoch {epoch}: the clone makes {agreement:.1%} of expert's held-out choices")

    for opponent in ("greedy", "expert"):
        bots = {"clone": ludogym.from_torch(clone, deterministic=True), opponent: opponent}
        score = ludogym.match(arguments.game, bots, games=arguments.match_games, seed=1).bots[0]
        print(f"Against {opponent} it wins {score.win_share:.1%} ({score.low:.1%} to {score.high:.1%})")


if __name__ == "__main__":
    main()
