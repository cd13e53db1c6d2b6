"""The table in the browser: `ludogym play`."""

__all__: list[str] = []
