"""Cut the embedded sample from Fashion-MNIST: the first images of each class, in their order.

usage: make_sample.py [SOURCE]    (default: where Debian's dataset-fashion-mnist installs)
"""

import gzip
import struct
import sys
from collections import Counter
from pathlib import Path

DEBIAN_FOLDER = "/usr/share/datasets/fashion-mnist"
DESTINATION = Path(__file__).parent / "fashion-mnist-sample"
PER_CLASS = {"train": 600, "t10k": 100}
SIDE = 28


def write_idx(name: str, shape: list[int], values: bytes) -> None:
    header = bytes([0, 0, 8, len(shape)]) + struct.pack(f">{len(shape)}I", *shape)
    (DESTINATION / name).write_bytes(gzip.compress(header + values, mtime=0))


def cut(source: Path, split: str, per_class: int) -> None:
    images_name, labels_name = f"{split}-images-idx3-ubyte.gz", f"{split}-labels-idx1-ubyte.gz"
    images = gzip.decompress((source / images_name).read_bytes())[16:]
    labels = gzip.decompress((source / labels_name).read_bytes())[8:]
    seen: Counter[int] = Counter()
    kept = []
    for index, label in enumerate(labels):
        seen[label] += 1
        if seen[label] <= per_class:
            kept.append(index)
    size = SIDE * SIDE
    pixels = b"".join(images[index * size : (index + 1) * size] for index in kept)
    write_idx(images_name, [len(kept), SIDE, SIDE], pixels)
    write_idx(labels_name, [len(kept)], bytes(labels[index] for index in kept))


if __name__ == "__main__":
    for split, per_class in PER_CLASS.items():
        cut(Path(sys.argv[1] if len(sys.argv) > 1 else DEBIAN_FOLDER), split, per_class)
