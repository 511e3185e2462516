"""Write the table and the chart of docs/reference/performance.md from the files in results/."""

import re
from dataclasses import dataclass

from compare import OURS, PEERS
from contenders import HERE, RESULTS, markdown
from matplotlib import pyplot

DOCS = HERE.parent / "docs" / "reference"
TITLES = {
    "cifar": "CIFAR-10",
    "cifar-parquet": "CIFAR-10 from Parquet",
    "photos": "JPEG photos",
    "randaugment": "JPEG photos, with RandAugment",
    "evaluation": "JPEG photos, for evaluation",
    "large": "JPEG photos of 12 megapixels",
    "progressive": "progressive JPEG photos",
    "png": "PNG photos",
    "webp": "lossy WebP photos",
    "tiff-u16-raw": "16-bit TIFF",
    "tiff-u16-deflate": "16-bit TIFF, deflated",
    "tiff-f32-raw": "float TIFF",
    "tiff-f32-deflate": "float TIFF, deflated",
}


@dataclass
class Row:
    title: str
    rate: str
    peer: str
    ratio: float


def beside_fastest_peer(workload: str) -> Row:
    lines = (RESULTS / f"{workload}.md").read_text().splitlines()
    rows = [line[2:-2].split(" | ") for line in lines if line.startswith("|")]
    rate = next(rate for name, rate, *_ in rows if name == OURS)
    ratios = {row[0]: float(row[3].split("x")[0]) for row in rows if row[0] in PEERS.values()}
    peer = min(ratios, key=ratios.__getitem__)
    return Row(TITLES[workload], rate, peer.split(",")[0], ratios[peer])


def draw(rows: list[Row]) -> None:
    # The salt and the missing date make the file the same for the same figures.
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": OURS})
    rows = sorted(rows, key=lambda row: row.ratio)
    figure, axes = pyplot.subplots(figsize=(8, 4), layout="constrained")
    widths = [row.ratio - 1 for row in rows]
    bars = axes.barh([row.title for row in rows], widths, left=1, color="#d9541e")
    axes.bar_label(bars, [f"{row.ratio:.1f}x {row.peer.strip('`')}" for row in rows], padding=4)
    axes.set(xscale="log", xlabel="images/s over the fastest peer's")
    axes.set_xlim(min(1, rows[0].ratio), 5 * rows[-1].ratio)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    rows = [beside_fastest_peer(workload) for workload in TITLES]
    cells = [[row.title, row.rate, row.peer, f"{row.ratio:.1f}x"] for row in rows]
    table = markdown(["workload", "images/s", "the fastest peer", "over it"], cells)
    page, mark = DOCS / "performance.md", "<!-- headline -->"
    page.write_text(re.sub(f"(?s){mark}.*{mark}", f"{mark}\n{table}\n{mark}", page.read_text()))
    draw(rows)


if __name__ == "__main__":
    main()
