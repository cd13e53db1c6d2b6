"""Self-play with Stable-Baselines3. This is the only part of Ludogym that imports torch."""
