"""The two jobs that users start, `train` and `exploit`, on one machine or on Ray."""
