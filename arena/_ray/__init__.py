"""Connecting to a Ray cluster and sending it a user's code, for contests and for training."""
