"""Keeping API keys out of messages and transcripts. A server may quote a key in an error, and so may a library."""

import os

_SUFFIXES = ("_API_KEY", "_TOKEN")
_SHORTEST = 8  # A shorter value is a placeholder for a server that needs no key, and could be a part of any word.


def without_keys(text: str) -> str:
    """The text with a placeholder for the value of each environment variable that is named like a key."""
    for name, value in os.environ.items():
        if name.endswith(_SUFFIXES) and len(key := value.strip()) >= _SHORTEST:
            text = text.replace(key, f"[{name}]")
    return text
