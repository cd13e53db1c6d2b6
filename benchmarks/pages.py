"""Helpers with which benchmarks and docs/generate.py write their tables into the docs, so none is copied by hand."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ludogym.envs._io.writing import write_atomically

DOCS = Path(__file__).parents[1] / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def rewrite(page: str, texts: dict[str, str], marks: tuple[str, str] = ("<!-- {} -->", "<!-- /{} -->")) -> str:
    """Put each text between the two marks that bear its name."""
    for name, text in texts.items():
        start, end = (mark.format(name) for mark in marks)
        found = re.search(f"{start}.*?{end}", page, re.DOTALL)
        if not found:
            raise ValueError(f"the page lacks {start} and {end}")
        page = f"{page[: found.start()]}{start}\n{text}\n{end}{page[found.end() :]}"
    return page


def rewrite_page(path: Path, texts: dict[str, str]) -> None:
    print(*texts.values(), sep="\n\n")
    write_atomically(path, rewrite(path.read_text("utf-8"), texts).encode())
