"""Tallies of finished games, confidence intervals, sequential tests and ratings, and their figures as text."""
