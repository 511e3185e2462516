"""Hold the evaluation pipelines of real models to timm's and transformers', on photos.

It needs timm, transformers and the Hub. The status is 1 if a model misses a bound.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from huggingface_hub import snapshot_download
from PIL import Image, ImageOps

RESNET18 = "timm/resnet18.a1_in1k"
MODELS = {
    RESNET18: None,
    "microsoft/resnet-50": "AutoModelForImageClassification",
    "google/vit-base-patch16-224": "AutoModelForImageClassification",
    "facebook/dinov2-small": "AutoModel",
    "facebook/detr-resnet-50": "AutoModel",
}
MAX_GREY_LEVELS, MIN_COSINE, MIN_AGREEMENT = 2.001, 0.999, 249 / 250
# In grey levels. Tensors this close are the same, and the model need not be run on them.
FLOAT_ROUNDING = 0.001


class Model:
    def __init__(self, name: str) -> None:
        self.folder = snapshot_download(name, allow_patterns=["*.json", "*.safetensors"])
        self.prepare: Callable[[Image.Image], Any]
        kind = MODELS[name]
        self.has_classes = kind != "AutoModel"
        if kind is None:
            self.network = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
            config = timm.data.resolve_model_data_config(self.network)
            self.prepare, std = timm.data.create_transform(**config), config["std"]
        else:
            self.network = getattr(transformers, kind).from_pretrained(self.folder).eval()
            own = transformers.AutoImageProcessor.from_pretrained(self.folder)
            self.prepare = lambda image: own(image, return_tensors="pt")["pixel_values"][0]
            std = own.image_std
        self.grey_levels = 255 * torch.tensor(std)[:, None, None]

    def output(self, image: Any) -> Any:
        """The classes' scores, or else the pooled embedding, or else that of every query."""
        batch = image[None].contiguous(memory_format=torch.channels_last)
        found = self.network(batch)
        if isinstance(found, torch.Tensor):
            return found.flatten()
        name = next(key for key in ["logits", "pooler_output", "last_hidden_state"] if key in found)
        return found[name].flatten()


def upright(photo: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(photo)).convert("RGB")


def compare(name: str, stoker: str, photos: list[Path], scratch: Path) -> bool:
    model, worst, least_cosine, same, agreeing = Model(name), 0.0, 1.0, 0, 0
    for photo in photos:
        subprocess.run([stoker, "apply", model.folder, photo, "-o", scratch / "0.npy"], check=True)
        ours, theirs = torch.from_numpy(np.load(scratch / "0.npy")), model.prepare(upright(photo))
        if ours.shape != theirs.shape:
            sys.exit(f"{name}: {photo} has the shape {ours.shape}, not {theirs.shape}")
        worst = max(worst, levels := float(((ours - theirs).abs() * model.grey_levels).max()))
        if levels < FLOAT_ROUNDING:
            same, agreeing = same + 1, agreeing + 1
            continue
        one, other = model.output(ours), model.output(theirs)
        least_cosine = min(least_cosine, float(torch.cosine_similarity(one, other, 0)))
        agreeing += int(one.argmax() == other.argmax())
    classes = f"{agreeing} of {len(photos)}" if model.has_classes else ""
    cosine = f"{least_cosine:.5f}" if same < len(photos) else ""
    print(f"| `{name}` | {same} | {worst:.0f} | {classes} | {cosine} |", flush=True)
    agrees = model.has_classes and agreeing >= MIN_AGREEMENT * len(photos)
    return worst <= MAX_GREY_LEVELS and (agrees or least_cosine > MIN_COSINE)


def compare_example(finetune: str, folder: Path, scratch: Path) -> bool:
    subprocess.run([finetune, folder, "--imagenet", "--output", scratch / "0.csv"], check=True)
    model, rows = Model(RESNET18), list(csv.DictReader((scratch / "0.csv").open()))
    theirs = [model.output(model.prepare(upright(Path(row["file"])))).argmax() for row in rows]
    agreeing = sum(int(row["class"]) == best for row, best in zip(rows, theirs, strict=True))
    print(f"burn and timm give the same first class on {agreeing} of {len(rows)}")
    return bool(agreeing >= MIN_AGREEMENT * len(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stoker", help="the program")
    parser.add_argument("photos", type=Path, help="a folder of them")
    parser.add_argument("--models", nargs="*", default=list(MODELS), choices=list(MODELS))
    parser.add_argument("--finetune", help="that example, to compare burn's ResNet-18 too")
    arguments = parser.parse_args()
    photos = sorted(arguments.photos.iterdir())
    with tempfile.TemporaryDirectory() as name, torch.inference_mode():
        print("| model | same tensors | grey levels | same first class | least cosine |")
        print("|---|---|---|---|---|")
        passed = [compare(each, arguments.stoker, photos, Path(name)) for each in arguments.models]
        if arguments.finetune:
            passed.append(compare_example(arguments.finetune, arguments.photos, Path(name)))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
