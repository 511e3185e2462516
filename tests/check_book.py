"""Check the links of the built book and the Markdown files, and the errors that the book quotes.

Run `mdbook build` first.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[1]


def tracked(*patterns: str) -> list[Path]:
    names = subprocess.check_output(["git", "ls-files", *patterns], cwd=ROOT, text=True)
    return [ROOT / name for name in names.splitlines()]


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def markdown_anchors(page: Path) -> list[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def html_anchors(page: Path) -> list[str]:
    return re.findall(r' id="([^"]*)"', page.read_text())


def broken(page: Path, links: list[str], anchors: Callable[[Path], list[str]]) -> Iterator[str]:
    for link in links:
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if url.scheme:
            continue
        if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
            yield f"{page.relative_to(ROOT)}: the link {link} is broken"


def faults() -> Iterator[str]:
    for page in tracked("*.md", ":!tests/released", ":!crates"):
        yield from broken(page, re.findall(r"\]\(([^)\s]+)\)", prose(page)), markdown_anchors)
    book = ROOT / "output/book"
    if not (book / "index.html").exists():
        yield "the book is not built; run `mdbook build`"
    # The page for a missing file has absolute links, for whichever server shows it.
    for page in set(book.rglob("*.html")) - {book / "404.html"}:
        links = re.findall(r' (?:href|src)="([^"]*)"', page.read_text())
        yield from broken(page, links, html_anchors)
    source = "".join(path.read_text() for path in tracked("crates/*/src/*.rs"))
    for message in re.findall(r'(?m)^\| "([^"]+)" \|', prose(ROOT / "docs/errors.md")):
        if message not in source:
            yield f"docs/errors.md: no error says {message!r}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
