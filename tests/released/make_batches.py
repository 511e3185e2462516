"""Work out, apart from the library, what release 0.1.0 gives for 0.1.0/pipeline.toml and seed 7.

It writes 0.1.0/batches.json and 0.1.0/state.json, which must never change.
"""

import json
from functools import reduce
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "0.1.0"
SEED, SAMPLES, BATCH, SIDE, PAD = 7, 10, 3, 4, 1
MASK = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15
ORDER_STREAM, SAMPLE_STREAM = 0, 1


def split_mix(state: int) -> int:
    z = (state + GOLDEN) & MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
    return z ^ z >> 31


def key(*words: int) -> int:
    return reduce(lambda hashed, word: split_mix(hashed ^ word), words, 0)


def rotate(word: int, bits: int) -> int:
    return (word << bits | word >> (64 - bits)) & MASK


class Xoshiro:
    def __init__(self, seed: int) -> None:
        self.state = [split_mix(seed + step * GOLDEN) for step in range(4)]

    def below(self, bound: int) -> int:
        """Without the rejection step, which one draw in 2^60 would take."""
        a, b, c, d = self.state
        self.state = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17 & MASK), rotate(b ^ d, 45)]
        return ((rotate((a + d) & MASK, 23) + a) & MASK) * bound >> 64


def order(epoch: int) -> list[int]:
    rng, indices = Xoshiro(key(SEED, epoch, ORDER_STREAM)), list(range(SAMPLES))
    for last in range(SAMPLES - 1, 0, -1):
        other = rng.below(last + 1)
        indices[last], indices[other] = indices[other], indices[last]
    return indices


def sample(epoch: int, position: int) -> list[float]:
    crop, flip = (Xoshiro(key(SEED, epoch, SAMPLE_STREAM, position, step)) for step in range(2))
    image = np.arange(SAMPLES * SIDE * SIDE).reshape(-1, SIDE, SIDE)[order(epoch)[position]]
    top, left = crop.below(2 * PAD + 1), crop.below(2 * PAD + 1)
    image = np.pad(image, PAD)[top : top + SIDE, left : left + SIDE]
    image = image[:, ::-1] if flip.below(2) == 0 else image
    return [round(float(value), 6) for value in (image.ravel() / 255 - 0.5) / 0.25]


def batch(epoch: int, start: int) -> dict[str, object]:
    positions = range(SAMPLES)[start : start + BATCH]
    return {
        "indices": order(epoch)[start : start + BATCH],
        "values": [value for position in positions for value in sample(epoch, position)],
    }


def main() -> None:
    batches = [batch(epoch, start) for epoch in range(2) for start in range(0, SAMPLES, BATCH)]
    (FOLDER / "batches.json").write_text("[\n" + ",\n".join(map(json.dumps, batches)) + "\n]\n")
    state = {"version": 1, "epoch": 1, "batches": 2, "seed": str(SEED), "dataset_len": SAMPLES}
    state |= {"batch_size": BATCH, "drop_last": False, "sampler": f"{key(0, *order(0)):016x}"}
    (FOLDER / "state.json").write_text(json.dumps(state) + "\n")


if __name__ == "__main__":
    main()
