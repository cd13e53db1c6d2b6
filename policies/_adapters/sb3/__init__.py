"""Seats for Stable-Baselines3's models, live or saved. Importing this package does not import that library."""

from ludogym.policies._adapters.sb3.files import read_sb3 as read_sb3
from ludogym.policies._adapters.sb3.seats import from_sb3 as from_sb3, is_sb3 as is_sb3
