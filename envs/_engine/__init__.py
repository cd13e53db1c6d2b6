"""Deals, steps and scores any game in compiled code."""
