"""Write the Parquet files of 0.2.0's `fine_tune` program. They must never change."""

from pathlib import Path

import numpy as np
from PIL import Image

import datasets

FOLDER = Path(__file__).parent / "0.2.0" / "programs"
CLASSES = ["apple", "lime", "plum"]


def main() -> None:
    rng = np.random.default_rng(0)
    features = datasets.Features(image=datasets.Image(), label=datasets.ClassLabel(names=CLASSES))
    for shard in range(2):
        labels = [row % 3 for row in range(24)]
        pixels = [rng.integers(80, size=(9, 11, 3)) + 150 * np.eye(3)[label] for label in labels]
        images = [Image.fromarray(values.astype(np.uint8)) for values in pixels]
        rows = datasets.Dataset.from_dict({"image": images, "label": labels}, features)
        rows.to_parquet(FOLDER / f"train-{shard:05}-of-00002.parquet")


if __name__ == "__main__":
    main()
