"""Matches and tournaments, and the code that plays their games in batches."""
