"""What a training run is asked to do: its configuration, the TOML file, the recipes and the user's own code."""
