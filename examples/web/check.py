"""Test the built page in headless Chromium, and hold its tensors to a loader's.

The status is 1 if anything differs, or if the preprocessing module is too large.
"""

import argparse
import base64
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from headless import SITE, opened
from PIL import Image

FASHION = Path(__file__).parents[2] / "datasets" / "fashion-mnist-sample"
MAX_GZIPPED_BYTES = 600_000
# Guessing gives 0.1, and the quickstart itself over 0.8.
MIN_ACCURACY = 0.7
FORMATS: dict[str, tuple[str, dict[str, bool]]] = {
    "JPEG": (".jpg", {}),
    "progressive JPEG": (".jpg", {"progressive": True}),
    "PNG": (".png", {}),
    "lossy WebP": (".webp", {}),
    "lossless WebP": (".webp", {"lossless": True}),
}
FLOATS = """async ([pipeline, file]) => {
  const { Preprocessor } = await import("./preprocess.js");
  const { images } = new Preprocessor(pipeline).floats(Uint8Array.fromBase64(file));
  return new Uint8Array(images.buffer).toBase64();
}"""
DRAWN = """() => {
  const canvas = document.getElementById("tensor");
  return [...canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data];
}"""


def resnet(interpolation: str) -> str:
    steps = [
        {"type": "Resize", "size": 256, "interpolation": interpolation},
        {"type": "CenterCrop", "size": 224},
        {"type": "ToTensor"},
        {"type": "Normalize", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]},
    ]
    return json.dumps({"version": 1, "transform": steps})


def require(holds: object, claim: str) -> None:
    print("ok    " if holds else "FAILED", claim, flush=True)
    if not holds:
        sys.exit(1)


def choose(page: Any, path: Path) -> str:
    """As a user does. It gives the line that the page answers with."""
    page.set_input_files("#file", path)
    return str(page.locator("#status", has_text=f"{path.name}:").inner_text())


def fashion_test_set() -> tuple[Any, Any]:
    def values(kind: str, header: int) -> Any:
        file = next(FASHION.rglob(f"t10k-{kind}*"))
        return np.frombuffer(gzip.decompress(file.read_bytes())[header:], np.uint8)

    return values("images", 16).reshape(-1, 28, 28), values("labels", 8)


def check_page(page: Any, scratch: Path, screenshot: Path | None) -> None:
    (images, labels), right, worst = fashion_test_set(), 0, 0.0
    names = json.loads((SITE / "classes.json").read_text())
    for number, (image, label) in enumerate(zip(images[:100], labels[:100], strict=True)):
        Image.fromarray(image).save(path := scratch / f"{number}.png")
        choose(page, path)
        right += page.locator("#classes td").first.inner_text() == names[label]
        drawn = np.reshape(page.evaluate(DRAWN), (28, 28, 4))[..., 0]
        stretched = (image - image.min()) * (255 / np.ptp(image))
        worst = max(worst, np.abs(drawn - stretched).max())
    require(right / 100 >= MIN_ACCURACY, f"the page names {right} of 100 test images rightly")
    require(worst <= 1, "it draws each image's own pixels as the tensor")

    large = Image.fromarray(images[0]).resize((400, 300), Image.Resampling.BICUBIC).convert("RGB")
    large.save(photo := scratch / "photo.jpg")
    (cut := scratch / "cut.jpg").write_bytes(photo.read_bytes()[:2000])
    (markup := scratch / "<b>page.jpg").write_text("<html>")
    for path, cause in [(cut, "cut short"), (markup, "HTML")]:
        answer = choose(page, path)
        require(cause in answer and page.is_hidden("#result"), f"it refuses {answer}")
    require("prepared in" in choose(page, photo) and page.is_visible("#tensor"), "it goes on")
    if screenshot:
        page.screenshot(path=screenshot)


def check_tensors(page: Any, loader_floats: str, photos: list[Path], scratch: Path) -> None:
    pipelines = {
        "the quickstart's pipeline": (SITE / "pipeline.toml").read_text(),
        "ResNet's, bilinear": resnet("bilinear"),
        "ResNet's, bicubic": resnet("bicubic"),
    }
    for form, (suffix, options) in FORMATS.items():
        (folder := scratch / form / "class").mkdir(parents=True)
        files = [folder / f"{number:04}{suffix}" for number in range(len(photos))]
        for photo, file in zip(photos, files, strict=True):
            if form == "JPEG":
                file.write_bytes(photo.read_bytes())
            else:
                Image.open(photo).convert("RGB").save(file, None, **options)
        for name, pipeline in pipelines.items():
            (saved := scratch / "pipeline").write_text(pipeline)
            loaders = subprocess.check_output([loader_floats, saved, folder.parent])
            sent = ([pipeline, base64.b64encode(file.read_bytes()).decode()] for file in files)
            browsers = b"".join(base64.b64decode(page.evaluate(FLOATS, each)) for each in sent)
            require(browsers == loaders, f"{len(files)} of {form}, {name}: the loader's bits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loader_floats", help="the program of `cargo build --bin loader-floats`")
    parser.add_argument("photos", nargs="+", type=Path, help="JPEG files")
    parser.add_argument("--screenshot", type=Path, help="a PNG file to write")
    arguments = parser.parse_args()
    with opened() as page, tempfile.TemporaryDirectory() as scratch:
        size = sum(len(gzip.compress(file.read_bytes())) for file in SITE.glob("preprocess*"))
        require(size < MAX_GZIPPED_BYTES, f"the module and its script take {size:,} bytes gzipped")
        check_page(page, Path(scratch), arguments.screenshot)
        check_tensors(page, arguments.loader_floats, arguments.photos, Path(scratch))


if __name__ == "__main__":
    main()
