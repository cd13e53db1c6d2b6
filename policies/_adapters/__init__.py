"""Adapters that let models and programs from outside Ludogym take a seat."""
