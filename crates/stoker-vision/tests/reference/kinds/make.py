"""Write a zip of image files of many kinds, each beside its right pixels or its refusal.

usage: make.py            a sample of each family, as ../kinds.zip
       make.py ALL.zip    every case

Needs Pillow, pypng, tifffile, imagecodecs and rasterio, and libjpeg-turbo's cjpeg and djpeg.
A member's name is MODE/TOLERANCE/FAMILY-NAME, with .npy or .txt added for what it must give.
"""

import io
import random
import sys
import zipfile
from collections.abc import Iterable
from pathlib import Path

import jpegs
import masks
import numpy as np
import orientations
import tiffs
from case import Case

SAMPLE = 14
SMALL_FAMILY = 32
SMALL_FILE = 4000


def members(case: Case) -> dict[str, bytes]:
    if isinstance(case.expected, str):
        return {"": case.content, ".txt": case.expected.encode()}
    pixels, file = np.atleast_3d(case.expected).transpose(2, 0, 1), io.BytesIO()
    np.save(file, np.ascontiguousarray(pixels))
    return {"": case.content, ".npy": file.getvalue()}


def sample(cases: list[Case]) -> list[Case]:
    """The first cases, and some small ones of the rest."""
    if len(cases) <= SMALL_FAMILY:
        return cases
    small = [case for case in cases[SAMPLE:] if len(case.content) < SMALL_FILE]
    return cases[:SAMPLE] + random.Random(0).sample(small, min(SAMPLE, len(small)))


def write(archive: zipfile.ZipFile, family: str, cases: Iterable[Case], compression: int) -> None:
    for case in cases:
        name = f"{case.mode}/{case.tolerance}/{family}-{case.name}"
        for ending, content in members(case).items():
            archive.writestr(zipfile.ZipInfo(name + ending), content, compression)


def main() -> None:
    is_whole = len(sys.argv) > 1
    path = Path(sys.argv[1]) if is_whole else Path(__file__).parent.with_suffix(".zip")
    compression = zipfile.ZIP_STORED if is_whole else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(path, "w") as archive:
        for module in [tiffs, jpegs, orientations, masks]:
            for family in module.FAMILIES:
                cases = list(family())
                print(f"{len(cases):6} {module.__name__}: {family.__name__}")
                write(archive, family.__name__, cases if is_whole else sample(cases), compression)


if __name__ == "__main__":
    main()
