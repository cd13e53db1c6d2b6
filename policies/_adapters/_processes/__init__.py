"""Running a bot in a process of its own: starting it, talking to it under a clock, and ending all that it started."""
