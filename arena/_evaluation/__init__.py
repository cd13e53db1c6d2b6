"""The benchmark: numbered suites of tasks, a bot's score on one, and the comparison of two training methods."""
