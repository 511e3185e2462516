"""Times `apply_to_tensor` on libtorch's CPU beside kornia, on the same steps.

usage: python benches/tensors.py PROGRAM [--rounds N] [--gradients] [WORKLOAD ...]

PROGRAM is what `cargo bench --bench tensors --features tch --no-run` builds.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from contenders import alternate, markdown, ratio

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
FLIP = '{ type = "RandomHorizontalFlip" }'
NORMALIZE = f'{{ type = "Normalize", mean = {MEAN}, std = {STD} }}'
CROP = '{ type = "RandomResizedCrop", size = 224 }'
JITTER = '{ type = "ColorJitter", brightness = 0.4, contrast = 0.4, saturation = 0.4, hue = 0.1 }'
BLUR = '{ type = "GaussianBlur", kernel_size = 23 }'

# The batch size, the side of the input, and our steps.
WORKLOADS = {
    "cifar": (128, 32, ['{ type = "RandomCrop", size = 32, padding = 4 }', FLIP, NORMALIZE]),
    "crop": (32, 256, [CROP, FLIP, NORMALIZE]),
    "simclr": (
        32,
        256,
        [
            CROP,
            FLIP,
            f'{{ type = "RandomApply", p = 0.8, transforms = [{JITTER}] }}',
            '{ type = "RandomGrayscale", p = 0.2 }',
            f'{{ type = "RandomApply", p = 0.5, transforms = [{BLUR}] }}',
            NORMALIZE,
        ],
    ),
    "randaugment": (32, 256, [CROP, FLIP, '{ type = "RandAugment" }', NORMALIZE]),
    "affine": (
        32,
        224,
        ['{ type = "RandomAffine", degrees = 15, scale = [0.8, 1.2], interpolation = "bilinear" }'],
    ),
}


def kornia_steps(workload: str) -> Any:
    import torch
    from kornia import augmentation as k

    crop, flip = k.RandomResizedCrop((224, 224)), k.RandomHorizontalFlip()
    normalize = k.Normalize(torch.tensor(MEAN), torch.tensor(STD))
    colours = [k.ColorJitter(0.4, 0.4, 0.4, 0.1, p=0.8), k.RandomGrayscale(p=0.2)]
    steps = {
        "cifar": [k.RandomCrop((32, 32), padding=4), flip, normalize],
        "crop": [crop, flip, normalize],
        "simclr": [crop, flip, *colours, k.RandomGaussianBlur(23, (0.1, 2.0), p=0.5), normalize],
        "randaugment": [crop, flip, k.auto.RandAugment(2, 9), normalize],
        "affine": [k.RandomAffine(15, scale=(0.8, 1.2), p=1.0)],
    }
    return torch.nn.Sequential(*steps[workload])


def take_turns(workload: str, has_gradients: bool) -> None:
    import torch

    (batch, side, _), steps = WORKLOADS[workload], kornia_steps(workload)
    images = torch.rand(batch, 3, side, side, requires_grad=has_gradients)

    def rate() -> float:
        start, count = time.perf_counter(), 0
        while time.perf_counter() - start < 0.3:
            with torch.set_grad_enabled(has_gradients):
                output = steps(images)
                if has_gradients:
                    output.sum().backward()
            count += batch
        return count / (time.perf_counter() - start)

    print(f"0 0\n{rate()}", flush=True)
    for _ in sys.stdin:
        print(rate(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("program")
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS))
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--gradients", action="store_true")
    arguments = parser.parse_intermixed_args()
    if arguments.program == "kornia":
        return take_turns(arguments.workloads[0], arguments.gradients)
    rows, flags = [], ["--gradients"] * arguments.gradients
    for workload in arguments.workloads:
        batch, side, steps = WORKLOADS[workload]
        with tempfile.TemporaryDirectory() as folder:
            pipeline = Path(folder, "pipeline.toml")
            pipeline.write_text(f"version = 1\ntransform = [{', '.join(steps)}]\n")
            commands = {
                "ours": [
                    arguments.program,
                    "libtorch",
                    str(pipeline),
                    str(batch),
                    str(side),
                    *flags,
                ],
                "kornia": [sys.executable, __file__, "kornia", workload, *flags],
            }
            ours, theirs = (each.rates for each in alternate(commands, arguments.rounds).values())
        rows.append([workload, f"{median(ours):.0f}", f"{median(theirs):.0f}", ratio(ours, theirs)])
    print(markdown(["workload", "images/s", "kornia's", "ratio"], rows))


if __name__ == "__main__":
    main()
