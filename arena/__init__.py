"""Matches, records, ratings and the character ranking."""
