"""TIFF files from tifffile, GDAL and libtiff, with the values of tifffile or of Pillow."""

import io
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import rasterio
import tifffile
from case import HEIGHT, WIDTH, Array, Case, noise, smooth
from PIL import Image

TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
CHUNKS: dict[str, dict[str, Any]] = {"strips": {"rowsperstrip": 7}, "tiles": {"tile": (16, 16)}}
BANDS = [
    ("minisblack", 1),
    ("minisblack", 2),
    ("rgb", 3),
    ("rgb", 4),
    ("rgb", 6),
    ("minisblack", 5),
]


def write(pixels: Array, **options: Any) -> bytes:
    if options.get("planarconfig") == "separate":
        pixels = pixels.transpose(2, 0, 1)
    file = io.BytesIO()
    tifffile.imwrite(file, pixels.squeeze(), **options)
    return file.getvalue()


def read(content: bytes) -> Array:
    """tifffile's values, in the library's depths: few bits fill a byte, and wide types are f32."""
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        page = file.pages.first
        values, bits = page.asarray(), page.bitspersample
    if page.axes == "SYX":
        values = values.transpose(1, 2, 0)
    if values.dtype.kind not in "bu" or bits > 16:
        return values.astype("f4")
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        values = (2**bits - 1 - values.astype("u2")).astype("u1" if bits <= 8 else "u2")
    return np.round(values * (255 / (2**bits - 1))).astype("u1") if bits < 8 else values


def case(parts: list[object], content: bytes, tolerance: int = 0) -> Case:
    return Case("-".join(map(str, parts)) + ".tif", content, read(content), tolerance=tolerance)


def colours(name: str, content: bytes, tolerance: int = 0) -> Case:
    pixels = np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))
    return Case(name, content, pixels, "rgb", tolerance)


def lossless() -> Iterator[Case]:
    codings = [
        ("none", False),
        ("packbits", False),
        *product(["lzw", "zlib", "zstd"], [False, True]),
    ]
    for dtype, (photometric, bands), chunks, planes, (codec, predicts), order, is_big in product(
        TYPES, BANDS, CHUNKS, ["contig", "separate"], codings, "<>", [False, True]
    ):
        # tifffile has no predictor for 64-bit integers.
        if (bands == 1 and planes == "separate") or (predicts and dtype in ("u8", "i8")):
            continue
        extra = ["unspecified"] * (bands - (3 if photometric == "rgb" else 1))
        content = write(
            noise(dtype, bands),
            photometric=photometric,
            extrasamples=extra or None,
            planarconfig=planes if bands > 1 else None,
            compression=codec,
            predictor=predicts,
            byteorder=order,
            bigtiff=is_big,
            **CHUNKS[chunks],
        )
        flags = ["predictor"] * predicts + ["big_endian"] * (order == ">") + ["bigtiff"] * is_big
        yield case([dtype, photometric, bands, chunks, planes, codec, *flags], content)


def packed() -> Iterator[Case]:
    for shades, chunks, codec in product(
        ["minisblack", "miniswhite"], CHUNKS, ["none", "packbits", "lzw", "zlib"]
    ):
        for dtype in ["?", "u1", "u2"]:
            content = write(noise(dtype), photometric=shades, compression=codec, **CHUNKS[chunks])
            yield case([np.dtype(dtype).name, shades, chunks, codec], content)
    for bits, chunks in product([*range(2, 8), *range(9, 16), 20, 24], CHUNKS):
        pixels = noise("u1" if bits < 8 else "u2" if bits < 16 else "u4", bits=bits)
        yield case([bits, "bits", chunks], write(pixels, bitspersample=bits, **CHUNKS[chunks]))


def from_pillow(image: Image.Image, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, "TIFF", **options)
    return file.getvalue()


def from_scanners() -> Iterator[Case]:
    page = Image.fromarray(noise("?")[..., 0])
    photometric, fill_order, t4_options = 262, 266, 292
    for (codec, is_2d), shades, order in product(
        [("tiff_ccitt", 0), ("group3", 0), ("group3", 1), ("group4", 0)], [0, 1], [1, 2]
    ):
        tags = {photometric: shades, fill_order: order} | ({t4_options: 1} if is_2d else {})
        content = from_pillow(page, compression=codec, tiffinfo=tags, strip_size=40)
        yield colours(f"{codec}-{is_2d}-{shades}-{order}.tif", content)
    photo = Image.fromarray(smooth())
    for mode, codec in product(["P", "CMYK", "RGBA", "LA", "YCbCr"], ["raw", "tiff_lzw"]):
        if (mode, codec) != ("YCbCr", "raw"):
            content = from_pillow(photo.convert(mode), compression=codec)
            yield colours(f"{mode}-{codec}.tif", content, int(mode in ("CMYK", "YCbCr")))
    for mode in ["L", "RGB", "YCbCr"]:
        yield case(
            [mode, "libtiff", "jpeg"], from_pillow(photo.convert(mode), compression="jpeg"), 1
        )
    for bits in [4, 8]:
        colormap = np.random.default_rng(0).integers(0, 65536, (3, 256), "u2")
        indices = noise("u1", bits=bits)
        content = write(indices, photometric="palette", colormap=colormap, tile=(16, 16))
        yield colours(f"palette-{bits}.tif", content)
        yield Case(f"indices-{bits}.tif", content, indices)


def jpegs() -> Iterator[Case]:
    for chunks, sampling in product(CHUNKS, [(1, 1), (2, 1), (2, 2)]):
        layout = {"tile": (16, 16)} if chunks == "tiles" else {"rowsperstrip": 16}
        content = write(smooth(), compression="jpeg", subsampling=sampling, **layout)
        yield case(["ycbcr", "jpeg", chunks, *sampling], content, 1)
        yield case(
            ["grey", "jpeg", chunks, *sampling],
            write(smooth()[..., 2], compression="jpeg", **layout),
            1,
        )


def from_gdal(pixels: Array, is_whole: bool = True, **options: Any) -> bytes:
    """Unless it `is_whole`, only the first tile is written."""
    with rasterio.MemoryFile() as file:
        shape = {"height": HEIGHT, "width": WIDTH, "count": pixels.shape[2], "dtype": pixels.dtype}
        place = rasterio.Affine(2, 0, 0, 0, -2, 0)
        with file.open(driver="GTiff", transform=place, **shape, **options) as image:
            rows, columns = (HEIGHT, WIDTH) if is_whole else (16, 16)
            image.write(
                pixels[:rows, :columns].transpose(2, 0, 1), window=((0, rows), (0, columns))
            )
            if is_whole:
                image.build_overviews([2])
        return bytes(file.read())


def from_satellites() -> Iterator[Case]:
    tiles: dict[str, Any] = {"tiled": True, "blockxsize": 16, "blockysize": 16}
    for dtype, bands, planes, codec in product(
        ["u1", "u2", "i2", "f4", "f8"],
        [1, 4, 13],
        ["pixel", "band"],
        ["none", "lzw", "deflate", "zstd", "lzma"],
    ):
        options = {"interleave": planes, "compress": codec, **tiles}
        if codec in ("lzw", "deflate", "zstd"):
            options["predictor"] = 3 if dtype[0] == "f" else 2
        name, pixels = ["gdal", dtype, bands, planes, codec], noise(dtype, bands)
        yield case(name, from_gdal(pixels, **options))
        for no_data in [None, 99]:
            content = from_gdal(pixels, False, sparse_ok=True, nodata=no_data, **options)
            yield case([*name, "sparse", no_data], content)
    for bits, bands, codec in product([1, 2, 4, 12], [1, 3], ["none", "deflate"]):
        pixels = noise("u1" if bits < 8 else "u2", bands, bits)
        content = from_gdal(pixels, nbits=bits, compress=codec, interleave="band", **tiles)
        yield case(["gdal", bits, "bits", bands, codec], content)
    for kind, planes in [("ycbcr", "pixel"), ("rgb", "pixel"), ("rgb", "band")]:
        content = from_gdal(smooth(), compress="jpeg", photometric=kind, interleave=planes, **tiles)
        if planes == "pixel":
            yield case(["gdal", "jpeg", kind], content, 1)
        else:  # tifffile cannot read this one.
            yield colours("gdal-jpeg-planes.tif", content, 1)


def from_microscopes() -> Iterator[Case]:
    for dtype, count, is_imagej in product(["u1", "u2", "f4"], [2, 3, 5], [False, True]):
        pixels = noise(dtype, count)
        options = {"imagej": True} if is_imagej else {"photometric": "minisblack", "ome": True}
        content = write(pixels.transpose(2, 0, 1), metadata={"axes": "CYX"}, **options)
        name = f"{dtype}-{count}-{'imagej' if is_imagej else 'ome'}"
        yield Case(f"{name}.tif", content, pixels, "pages")
        yield Case(f"{name}-first.tif", content, pixels[..., 0])


def refusals() -> Iterator[Case]:
    unsupported = "not supported"
    for codec in ["webp", "jpeg2000", "jpegxl", "lerc", "png"]:
        yield Case(f"refused-{codec}.tif", write(smooth(), compression=codec), unsupported)
    yield Case("refused-complex.tif", write(noise("f4").astype("c8")), unsupported)
    yield Case("refused-lab.tif", write(smooth(), photometric="cielab"), unsupported)
    volume = write(noise("u1", 2).transpose(2, 0, 1), volumetric=True, photometric="minisblack")
    yield Case("refused-volume.tif", volume, unsupported)
    stack = write(noise("u1", 2).transpose(2, 0, 1), imagej=True, truncate=True)
    yield Case("refused-one_page_stack.tif", stack, unsupported, "pages")
    for codec in ["none", "lzw", "zlib", "jpeg"]:
        yield Case(
            f"refused-cut-{codec}.tif", write(smooth(), compression=codec)[:-40], "cut short"
        )


FAMILIES = [lossless, packed, from_scanners, jpegs, from_satellites, from_microscopes, refusals]
