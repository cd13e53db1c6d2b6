"""Leagues: a tournament's folder of entrants, and the folder that keeps its results, logs and leaderboard."""
