"""Bots' games as datasets for imitation and offline RL, in NumPy's and Minari's formats."""
