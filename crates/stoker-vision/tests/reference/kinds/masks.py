"""Class ids in every format that holds them."""

import io
from collections.abc import Iterator

import numpy as np
import png
from case import HEIGHT, WIDTH, Array, Case, noise, smooth
from PIL import Image
from tiffs import write


def save(image: Image.Image, extension: str) -> bytes:
    file = io.BytesIO()
    image.save(file, Image.registered_extensions()[f".{extension}"], optimize=False)
    return file.getvalue()


def packed_bmp(ids: Array, bits: int) -> bytes:
    """Pillow writes no such file. Every class has the same colour."""
    planes = np.unpackbits(ids[::-1, :, None], axis=2)[..., -bits:].reshape(HEIGHT, -1)
    rows = bytes(np.packbits(np.pad(planes, [(0, 0), (0, -planes.shape[1] % 32)]), axis=1))
    start = 54 + 4 * 2**bits
    fields = [
        start + len(rows),
        0,
        start,
        40,
        WIDTH,
        HEIGHT,
        bits << 16 | 1,
        0,
        len(rows),
        0,
        0,
        0,
        0,
    ]
    return b"BM" + bytes(np.array(fields, "<u4")) + b"\x10\x20\x30\0" * (1 << bits) + rows


def masks() -> Iterator[Case]:
    ids, flags = noise("u1", bits=4)[..., 0], noise("?")[..., 0]
    palette = Image.fromarray(ids).convert("P")
    palette.putpalette(bytes(range(250, 202, -1)))
    for extension in ["png", "gif", "bmp", "tif"]:
        yield Case(f"palette.{extension}", save(palette, extension), ids, "ids")
    for extension in ["png", "bmp", "tif", "pgm"]:
        yield Case(f"grey.{extension}", save(Image.fromarray(ids), extension), ids, "ids")
    for extension in ["png", "bmp", "tif", "pbm"]:
        yield Case(
            f"one_bit.{extension}",
            save(Image.fromarray(flags), extension),
            flags.astype("u1"),
            "ids",
        )
    yield Case("with_alpha.png", save(Image.fromarray(ids).convert("LA"), "png"), ids, "ids")
    yield Case("four_bits.bmp", packed_bmp(ids, 4), ids, "ids")
    yield Case("booleans.tif", write(flags), flags.astype("u1"), "ids")
    for bits in [2, 4]:
        file, few = io.BytesIO(), ids % 2**bits
        png.Writer(WIDTH, HEIGHT, greyscale=True, bitdepth=bits).write(file, few)
        yield Case(f"{bits}_bits.png", file.getvalue(), few, "ids")
        yield Case(f"{bits}_bits.tif", write(few, bitspersample=bits), few, "ids")
    many = ids.astype("u2") * 60
    for maximum, values in [(15, ids), (1000, many.astype(">u2"))]:
        content = f"P5 {WIDTH} {HEIGHT} {maximum} ".encode() + values.tobytes()
        yield Case(f"up_to_{maximum}.pgm", content, ids if maximum == 15 else many, "ids")
    yield Case("sixteen_bits.png", save(Image.fromarray(many), "png"), many, "ids")
    for dtype in ["i2", "i4", "u4", "i8", "f4"]:
        yield Case(f"{dtype}.tif", write(many.astype(dtype)), many, "ids")
    yield Case("negative.tif", write(ids.astype("i4") - 1), "-1, which is no class id", "ids")
    yield Case("fractions.tif", write(ids / 4), "no class id", "ids")
    yield Case("colours.png", save(Image.fromarray(smooth()), "png"), "holds colours", "ids")


FAMILIES = [masks]
