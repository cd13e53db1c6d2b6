"""Benchmarks write their own tables into the docs, so that no figure is ever copied by hand."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def rewrite(page: str, texts: dict[str, str]) -> str:
    """Put each text between its `<!-- name -->` and `<!-- /name -->`."""
    for name, text in texts.items():
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        found = re.search(f"{start}.*?{end}", page, re.DOTALL)
        if not found:
            raise ValueError(f"the page lacks {start} and {end}")
        page = f"{page[: found.start()]}{start}\n{text}\n{end}{page[found.end() :]}"
    return page


def rewrite_page(path: Path, texts: dict[str, str]) -> None:
    print(*texts.values(), sep="\n\n")
    path.write_text(rewrite(path.read_text("utf-8"), texts), "utf-8")
