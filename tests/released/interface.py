"""Check that every declaration of each release is still in the public interface.

cargo-semver-checks does not follow re-exports from other crates, which are most of burn-stoker. So
this reads rustdoc's pages, which do. It sees no hidden items, and no features that were off.

A release's `interface.txt` is what `--list` printed for it. A declaration that has changed in a way
that breaks no caller goes into `widened.txt`, under a comment that says why.
"""

import argparse
import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
# What follows these is about other types, or true of every type.
END_OF_OWN_ITEMS = re.compile(r'id="(?:blanket-implementations|implementors)"')
HEADER = re.compile(r'<h([34]) class="code-header">(.*?)</h\1>', re.DOTALL)
FIELD = re.compile(r'<span id="structfield\.[^>]*>.*?<code>(.*?)</code>', re.DOTALL)
REEXPORT = re.compile(r"<code>pub use (?:[\w:]*::)?(.*?);</code>")
# No caller can name these.
UNSTABLE = re.compile(r" (!\w+|Freeze|UnsafeUnpin|StructuralPartialEq) for ")


def text_of(markup: str) -> str:
    """One line, without the names of arguments, which are no part of an interface."""
    markup = re.sub(r'<a href="#" class="tooltip".*?</a>', "", markup)
    text = " ".join(html.unescape(re.sub("<[^>]*>", "", markup.replace("<div", " <div"))).split())
    text = re.sub(r",? \)", ")", text.replace("( ", "(")).removesuffix(",")
    # rustdoc spells out the alias for items from another crate.
    text = text.replace(", Error>", ">")
    return re.sub(r"(?<=[( ])[a-z_]\w*: ", "", text) if "fn " in text else text


def declarations(page: str, kind: str) -> Iterator[str]:
    page = END_OF_OWN_ITEMS.split(page)[0]
    found = re.search(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL)
    whole = text_of(re.sub("<summary.*?</summary>", "", found[1])) if found else ""
    can_grow = "non_exhaustive" in whole or "private fields" in whole
    # A trait may gain provided methods, but no required ones.
    yield (
        re.split(r" // Provided| \{ /\* private", whole)[0].removesuffix(" }")
        if not can_grow
        else kind
    )
    yield from map(text_of, FIELD.findall(page))
    block = ""
    for level, markup in HEADER.findall(page):
        text = text_of(markup)
        if level == "3":
            block = text
            if not UNSTABLE.search(text) and (" for " in text or not text.startswith("impl")):
                yield text
        elif " for " not in block:
            yield f"{block} {text}".strip()
        elif text.startswith("type "):
            yield f"{block} {text}"


def interface(pages: Path) -> set[str]:
    lines = set()
    for path in pages.rglob("*.html"):
        page, module = path.read_text(), list(path.parent.relative_to(pages).parts)
        if path.name == "index.html":
            for name in REEXPORT.findall(re.sub("</?a[^>]*>", "", page)):
                lines.add("::".join([*module, name]))
        elif path.name != "all.html" and 'http-equiv="refresh"' not in page:
            kind, name = path.stem.split(".")
            item = "::".join([*module, name])
            lines.add(item)
            for line in declarations(page, kind):
                # rustdoc spells out Self too, for items from another crate.
                lines.add(f"{item}: " + re.sub(f"-> {name}$", "-> Self", line))
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="rustdoc's folder for burn_stoker")
    parser.add_argument("--list", action="store_true", help="print the interface")
    arguments = parser.parse_args()
    today = interface(arguments.pages)
    if arguments.list:
        print(*sorted(today), sep="\n")
        return
    released = {
        line for path in HERE.glob("*/interface.txt") for line in path.read_text().splitlines()
    }
    gone = released - today - set((HERE / "widened.txt").read_text().splitlines())
    if gone:
        sys.exit("These released declarations have changed or gone:\n" + "\n".join(sorted(gone)))
    print(f"All {len(released)} released declarations hold.")


if __name__ == "__main__":
    main()
