"""Each format and depth of image file, from its path to its values, on one thread."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from torchvision.io import decode_image

from .case import DEPTHS, FOLDER, Case, Work, each, photos, pipeline

RESIZED = 224

Writer = Callable[[Path, Any], Any]


def by_pillow(mode: str = "RGB", **options: Any) -> Writer:
    return lambda path, array: Image.fromarray(array).convert(mode).save(path, **options)


def by_opencv(path: Path, array: Any) -> None:
    cv2.imwrite(str(path), array)


def by_tifffile(compression: str | None, is_gray: bool = False) -> Writer:
    options: dict[str, Any] = {"compression": compression, "predictor": compression is not None}
    return lambda path, array: tifffile.imwrite(
        path, array[..., 0] if is_gray else array, **options
    )


def formats() -> Iterator[tuple[str, str, str, Writer]]:
    """Each one's name, depth, extension and writer."""
    yield "JPEG", "u8", "jpg", by_pillow(quality=90)
    yield "JPEG, progressive", "u8", "jpg", by_pillow(quality=90, progressive=True)
    yield "JPEG, grey", "u8", "jpg", by_pillow("L", quality=90)
    yield "PNG", "u8", "png", by_pillow()
    yield "PNG, by OpenCV", "u8", "png", by_opencv
    yield "PNG, by OpenCV", "u16", "png", by_opencv
    yield "PNG, grey", "u8", "png", by_pillow("L")
    yield "PNG, with alpha", "u8", "png", by_pillow("RGBA")
    yield "PNG, palette", "u8", "png", by_pillow("P")
    yield "WebP, lossy", "u8", "webp", by_pillow()
    yield "WebP, lossless", "u8", "webp", by_pillow(lossless=True, method=2)
    yield "BMP", "u8", "bmp", by_pillow()
    yield "GIF", "u8", "gif", by_pillow()
    yield "PNM", "u8", "ppm", by_pillow()
    yield "PNM", "u16", "ppm", by_opencv
    for depth in DEPTHS:
        yield "NumPy", depth, "npy", np.save
        for name, compression in {
            "raw": None,
            "Deflate": "zlib",
            "LZW": "lzw",
            "zstd": "zstd",
        }.items():
            yield f"TIFF, {name}", depth, "tif", by_tifffile(compression)
            if name in ("raw", "Deflate") and depth != "u8":
                yield f"TIFF, {name}, grey", depth, "tif", by_tifffile(compression, is_gray=True)


def in_imagecodecs(path: str) -> Any:
    name = {"jpg": "jpeg8", "tif": "tiff"}.get(suffix := path.rsplit(".")[-1], suffix)
    return getattr(imagecodecs, f"{name}_decode")(Path(path).read_bytes())


def in_pillow(path: str) -> Any:
    image = Image.open(path)
    return np.asarray(image.convert("RGB") if image.format == "GIF" else image)


READERS: dict[str, Callable[[str], Any]] = {
    "OpenCV": lambda path: cv2.imread(path, cv2.IMREAD_UNCHANGED),
    "Pillow": in_pillow,
    "torchvision": lambda path: decode_image(path).permute(1, 2, 0).numpy(),
    "tifffile": tifffile.imread,
    "imagecodecs": in_imagecodecs,
    "NumPy": np.load,
}


def peers(
    paths: list[Path], write: Writer, side: int, depth: str, resizes: bool
) -> dict[str, Work]:
    """Those that read the files at their own depth. OpenCV resizes, with no antialiasing."""
    for path, array in zip(paths, photos(side, depth), strict=True):
        if not path.exists():
            write(path, array)
    names, found = list(map(str, paths)), {}

    def resized(read: Callable[[str], Any], path: str) -> Any:
        return cv2.resize(read(path), (RESIZED, RESIZED))

    for peer, read in READERS.items():
        with suppress(Exception):
            if read(names[0]).dtype == photos(side, depth).dtype:
                found[peer] = each(partial(resized, read) if resizes else read, names)
    return found


def cases() -> Iterator[Case]:
    for name, depth, extension, write in formats():
        for side, resizes in [(32, False), (224, False), (1024, False), (1024, True)]:
            stem = "-".join(name.replace(",", "").split())
            numbers = range(len(photos(side, depth)))
            paths = [FOLDER / f"{stem}-{depth}-{side}-{number}.{extension}" for number in numbers]
            step = {"type": "Resize", "size": RESIZED} if resizes else {"type": "Identity"}
            ours = {"kind": "files", "paths": list(map(str, paths)), "pipeline": pipeline(step)}
            label = f"{name}, {depth}, {side}{', with a resize' * resizes}"
            yield Case(label, ours, partial(peers, paths, write, side, depth, resizes))
