"""An orientation in every place where Pillow's `exif_transpose` finds one."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from case import Case, smooth
from PIL import Image, ImageOps

SHORT, LONG = 3, 4
PREFIX = b"Exif\0\0"


def exif(orientation: int, order: str = "<", kind: int = SHORT) -> bytes:
    value = struct.pack(order + ("Hxx" if kind == SHORT else "I"), orientation)
    entry = struct.pack(order + "HHI", 0x0112, kind, 1) + value
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HIH", 42, 8, 1)
    return header + entry + bytes(4)


def save(kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    Image.fromarray(smooth(9, 12)).save(file, kind, **options)
    return file.getvalue()


def png_with(kind: bytes, content: bytes, before: bytes = b"IDAT") -> bytes:
    file = save("PNG")
    at, chunk = file.index(before) - 4, kind + content
    return file[:at] + len(content).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + file[at:]


def files(turn: int) -> dict[str, bytes]:
    attribute = f'<rdf:Description tiff:Orientation="{turn}"/>'.encode()
    element = f"<tiff:Orientation>{turn}</tiff:Orientation>".encode()
    profile = f"\nexif\n{len(PREFIX + exif(turn)):8}\n{(PREFIX + exif(turn)).hex()}\n".encode()
    return {
        "big_endian.jpg": save("JPEG", exif=PREFIX + exif(turn, ">")),
        "long.jpg": save("JPEG", exif=PREFIX + exif(turn, ">", LONG)),
        "xmp.jpg": save("JPEG", xmp=attribute),
        "exif_over_xmp.jpg": save("JPEG", exif=PREFIX + exif(1), xmp=element),
        "after_the_pixels.png": png_with(b"eXIf", exif(turn), before=b"IEND"),
        "prefixed.png": png_with(b"eXIf", PREFIX + exif(turn)),
        "profile.png": png_with(b"tEXt", b"Raw profile type exif\0" + profile),
        "zipped_profile.png": png_with(
            b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(profile)
        ),
        "xmp.png": png_with(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + element),
        "prefixed.webp": save("WEBP", lossless=True, exif=PREFIX * 2 + exif(turn)),
        "xmp.webp": save("WEBP", lossless=True, xmp=attribute),
        "tag.tif": save("TIFF", compression="tiff_lzw", tiffinfo={274: turn}),
        "xmp.tif": save("TIFF", compression="tiff_lzw", tiffinfo={700: attribute}),
    }


def orientations() -> Iterator[Case]:
    for turn in [6, 1, 2, 3, 4, 5, 7, 8]:
        for name, content in files(turn).items():
            upright = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
            yield Case(f"turn_{turn}-{name}", content, np.asarray(upright), "rgb")


FAMILIES = [orientations]
