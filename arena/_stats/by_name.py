"""A list of results that can also be indexed by name."""

from typing import Any, TypeVar

Item = TypeVar("Item")


class ByName(list[Item]):
    """A list whose items have a `name`. `scores["greedy"]` gives the first item of that name."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        names = [item.name for item in self]  # type: ignore[attr-defined]
        if key not in names:
            raise KeyError(f"{key!r} is not among {names}")
        return super().__getitem__(names.index(key))
