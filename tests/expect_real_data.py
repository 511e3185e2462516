"""Write the expected pixels of real images, as .npy files of shape [1, height, width, 3].

usage: expect_real_data.py SOURCE DEST    (SOURCE has pngsuite/, exif/ and photos/)

Each image is copied to DEST/decoding/SET/NAME, with its pixels beside it as NAME.npy.
"""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import png
from PIL import Image, ImageOps


def pngsuite(path: Path) -> Any:
    if path.name.startswith("x"):
        return None
    width, height, rows, info = png.Reader(filename=path).read()
    if info["bitdepth"] < 16:
        return np.asarray(Image.open(path).convert("RGB"))
    # Pillow clips or narrows 16-bit files.
    pixels = np.array(list(rows), np.uint16).reshape(height, width, -1)
    return pixels[..., :1].repeat(3, axis=-1) if info["greyscale"] else pixels[..., :3]


def upright(path: Path) -> Any:
    return np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))


def evaluation_crop(path: Path) -> Any:
    """The calls to Pillow that torchvision's Resize(256) and CenterCrop(224) make."""
    image = Image.open(path).convert("RGB")
    width, height = (int(256 * side / min(image.size)) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    resized = image.resize((width, height), Image.Resampling.BILINEAR)
    return np.asarray(resized.crop((left, top, left + 224, top + 224)))


def main(source: Path, dest: Path) -> None:
    sets: list[tuple[str, str, Callable[[Path], Any]]] = [
        ("pngsuite", "*.png", pngsuite),
        ("exif", "*.jpg", upright),
        ("photos", "*.JPEG", evaluation_crop),
    ]
    for name, pattern, expect in sets:
        folder = dest / "decoding" / name
        folder.mkdir(parents=True, exist_ok=True)
        for path in (source / name).glob(pattern):
            shutil.copyfile(path, folder / path.name)
            if (pixels := expect(path)) is not None:
                np.save(folder / f"{path.name}.npy", pixels[None])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
