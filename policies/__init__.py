"""Who plays: random, scripted and search bots, and trained networks."""
