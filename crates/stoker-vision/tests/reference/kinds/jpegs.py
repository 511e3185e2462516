"""JPEG files of every sampling and order of scans from cjpeg, with Pillow's pixels, or djpeg's."""

import io
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import imagecodecs
import numpy as np
from case import Array, Case, smooth
from PIL import Image

SAMPLINGS = ["1x1", "2x1", "1x2", "2x2", "3x1", "4x1", "1x4", "4x2", "3x2"]
UNEQUAL = ["2x2,2x1,1x2", "1x1,2x2,2x2", "4x1,2x1,1x1"]
SIZES = [(19, 37), (1, 1), (9, 4), (4, 5), (20, 20), (64, 96)]
END_MARKER = b"\xff\xd9"


def grainy(height: int, width: int) -> Array:
    grain = np.random.default_rng(0).normal(0, 12, (height, width, 3))
    return (smooth(height, width) + grain).clip(0, 255).astype("u1")


def cjpeg(pixels: Array, options: str) -> bytes:
    """`-apart` gives each component a sequential scan of its own."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PPM")
    with tempfile.NamedTemporaryFile("w") as script:
        script.write("0; 1; 2;")
        script.flush()
        command = ["cjpeg", *options.replace("-apart", f"-scans {script.name}").split()]
        return subprocess.run(
            command, input=file.getvalue(), capture_output=True, check=True
        ).stdout


def djpeg(content: bytes, *options: str) -> Array:
    return np.asarray(
        Image.open(io.BytesIO(subprocess.check_output(["djpeg", *options], input=content)))
    )


def pillow(content: bytes) -> Array:
    image = Image.open(io.BytesIO(content))
    return np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)


def at_reduced_scales(name: str, content: bytes) -> Iterator[Case]:
    yield Case(name, content, djpeg(content, "-scale", "1/2"), "half")
    yield Case(name, content, djpeg(content, "-scale", "1/4"), "quarter")
    yield Case(name, content, djpeg(content, "-scale", "1/8"), "eighth")


def samplings() -> Iterator[Case]:
    for sampling, order, restarts, size in product(
        SAMPLINGS + UNEQUAL, ["-baseline", "-optimize", "-progressive", "-apart"], [0, 3], SIZES
    ):
        content = cjpeg(
            grainy(*size), f"-quality 92 -sample {sampling} {order} -restart {restarts}B"
        )
        yield Case(
            f"{sampling}{order}-{restarts}-{size[0]}x{size[1]}.jpg", content, pillow(content)
        )


def scales() -> Iterator[Case]:
    for sampling, order, size in product(SAMPLINGS + UNEQUAL, ["-baseline", "-progressive"], SIZES):
        content = cjpeg(grainy(*size), f"-quality 92 -sample {sampling} {order}")
        yield from at_reduced_scales(f"{sampling}{order}-{size[0]}x{size[1]}.jpg", content)


def indexed() -> Iterator[Case]:
    """Files that are large enough to be given an index."""
    for options in [
        "-sample 2x2",
        "-sample 1x1 -optimize",
        "-sample 2x2 -progressive",
        "-sample 2x1 -progressive -restart 5B",
        "-sample 1x2 -apart",
        "-grayscale -progressive -quality 100",
    ]:
        content = cjpeg(grainy(101, 150), f"-quality 97 {options}")
        name = f"{options.replace(' ', '')}.jpg"
        yield Case(name, content, djpeg(content, "-scale", "1/8"), "eighth")


def photos(paths: list[Path]) -> Iterator[Case]:
    """Each as it is, and as a progressive file of the same coefficients."""
    for path in paths:
        for order in [[], ["-progressive"]]:
            content = (
                subprocess.check_output(["jpegtran", *order, path]) if order else path.read_bytes()
            )
            name = f"{path.stem}{''.join(order)}.jpg"
            yield Case(name, content, pillow(content), "whole")
            if Image.open(path).mode != "CMYK":
                yield from at_reduced_scales(name, content)


def odd_ones() -> Iterator[Case]:
    pixels = grainy(*SIZES[0])
    for options in [
        "-grayscale -progressive",
        "-grayscale -sample 2x2",
        "-quality 2",
        "-quality 100",
    ]:
        content = cjpeg(pixels, options)
        yield Case(f"odd{options.replace(' ', '')}.jpg", content, djpeg(content))
    plain = cjpeg(pixels, "")
    tables, scan = plain.index(b"\xff\xc4"), plain.index(b"\xff\xda")
    yield Case("motion_frame.jpg", plain[:tables] + plain[scan:], djpeg(plain))
    at = plain.index(b"\xff\xc0") + 5
    lines = b"\xff\xdc\0\4" + plain[at : at + 2]
    yield Case(
        "late_height.jpg",
        plain[:at] + b"\0\0" + plain[at + 2 : -2] + lines + END_MARKER,
        djpeg(plain),
    )
    for name, samples in [("grey", pixels[..., 0].copy()), ("colour", pixels)]:
        yield Case(
            f"lossless-{name}.jpg", bytes(imagecodecs.jpeg8_encode(samples, lossless=True)), samples
        )
    for options in ["-rgb", "-rgb -progressive", "-rgb -sample 2x2"]:
        content = cjpeg(pixels, options)
        yield Case(f"stored{options.replace(' ', '')}.jpg", content, pillow(content))
    for space, sampling in [("CMYK", "444"), ("YCCK", "444"), ("YCCK", "420")]:
        inks = np.dstack([pixels, pixels[::-1, :, 0]])
        content = bytes(
            imagecodecs.jpeg8_encode(
                inks, colorspace="CMYK", outcolorspace=space, subsampling=sampling
            )
        )
        yield Case(f"inks-{space}-{sampling}.jpg", content, pillow(content))


def refusals() -> Iterator[Case]:
    pixels = grainy(*SIZES[0])
    yield Case("arithmetic.jpg", cjpeg(pixels, "-arithmetic"), "not supported (arithmetic coding)")
    deep = imagecodecs.jpeg8_encode(pixels.astype("u2") * 16, bitspersample=12)
    yield Case("twelve_bits.jpg", bytes(deep), "not supported (over 8 bits")
    cmyk = io.BytesIO()
    Image.fromarray(pixels).convert("CMYK").save(cmyk, "JPEG")
    files = {
        kind[1:]: cjpeg(pixels, kind) for kind in ["-baseline", "-progressive", "-apart", "-rgb"]
    }
    files |= {
        "cmyk": cmyk.getvalue(),
        "lossless": bytes(imagecodecs.jpeg8_encode(pixels, lossless=True)),
    }
    for kind, content in files.items():
        ends = {"late": len(content) - 6, "at_a_scan": content.rindex(b"\xff\xda")}
        for (place, end), marker in product(ends.items(), [b"", END_MARKER]):
            yield Case(f"cut-{kind}-{place}-{len(marker)}.jpg", content[:end] + marker, "cut short")


FAMILIES = [samplings, scales, indexed, odd_ones, refusals]
