"""Work out, apart from the library, the states of two processes, and the computed shuffle's orders.

It writes 0.1.0/state_of_two.json and the files in 0.2.0, which must never change.
"""

import json
from pathlib import Path

from make_batches import ORDER_STREAM, SAMPLES, SEED, key, order, split_mix

HERE = Path(__file__).parent


def permuted(position: int, length: int, epoch: int) -> int:
    """Eight rounds of a Feistel network on at least eight bits, again until it is in range."""
    bits, number = max((length - 1).bit_length(), 8), position
    while True:
        widths = [bits // 2, bits - bits // 2]
        for turn in range(8):
            high, low = divmod(number, 2 ** widths[0])
            hashed = split_mix(key(SEED, epoch, ORDER_STREAM) ^ (turn * 2**32 + low))
            number = low * 2 ** widths[1] + (high ^ hashed >> (64 - widths[1]))
            widths.reverse()
        if number < length:
            return number


def main() -> None:
    # Two processes have each had one batch of three in the second epoch.
    state = {"epoch": 1, "batches": 1, "seed": str(SEED), "dataset_len": SAMPLES}
    state |= {"batch_size": 3, "drop_last": False}
    whole = key(0, *order(0))
    files = {
        "0.1.0/state_of_two.json": {
            "version": 1,
            **state,
            "sampler": f"{key(whole, 2, SAMPLES):016x}",
        },
        "0.2.0/state.json": {"version": 2, **state, "sampler": f"{whole:016x} 2 0"},
        "0.2.0/permutations.json": {
            length: [permuted(n, length, 1) for n in range(10)]
            for length in (10, 1000, 10**9, 10**11)
        },
    }
    for name, content in files.items():
        (HERE / name).write_text(json.dumps(content) + "\n")


if __name__ == "__main__":
    main()
