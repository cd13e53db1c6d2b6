"""The browser table of `ludogym play`: a local server that draws every picture, and the page that shows them."""

__all__: list[str] = []
