"""Write COCO-like labels over the photos, a file as large as COCO's own, and a large TIFF file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

# Those of COCO's train2017, whose categories' ids have gaps too.
IMAGES, OBJECTS_AN_IMAGE, CORNERS = 118_000, 7.3, 26
CATEGORIES = [number for number in range(1, 91) if number % 9]
FEW = 256
TIFF_SIDE, TILE = 20_000, 256


def objects(rng: np.random.Generator, width: int, height: int) -> Iterator[dict[str, Any]]:
    """Lumpy rings, of which as in COCO about two in five are small and one in four is large."""
    for _ in range(rng.geometric(1 / OBJECTS_AN_IMAGE)):
        count = 6 + rng.geometric(1 / (CORNERS - 6))
        angles = (np.arange(count) + rng.random(count)) * 2 * np.pi / count
        reach = np.exp(rng.uniform(np.log(0.01), np.log(0.3))) * rng.uniform(0.7, 1, (count, 1))
        ring = rng.uniform(0.1, 0.9, 2) + reach * np.stack([np.cos(angles), np.sin(angles)], 1)
        ring = (ring.clip(0, 1) * [width, height]).round(2)
        sides = np.ptp(ring, axis=0).round(2)
        yield {
            "segmentation": [ring.ravel().tolist()],
            "area": float(sides.prod() * 0.6),
            "iscrowd": 0,
            "bbox": [*ring.min(0).tolist(), *sides.tolist()],
            "category_id": CATEGORIES[rng.integers(len(CATEGORIES))],
        }


def labels(sizes: list[tuple[int, int]]) -> dict[str, Any]:
    rng, images = np.random.default_rng(0), []
    annotations: list[dict[str, Any]] = []
    for number, (width, height) in enumerate(sizes):
        images.append(
            {"id": number, "file_name": f"{number}.jpg", "width": width, "height": height}
        )
        for each in objects(rng, width, height):
            annotations.append(each | {"image_id": number, "id": len(annotations) + 1})
    categories = [{"id": number, "name": f"class {number}"} for number in CATEGORIES]
    return {"info": {}, "images": images, "annotations": annotations, "categories": categories}


def write_yolo(root: Path, sizes: list[tuple[int, int]]) -> None:
    rows = [""] * len(sizes)
    for each in labels(sizes)["annotations"]:
        (x, y, across, down), image = each["bbox"], each["image_id"]
        shares = np.divide([x + across / 2, y + down / 2, across, down], sizes[image] * 2)
        numbers = " ".join(f"{share:.6f}" for share in shares)
        rows[image] += f"{CATEGORIES.index(each['category_id'])} {numbers}\n"
    for number, text in enumerate(rows):
        (root / f"labels/{number}.txt").write_text(text)
    (root / "data.yaml").write_text(f"train: images\nval: images\nnc: {len(CATEGORIES)}\n")


def write_tiff(path: Path, photos: list[Path]) -> None:
    import tifffile

    tiles = [np.asarray(Image.open(photo).convert("RGB").resize((TILE, TILE))) for photo in photos]
    every = (tiles[number % len(tiles)] for number in range((TIFF_SIDE // TILE + 1) ** 2))
    shape, tile = (TIFF_SIDE, TIFF_SIDE, 3), (TILE, TILE)
    tifffile.imwrite(path, every, shape=shape, dtype="uint8", tile=tile, compression="zlib")


def make(data: Path) -> Path:
    root = data / "detection"
    if not (root / "data.yaml").exists():
        photos = sorted(data.glob("photos/*/*"))[::2]
        for folder in "images", "labels":
            (root / folder).mkdir(parents=True, exist_ok=True)
        for number, photo in enumerate(photos):
            (root / f"images/{number}.jpg").write_bytes(photo.read_bytes())
        sizes = [Image.open(photo).size for photo in photos]
        (root / "few.json").write_text(json.dumps(labels(sizes[:FEW])))
        large = json.dumps(labels([(640, 480)] * IMAGES), separators=(",", ":"))
        (root / "train2017.json").write_text(large)
        write_tiff(root / "large.tif", photos[::16])
        write_yolo(root, sizes)
    return root
