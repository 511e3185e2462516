"""Write images/, a small file of each kind, and images.npz, the RGB pixels that they hold, as CHW.

Pillow gives the pixels, except for the depths that it clips: there they are the values written.

usage: make_images.py    (needs Pillow, pypng and tifffile)
"""

import io
from pathlib import Path
from typing import Any

import numpy as np
import png
import tifffile
from PIL import Image, ImageOps

FOLDER = Path(__file__).with_name("images")
HEIGHT, WIDTH = 37, 53
ORIENTATION_TAG = 0x0112


def picture() -> Image.Image:
    """Smooth enough for JPEG, and unlike itself under every flip and turn."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    channels = [x * 4.5, y * 6.5, 128 + 100 * np.sin(x / 7 + y / 5)]
    return Image.fromarray(np.stack(channels, axis=-1).astype(np.uint8))


def encode(image: Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def oriented(image: Image.Image, kind: str, orientation: int, **options: Any) -> bytes:
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = orientation
    return encode(image, kind, exif=exif, **options)


def with_pypng(pixels: Any, **options: Any) -> bytes:
    file = io.BytesIO()
    png.Writer(WIDTH, HEIGHT, greyscale=False, **options).write(file, pixels.reshape(HEIGHT, -1))
    return file.getvalue()


def eight_bit_files() -> dict[str, bytes]:
    rgb = picture()
    rgba = Image.merge("RGBA", [*rgb.split(), rgb.convert("L")])
    plain, cmyk = encode(rgb, "JPEG"), encode(rgb.convert("CMYK"), "JPEG")
    transform_flag = cmyk.index(b"Adobe") + 11
    files = {
        "baseline.jpg": plain,
        "full_chroma.JPG": encode(rgb, "JPEG", subsampling=0),
        "half_chroma.jpeg": encode(rgb, "JPEG", subsampling=1),
        "restarts.jpg": encode(rgb, "JPEG", restart_marker_blocks=2),
        "progressive.jpg": encode(rgb, "JPEG", progressive=True),
        "gray.jpg": encode(rgb.convert("L"), "JPEG"),
        "stored_rgb.jpg": encode(rgb, "JPEG", keep_rgb=True),
        "cmyk.jpg": cmyk,
        "ycck.jpg": cmyk[:transform_flag] + b"\x02" + cmyk[transform_flag + 1 :],
        "no_end_marker.jpg": plain[:-2] + bytes(16),
        "trailing_data.jpg": plain + b"a video follows" * 9,
        "stray_header_bytes.jpg": plain.replace(b"\xff\xdb", b"\0\0\0\0\0\xff\xdb", 1),
        "png_in_disguise.JPEG": encode(rgb, "PNG"),
        "palette.png": encode(rgb.quantize(5), "PNG"),
        "one_bit.png": encode(rgb.convert("1"), "PNG"),
        "alpha.png": encode(rgba, "PNG"),
        "gray_alpha.png": encode(rgba.convert("LA"), "PNG"),
        "interlaced.png": with_pypng(np.asarray(rgb), interlace=True),
        "lossless.webp": encode(rgba, "WEBP", lossless=True, exact=True),
        "lossy.webp": encode(rgb, "WEBP"),
        "plain.bmp": encode(rgb, "BMP"),
        "palette.gif": encode(rgb, "GIF"),
        "plain.ppm": encode(rgb, "PPM"),
        "lzw.tif": encode(rgb, "TIFF", compression="tiff_lzw"),
        "cmyk.tif": encode(rgb.convert("CMYK"), "TIFF"),
        "one_bit.tif": encode(rgb.convert("1"), "TIFF"),
        "turned.png": oriented(rgb, "PNG", 6),
        "turned.webp": oriented(rgb, "WEBP", 8, lossless=True),
    }
    return files | {f"orientation_{n}.jpg": oriented(rgb, "JPEG", n) for n in range(1, 9)}


def write_deep_files() -> dict[str, Any]:
    deep = np.asarray(picture()).astype(np.uint16) * 256 + 77
    heights = (deep[..., :1] / 7 - 4000).astype(np.float32)
    signed = (deep[..., :1] // 8).astype(np.int16) - 1024
    (FOLDER / "deep.png").write_bytes(with_pypng(deep, bitdepth=16))
    tifffile.imwrite(FOLDER / "deep.tiff", deep, byteorder=">", compression="zlib")
    planes: dict[str, Any] = {"photometric": "rgb", "planarconfig": "separate", "bigtiff": True}
    tifffile.imwrite(FOLDER / "planar.tiff", deep.transpose(2, 0, 1), **planes)
    tifffile.imwrite(FOLDER / "float.tiff", heights[..., 0])
    tifffile.imwrite(FOLDER / "signed.tiff", signed[..., 0])
    return dict.fromkeys(["deep.png", "deep.tiff", "planar.tiff"], deep) | {
        "float.tiff": heights.repeat(3, axis=-1),
        "signed.tiff": signed.repeat(3, axis=-1).astype(np.float32),
    }


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    pixels = write_deep_files()
    for name, content in eight_bit_files().items():
        (FOLDER / name).write_bytes(content)
        pixels[name] = np.asarray(ImageOps.exif_transpose(Image.open(FOLDER / name)).convert("RGB"))
    pixels["palette_indices"] = np.asarray(Image.open(FOLDER / "palette.png"))[..., None]
    pixels["alpha_as_gray"] = np.asarray(Image.open(FOLDER / "alpha.png").convert("L"))[..., None]
    chw = {name: np.ascontiguousarray(hwc.transpose(2, 0, 1)) for name, hwc in pixels.items()}
    np.savez_compressed(FOLDER.with_suffix(".npz"), allow_pickle=False, **chw)


if __name__ == "__main__":
    main()
