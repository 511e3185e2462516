"""Write valid inputs for each fuzz target to start from, into corpus/."""

import gzip
import io
import json
import math
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent


def jpegs_with_regions() -> list[bytes]:
    kinds = zipfile.ZipFile(ROOT / "crates/stoker-vision/tests/reference/kinds.zip")
    choices = bytes([99, 10, 10, 30, 30, 0, 60, 70, 20, 50, 0])
    return [kinds.read(name) + choices for name in kinds.namelist() if name.endswith(".jpg")]


def idx() -> list[bytes]:
    labels = struct.pack(">4BI", 0, 0, 8, 1, 2) + bytes([1, 2])
    images = struct.pack(">4B3I", 0, 0, 8, 3, 2, 2, 3) + bytes(range(12))
    pairs = [(labels, images), (gzip.compress(labels), gzip.compress(images))]
    return [bytes([len(first)]) + first + second for first, second in pairs]


def cifar() -> list[bytes]:
    record, file = bytes(3073), io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for stem in ["test_batch", *(f"data_batch_{number}" for number in (2, 1, 5, 3, 4))]:
            member = tarfile.TarInfo(f"cifar/{stem}.bin")
            member.size = len(record)
            archive.addfile(member, io.BytesIO(record))
    return [record, bytes(3074), file.getvalue(), gzip.compress(file.getvalue())]


def lists() -> list[bytes]:
    texts = [
        "path,label\na.png,cat\nb.png,dog\n",
        "Pets\r\n\r\nFile;Class;x;y\r\na.png;7;1,5;2\r\nb.png;3;1.234,5;-1e3\r\n",
        'a.png\t"cat;dog"\nb.png\tcat\n',
    ]
    return [text.encode(encoding) for text in texts for encoding in ("utf-8", "utf-16")]


def tables() -> list[bytes]:
    with zipfile.ZipFile(ROOT / "tests/fixtures/tables.zip") as archive:
        files = [archive.read(name) for name in archive.namelist() if name.startswith("houses")]
    with zipfile.ZipFile(ROOT / "tests/fixtures/arrays.npz") as archive:
        return files + [archive.read(name) for name in archive.namelist()]


def sidecars() -> bytes:
    shapes = [
        {"label": "cat", "points": [[1, 1], [5, 2], [3, 6]], "group_id": 1},
        {"label": "nose", "points": [[3, 3]], "shape_type": "point", "group_id": 1},
        {"label": "ball", "points": [[4, 4], [6, 4]], "shape_type": "circle"},
    ]
    return json.dumps({"shapes": shapes}).encode() + b"\0background:0,0,0::\ncat:9,8,7::\n"


def pipelines() -> list[bytes]:
    catalogue = (ROOT / "crates/stoker-vision/tests/catalogue.toml").read_text()
    steps = [line.strip(" ,") for line in catalogue.splitlines() if line.strip().startswith("{")]
    texts = [f"version = 1\ntransform = [{step}]\n" for step in steps]
    texts.append('{"version": 1, "transform": [{"type": "FiveCrop", "size": 3}]}')
    return [text.encode() for text in texts]


def fixtures(*endings: str) -> list[bytes]:
    with zipfile.ZipFile(ROOT / "tests/fixtures/shards.zip") as archive:
        small = (member for member in archive.infolist() if member.file_size < 64_000)
        return [archive.read(member) for member in small if member.filename.endswith(endings)]


def shard_index() -> bytes:
    members = [
        {"column": n, "range": {"start": n, "end": 2}, "checksum": zlib.crc32(bytes(2 - n))}
        for n in (0, 1)
    ]
    sections = [json.dumps([{"key": "a", "members": members}]), '["1"]']
    first, second = (len(section) + 11 for section in sections)
    files = [{"name": "png", "holds_images": True}, {"name": "cls", "holds_images": False}]
    entry = {
        "size": 4096,
        "unpacked_size": None,
        "contents": {
            "values": [{"name": "cls"}],
            "files": files,
            "shapes": [[0, 1]],
            "runs": [[1, 0]],
        },
        "sections": [{"start": 0, "end": first}, {"start": first, "end": first + second}],
    }
    return "\n".join([json.dumps({"0.tar": entry}), *sections]).encode()


def cards() -> list[bytes]:
    card = b"---\nconfigs:\n- config_name: a\n  data_files:\n  - split: train\n    path: t*\n---\n"
    declaration = {"version": 1, "target": "class", "names": ["a"], "options": {"color": "gray"}}
    split = {"name": "train", "filenames": ["train-0.tar"], "stoker": declaration}
    infos = [*fixtures("_info.json"), json.dumps({"splits": {"train": split}}).encode()]
    return [card + b"\0{}\0rain-{0..1}.t?r", *(b"\0" + info for info in infos)]


def coco() -> bytes:
    box = {"image_id": 1, "category_id": 4, "bbox": [1, 2, 3.5, 4], "iscrowd": 0}
    runs = [{"size": [9, 7], "counts": counts} for counts in ([10, 3, 50], ":3b1")]
    shapes: list[dict[str, object]] = [
        {"segmentation": mask} for mask in [[[1, 1, 5, 2, 3.5, 8]], *runs]
    ]
    shapes.append({"keypoints": [1, 2, 2, 0, 0, 0]})
    file = {
        "images": [{"id": 1, "file_name": "a.ppm", "height": 9, "width": 7}],
        "annotations": [box | shape for shape in shapes],
        "categories": [{"id": 4, "name": "cat", "keypoints": ["left_ear", "right_ear"]}],
    }
    return json.dumps(file).encode()


def labels() -> list[bytes]:
    corners = b"<xmin>1</xmin><ymin>2</ymin><xmax>5.5</xmax><ymax>9</ymax>"
    xml = b"<annotation><object><name>a&amp;</name><bndbox>%b</bndbox></object></annotation>"
    return [
        b"0 .5 .5 .2 .2\n1 0 0 1 .5 .5 1\0names: [a, b]\0" + xml % corners,
        b"0 .5 .5 1 1 .1 .1 2 0 0 0\0names: {0: a}\nkpt_shape: [2, 3]\nflip_idx: [1, 0]",
    ]


def configs() -> list[bytes]:
    cases = map(json.loads, (ROOT / "tests/fixtures/pretrained.jsonl").read_text().splitlines())
    return [json.dumps(config).encode() for case in cases for config in case["files"].values()]


def plain_meta() -> bytes:
    """Uncompressed, so that a change reaches the parser."""
    file = (ROOT / "tests/fixtures/meta.mat").read_bytes()
    return file[:128] + zlib.decompress(file[136:])


def images(*endings: str) -> list[bytes]:
    reference = ROOT / "crates/stoker-vision/tests/reference"
    files = [path.read_bytes() for path in reference.glob("images/*") if path.suffix in endings]
    with zipfile.ZipFile(reference / "kinds.zip") as archive:
        files += [archive.read(name) for name in archive.namelist() if name.endswith(endings)]
    return [file for file in files if len(file) < 12_000]


def pngs() -> list[bytes]:
    """Five rows of nine pixels, with each filter in turn."""
    chunks = [b"", b"PLTE" + bytes(range(48)), b"eXIfII*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0"]
    return [
        bytes([9, 5, bits, color, 0, len(chunk)])
        + chunk
        + b"".join(bytes([row, *range(9 * channels * bits // 8)]) for row in range(5))
        for bits in (8, 16)
        for color, channels in [(0, 1), (2, 3), (3, 1), (4, 2), (6, 4)]
        for chunk in chunks
    ]


def arrays() -> list[bytes]:
    def npy(kind: str, shape: tuple[int, ...], order: bool) -> bytes:
        header = str({"descr": kind, "fortran_order": order, "shape": shape}).encode() + b"\n"
        values = bytes(math.prod(shape) * int(kind[2]))
        return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + values

    kinds, shapes = ("|u1", ">u2", "<i8", "<f4"), ((6,), (5, 6), (5, 6, 3), (2, 3, 5, 6))
    files = [
        npy(kind, shape, order) for kind in kinds for shape in shapes for order in (False, True)
    ]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("x_train.npy", npy("|u1", (2, 5, 6), False))
    return [*files, packed.getvalue()]


def settings() -> list[bytes]:
    steps = [
        'column = "a", type = "fill_number", value = 1.0',
        'column = "a", type = "standardize", mean = 1.0, std = 2.0',
        'column = "b", type = "fill_text", value = "y"',
        'column = "b", type = "categories", vocabulary = ["x", "y"]',
        'column = "b", type = "one_hot", vocabulary = ["x"]',
        'column = "c", type = "gather", columns = ["a", "b"]',
    ]
    encoder = "version = 1\nstep = [" + ", ".join(f"{{{step}}}" for step in steps) + "]"
    profile = "[profile a]\nregion = b\ns3 =\n  endpoint_url = c\n"
    policies = ["rand-m9-n2-mstd0.5-inc1-p0.5-mmax20", "augmix-m5-w4-d2-a0.2-b1", "v0r-mstd1", "3a"]
    return [text.encode() for text in (encoder, profile, *policies)]


def layouts() -> list[bytes]:
    folders = [
        ["train/cat/a.pgm", "train/dog/b.pgm", "val/cat/c.pgm"],
        ["cat.1.pgm", "cat.2.pgm", "dog.1.pgm", "dog.2.pgm", "test/1.pgm"],
        ["images/train/a.pgm", "labels/train/a.txt\n0 .5 .5 1 1", "classes.txt\ncat"],
        ["images/a.pgm", "masks/a_mask.pgm", "class_dict.csv\nname,r,g,b\ncat,1,1,1"],
        ["x/a.pgm", "x/b.pgm", "train.csv\nid,label,split\na,1,train\nb,0,val"],
        ["a.pgm", 'metadata.jsonl\n{"file_name": "a.pgm", "text": "a cat"}'],
        ["JPEGImages/a.pgm", "Annotations/a.xml\n<annotation/>", "ImageSets/Main/val.txt\na"],
        ["a.pgm", "a.caption\na cat", 'a.json\n{"label": 1}'],
    ]
    return ["\0".join(files).encode() for files in folders]


def main() -> None:
    seeds = {
        "idx": idx(),
        "cifar": cifar(),
        "pickle": [path.read_bytes() for path in ROOT.glob("tests/fixtures/*.pickle")],
        "jpeg": [path.read_bytes() for path in ROOT.glob("crates/*/tests/reference/images/*.jp*")],
        "jpeg_index": jpegs_with_regions(),
        "png": pngs(),
        "tiff": images(".tif", ".tiff"),
        "picture": images(".bmp", ".webp", ".gif", ".ppm"),
        "arrays": arrays(),
        "settings": settings(),
        "layout": layouts(),
        "cache_entry": [struct.pack("<3H", 4000, 5000, 8200) + bytes(range(256)) * 50],
        "list": lists(),
        "annotations": [coco()],
        "labels": labels(),
        "sidecars": [sidecars()],
        "table": lists() + tables(),
        "parquet": fixtures(".parquet"),
        "shard": fixtures(".tar", ".tar.gz"),
        "shard_index": [shard_index()],
        "archive": fixtures(".zip", ".tgz", "odd-names.tar"),
        "card": cards(),
        "config": configs(),
        "devkit": [plain_meta()],
        "pipeline": pipelines(),
        "state": [path.read_bytes() for path in ROOT.glob("tests/released/*/state*.json")],
    }
    for target, inputs in seeds.items():
        folder = HERE / "corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main()
