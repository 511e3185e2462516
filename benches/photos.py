"""The photos in other sizes and formats, each made once."""

import io
import subprocess
from collections.abc import Callable
from pathlib import Path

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


FORMS: dict[str, tuple[str, Callable[[Path], bytes]]] = {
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
                content = convert(min(folder.iterdir()))
                target.mkdir(parents=True)
                for copy in folder.iterdir():
                    (target / f"{copy.stem}.{suffix}").write_bytes(content)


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
