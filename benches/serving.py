"""One request on one thread, from bytes to a tensor for ResNet: ours, its peers, and in Chromium.

It needs transformers, torchvision, Playwright, and the page that examples/web/build.sh builds.
"""

import argparse
import base64
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import photos
import torch
from contenders import build, markdown, publish, ratio
from PIL import Image
from transformers import ConvNextImageProcessor

sys.path.append(str(Path(__file__).parents[1] / "examples" / "web"))
from check import resnet  # noqa: E402
from headless import opened  # noqa: E402

TURN_SECONDS = 0.25
PILLOWS_FILTERS = {"bilinear": 2, "bicubic": 3}
PEERS = ["the `image` crate", "transformers"]
IN_BROWSER = """async ([pipeline, encoded, seconds]) => {
  const { Preprocessor } = await import("./preprocess.js");
  const preprocessor = new Preprocessor(pipeline);
  const files = encoded.map((file) => Uint8Array.fromBase64(file));
  const serve = (file) => preprocessor.floats(file);
  serve(files[0]);
  const start = performance.now();
  let served = 0;
  for (; performance.now() - start < 1000 * seconds; served += files.length) files.forEach(serve);
  return (performance.now() - start) / served;
}"""


def in_transformers(files: list[bytes], interpolation: str) -> float:
    """With the settings of microsoft/resnet-50, whose filter is the bicubic one."""
    processor = ConvNextImageProcessor(
        size={"shortest_edge": 224},
        resample=PILLOWS_FILTERS[interpolation],
        image_mean=[0.485, 0.456, 0.406],
        image_std=[0.229, 0.224, 0.225],
    )
    assert processor.backend == "torchvision", "this is not the fast processor"

    def serve(file: bytes) -> None:
        processor(Image.open(io.BytesIO(file)).convert("RGB"), return_tensors="pt")

    serve(files[0])
    start, served = time.perf_counter(), 0
    while time.perf_counter() - start < TURN_SECONDS:
        for file in files:
            serve(file)
        served += len(files)
    return 1e3 * (time.perf_counter() - start) / served


def workloads(data: Path, scratch: Path) -> dict[str, list[Path]]:
    small = [min(folder.iterdir()) for folder in sorted((data / "photos").iterdir())[:25]]
    photos.make_large(data, {"large": (2, *photos.LARGE["large"][1:])})
    found = {"JPEG, 500x375": small, "JPEG, 12 megapixels": sorted(data.glob("large/*/*"))[:2]}
    for form in ["PNG", "WebP"]:
        found[f"{form}, 500x375"] = [scratch / f"{number}.{form}" for number in range(len(small))]
        for photo, path in zip(small, found[f"{form}, 500x375"], strict=True):
            path.write_bytes(photos.saved(photo, form))
    return found


def contenders(
    program: str, page: Any, paths: list[Path], pipeline: Path
) -> dict[str, Callable[[], float]]:
    """Each gives a turn's milliseconds a file. `pipeline` is named after its filter."""
    files = [path.read_bytes() for path in paths]
    encoded = [base64.b64encode(file).decode() for file in files]

    def native(name: str) -> float:
        return float(subprocess.check_output([program, name, pipeline, str(TURN_SECONDS), *paths]))

    return {
        "ours": partial(native, "stoker"),
        PEERS[0]: partial(native, f"image-{pipeline.name}"),
        PEERS[1]: partial(in_transformers, files, pipeline.name),
        "browser": partial(
            page.evaluate, IN_BROWSER, [pipeline.read_text(), encoded, TURN_SECONDS]
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--program", help="the benchmark `serving`, if it is built already")
    arguments = parser.parse_args()
    program = arguments.program or build("serving", "-p", "stoker-vision")
    torch.set_num_threads(1)
    rows = []
    with opened() as page, tempfile.TemporaryDirectory() as scratch:
        for name, paths in workloads(Path(os.environ["STOKER_DATA"]), Path(scratch)).items():
            for interpolation in PILLOWS_FILTERS if "JPEG" in name else ["bilinear"]:
                (pipeline := Path(scratch, interpolation)).write_text(resnet(interpolation))
                turns = contenders(program, page, paths, pipeline)
                # The browser compiles hot code anew, so the first round does not count.
                rounds = [[turn() for turn in turns.values()] for _ in range(arguments.rounds + 1)]
                ours, *others = ([each[at] for each in rounds[1:]] for at in range(len(turns)))
                cells = [f"{median(times):.1f}; {ratio(times, ours)}" for times in others]
                rows.append([f"{name}, {interpolation}", f"{median(ours):.2f}", *cells])
    heads = [f"ms a request, {arguments.rounds} rounds", "burn-stoker", *PEERS, "ours in Chromium"]
    publish("serving", markdown(heads, rows))


if __name__ == "__main__":
    main()
