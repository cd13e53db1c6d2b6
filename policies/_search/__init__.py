"""Search over determinizations: the `search` and `master` bots, and the rollouts that analysis uses."""
