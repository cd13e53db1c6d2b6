"""The table in the browser: `ludogym play`."""
