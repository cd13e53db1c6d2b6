"""The manual's Python samples run and print what it shows, and its links lead somewhere."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """Each fenced block: its language, its text, and whether it directly follows a Python block."""
    found = re.findall(r"^```(\w*)\n(.*?)^```(\n\n(?=```))?", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    follows = [False, *(language == "python" and bool(joined) for language, _, joined in found)]
    return [(language, text, follows[place]) for place, (language, text, _) in enumerate(found)]


def samples(page):
    return [text for language, text, _ in blocks(page) if language == "python"]


def outputs(page):
    """A `text` block under a sample is what it prints. Output that depends on the machine is marked `console`."""
    return [text for language, text, follows in blocks(page) if language == "text" and follows]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them: a repeated heading is numbered."""
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{number}" if number else slug for slug, count in counts.items() for number in range(count)}


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if samples(page)], ids=lambda page: page.name)
def test_the_samples_run_in_order_in_an_empty_folder(page, tmp_path):
    (tmp_path / "samples.py").write_text("\n".join(samples(page)), "utf-8")
    run = subprocess.run([sys.executable, "samples.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]
    for output in outputs(page):
        assert output in run.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    targets = [(page.parent / name if name else page, anchor) for name, anchor in links]
    assert [target for target, _ in targets if not target.exists()] == []
    known = {target: anchors(target) for target in {target for target, anchor in targets if anchor}}
    assert [f"{target.name}#{anchor}" for target, anchor in targets if anchor and anchor not in known[target]] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []
