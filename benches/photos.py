"""The photos in other sizes and formats, each made once."""

import io
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

LARGE: dict[str, tuple[int, str, dict[str, int]]] = {
    "large": (64, "0.JPEG", {"quality": 92}),
    "large-progressive": (4, "0.JPEG", {"quality": 92, "progressive": True}),
    "large-png": (4, "0.png", {"compress_level": 1}),
}


def saved(photo: Path, form: str) -> bytes:
    """With Pillow's defaults, but no profile, for libpng to warn of."""
    Image.open(photo).convert("RGB").save(file := io.BytesIO(), form, icc_profile=None)
    return file.getvalue()


def progressive(photo: Path) -> bytes:
    """With the same coefficients."""
    return subprocess.check_output(["jpegtran", "-progressive", photo])


def tiff(photo: Path, depth: str, compression: str | None) -> bytes:
    """With noise in the low bits, as a sensor has."""
    import tifffile

    values = np.asarray(Image.open(photo).convert("RGB"), "u2") << 8
    values |= np.random.default_rng(0).integers(0, 64, values.shape, "u2")
    values = values if depth == "u16" else values.astype("f4") / 65535
    options: dict[str, Any] = {"compression": compression, "predictor": compression is not None}
    tifffile.imwrite(file := io.BytesIO(), values, **options)
    return file.getvalue()


TIFF_FORMS = {
    f"tiff-{depth}-{name}": ("tif", partial(tiff, depth=depth, compression=compression))
    for depth in ("u16", "f32")
    for name, compression in (("raw", None), ("deflate", "zlib"))
}
FORMS: dict[str, tuple[str, Callable[[Path], bytes]]] = {
    **TIFF_FORMS,
    "progressive": ("JPEG", progressive),
    "png": ("png", lambda photo: saved(photo, "PNG")),
    "webp": ("webp", lambda photo: saved(photo, "WEBP")),
}


def make(workload: str, data: Path) -> None:
    if workload == "large":
        make_large(data)
    elif workload in FORMS:
        suffix, convert = FORMS[workload]
        for folder in (data / "photos").iterdir():
            if not (target := data / workload / folder.name).exists():
                first, *copies = (target / f"{own.stem}.{suffix}" for own in folder.iterdir())
                target.mkdir(parents=True)
                first.write_bytes(convert(min(folder.iterdir())))
                for copy in copies:
                    copy.hardlink_to(first)


def make_large(data: Path, kinds: dict[str, tuple[int, str, dict[str, int]]] = LARGE) -> None:
    """Enlarge photos to 12 megapixels, with grain, so that they weigh what a camera's files do."""
    rng = np.random.default_rng(0)
    grain = rng.normal(0, 3.5, (3000, 4000, 1)).astype(np.int16)
    for name, (count, file_name, options) in kinds.items():
        for folder in sorted((data / "photos").iterdir())[:count]:
            path = data / name / folder.name / file_name
            if not path.exists():
                photo = Image.open(min(folder.iterdir())).convert("RGB").resize((4000, 3000))
                pixels = (np.asarray(photo) + grain).clip(0, 255).astype(np.uint8)
                path.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(pixels).save(path, None, **options)
