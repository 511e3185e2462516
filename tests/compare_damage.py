"""Damage JPEG files in seeded ways, and set `stoker check` beside libjpeg-turbo's djpeg.

usage: compare_damage.py STOKER PHOTO...    (needs djpeg and jpegtran)

It prints a table, and fails if `check` is silent on a file that djpeg complains of, passes a file
that is cut short, or complains of one that is whole.
"""

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path

END_MARKER = b"\xff\xd9"
CODINGS = {
    "baseline": ["-optimize"],
    "restarts": ["-restart", "1"],
    "progressive": ["-progressive"],
}
FILES_OF_A_KIND = 30
COLUMNS = ["files", "djpeg complains", "check: bad", "check: warning", "missed", "only check"]

Damage = Callable[[bytes, int, random.Random], bytes]


def replaced(file: bytes, at: int, new: bytes) -> bytes:
    return file[:at] + new + file[at + len(new) :]


def in_header(file: bytes, rng: random.Random) -> bytes:
    return replaced(file, rng.randrange(3, file.index(b"\xff\xda") + 12), rng.randbytes(1))


# Each takes a file and a place within its scans.
DAMAGES: dict[str, Damage] = {
    "none": lambda file, at, rng: file,
    "cut": lambda file, at, rng: file[:at],
    "cut, end marker put back": lambda file, at, rng: file[:at] + END_MARKER,
    "zeros to the end marker": lambda file, at, rng: (
        file[:at].ljust(len(file) - 2, b"\0") + END_MARKER
    ),
    "a bit flipped": lambda file, at, rng: replaced(
        file, at, bytes([file[at] ^ 1 << rng.randrange(8)])
    ),
    "a stretch overwritten": lambda file, at, rng: replaced(file, at, rng.randbytes(64)),
    "a stretch lost": lambda file, at, rng: file[:at] + file[at + 64 :],
    "bytes before the end marker": lambda file, at, rng: (
        file[:-2] + b"\7" * rng.randint(1, 40) + END_MARKER
    ),
    "a header byte changed": lambda file, at, rng: in_header(file, rng),
}


def write_files(folder: Path, photos: list[str]) -> dict[str, str]:
    """Each file's path, and its damage."""
    rng = random.Random(0)
    damages: dict[str, str] = {}
    for number, options in product(range(FILES_OF_A_KIND), CODINGS.values()):
        command = ["jpegtran", "-copy", "none", *options, photos[number % len(photos)]]
        whole = subprocess.run(command, capture_output=True, check=True).stdout
        for name, damage in DAMAGES.items():
            at = rng.randrange(whole.index(b"\xff\xda") + 14, len(whole) - 70)
            path = folder / f"{len(damages)}.jpg"
            path.write_bytes(damage(whole, at, rng))
            damages[str(path)] = name
    return damages


def main() -> None:
    stoker, *photos = sys.argv[1:]
    counts: dict[str, Counter[str]] = {name: Counter() for name in [*DAMAGES, "all"]}
    with tempfile.TemporaryDirectory() as folder:
        damages = write_files(Path(folder), photos)
        report = json.loads(
            subprocess.run([stoker, "check", "--json", folder], capture_output=True).stdout
        )
        bad, warned = (
            {each["path"] for each in report[key]} for key in ["bad_samples", "warnings"]
        )
        for path, damage in damages.items():
            complains = subprocess.run(["djpeg", path], capture_output=True).returncode != 0
            is_reported = path in bad or path in warned
            verdicts = [True, complains, path in bad, path in warned]
            verdicts += [complains and not is_reported, is_reported and not complains]
            for name in [damage, "all"]:
                counts[name].update(
                    column for column, is_so in zip(COLUMNS, verdicts, strict=True) if is_so
                )

    print(f"| damage | {' | '.join(COLUMNS)} |\n{'|---' * (1 + len(COLUMNS))}|")
    for name, row in counts.items():
        print(f"| {name} | {' | '.join(str(row[column]) for column in COLUMNS)} |")
    passed_cuts = [
        row for name, row in counts.items() if "cut" in name and row["check: bad"] < row["files"]
    ]
    sys.exit(bool(counts["all"]["missed"] or counts["none"]["only check"] or passed_cuts))


if __name__ == "__main__":
    main()
