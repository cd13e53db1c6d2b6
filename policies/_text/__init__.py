"""Seating a language model: the bot that asks it, its transcript, hiding keys, and announcing the cost."""
