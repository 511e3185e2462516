"""Count the instructions of the plain kernels and of NEON's, under qemu, and put them in the docs.

usage: instructions.py PHOTO [CARGO OPTION...]

It needs Rust and a linker for 64-bit Arm, and Debian's qemu-user and libc6-arm64-cross.
"""

import json
import subprocess
import sys
import tempfile

from contenders import build, markdown, publish
from PIL import Image

SIZE = (256, 192)
STEPS = {
    "shrinking, bilinear": {"type": "Resize", "size": [112, 112]},
    "a flip": {"type": "RandomHorizontalFlip", "p": 1},
    "grey": {"type": "Grayscale"},
    "`ToTensor`": {"type": "ToTensor"},
    "a look-up table": {"type": "RandomAutocontrast", "p": 1},
    "a bilinear warp": {"type": "RandomRotation", "degrees": 30, "interpolation": "bilinear"},
    "`Jpeg`": {"type": "Jpeg", "quality": [50, 50]},
}
# It prints each instruction's function, and awk the count from each odd mark to the next.
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-singlestep", "-d", "exec,nochain"]
COUNT = "/instructions_mark/ { if (n && ++marks % 2 == 0) print n; n = 0; next } { n++ }"


def main(photo: str, *options: str) -> None:
    target = "--target=aarch64-unknown-linux-gnu"
    program = build("instructions", "--package=stoker-vision", target, *options)
    with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
        Image.open(photo).resize(SIZE).save(file.name, quality=90)
        command = [*QEMU, program, file.name, *map(json.dumps, STEPS.values())]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as qemu:
            counts = subprocess.check_output(["awk", COUNT], stdin=qemu.stderr).split()
    each = [int(count) / (SIZE[0] * SIZE[1]) for count in counts]
    rows = [
        [name, f"{plain:.1f}", f"{neon:.1f}"]
        for name, plain, neon in zip(
            ["decoding a JPEG", *STEPS], each[::2], each[1::2], strict=True
        )
    ]
    publish("instructions", markdown(["instructions a pixel", "plain", "NEON"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
