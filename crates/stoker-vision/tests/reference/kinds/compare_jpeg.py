"""Hold the JPEG decoder to Pillow's pixels, and at reduced scales to djpeg's, whole and cropped.

usage: compare_jpeg.py [PHOTO...]

It takes generated files of every sampling, and the photos, also as progressive files.
It needs what make.py does.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import jpegs
from make import write

with tempfile.NamedTemporaryFile() as file:
    with zipfile.ZipFile(file.name, "w") as archive:
        for family in jpegs.FAMILIES:
            write(archive, family.__name__, family(), zipfile.ZIP_STORED)
        write(archive, "photos", jpegs.photos(list(map(Path, sys.argv[1:]))), zipfile.ZIP_STORED)
        print(len(archive.namelist()) // 2, "cases", flush=True)
    command = ["cargo", "test", "--workspace", "--tests", "every_kind_is_read", "--", "--ignored"]
    environment = os.environ | {"STOKER_TEST_KINDS": file.name}
    sys.exit(subprocess.call(command, cwd=Path(__file__).parent, env=environment))
