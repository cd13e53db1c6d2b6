"""The engine's side of the bot protocol: compiled bots, bots with memory, and reporting a bot's fault."""
