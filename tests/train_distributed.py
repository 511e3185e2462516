"""Check the `distributed` example under mpirun: on any number of processes, killed, and from MinIO.

usage: train_distributed.py PROGRAM MINIO
"""

import gzip
import io
import json
import os
import re
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

SAMPLE = Path(__file__).parent.parent / "datasets" / "fashion-mnist-sample"
TRAIN, TEST, BATCH = 6000, 1000, 120
STEPS = TRAIN // BATCH
# The sums of the gradients are rounded in another order.
TOLERANCE = 1e-4
MPIRUN = (
    "mpirun --allow-run-as-root --oversubscribe --mca oob_tcp_if_include lo --mca btl self,vader"
)


@dataclass
class Run:
    losses: dict[int, float] = field(default_factory=dict)
    samples: dict[int, list[int]] = field(default_factory=dict)
    accuracy: tuple[int, ...] = ()


def kill_children(parent: int) -> None:
    for tasks in Path(f"/proc/{parent}/task").glob("*/children"):
        for child in tasks.read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), 9)


def train(processes: int, output: Path, *options: str, kill_after: int = 0) -> Run:
    command = [
        *MPIRUN.split(),
        "-n",
        str(processes),
        sys.argv[1],
        f"--output={output}",
        "--show-samples",
        *options,
    ]
    run, errors = Run(), subprocess.DEVNULL if kill_after else None
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as mpirun:
        assert mpirun.stdout
        for line in mpirun.stdout:
            if found := re.match(r"step (\d+): samples (.*)", line):
                run.samples.setdefault(int(found[1]), []).extend(json.loads(found[2]))
            elif found := re.match(r"step (\d+): loss (.*)", line):
                run.losses[int(found[1])] = float(found[2])
                if int(found[1]) == kill_after:
                    kill_children(mpirun.pid)
            elif found := re.match(r"test accuracy: (\d+) of (\d+)", line):
                run.accuracy = tuple(map(int, found.groups()))
    assert (mpirun.returncode != 0) == bool(kill_after), (command, mpirun.returncode)
    return run


def require_alike(name: str, run: Run, reference: Run) -> None:
    assert run.losses.keys() == reference.losses.keys() == run.samples.keys()
    assert all(sorted(run.samples[step]) == sorted(reference.samples[step]) for step in run.samples)
    worst = max(abs(loss - reference.losses[step]) for step, loss in run.losses.items())
    print(
        f"{name}: {len(run.losses)} losses differ by at most {worst:.1e}; accuracy {run.accuracy}"
    )
    assert worst <= TOLERANCE and run.accuracy == reference.accuracy


def killed_and_resumed(output: Path) -> Run:
    """What a run did after its last checkpoint is lost, so the next run's steps take its place."""
    whole, earlier = Run(), 0
    for processes, kill_after in [(4, 23), (3, 67), (2, 0)]:
        part = train(processes, output, kill_after=kill_after)
        assert (min(part.losses) - 1) % 10 == 0 and min(part.losses) > earlier - 10
        whole.losses |= part.losses
        whole.samples |= part.samples
        whole.accuracy, earlier = part.accuracy, kill_after
    return whole


def write_shards(folder: Path) -> None:
    folder.mkdir()
    for split, start, count in [("train", "train", 1200), ("test", "t10k", 200)]:
        pixels = gzip.decompress((SAMPLE / f"{start}-images-idx3-ubyte.gz").read_bytes())[16:]
        labels = gzip.decompress((SAMPLE / f"{start}-labels-idx1-ubyte.gz").read_bytes())[8:]
        for shard in range(count // 100):
            with tarfile.open(folder / f"{split}-{shard:04}.tar", "w") as archive:
                for n in range(100 * shard, 100 * shard + 100):
                    Image.frombytes("L", (28, 28), pixels[784 * n : 784 * n + 784]).save(
                        png := io.BytesIO(), "PNG"
                    )
                    for name, content in [
                        (f"{n}.png", png.getvalue()),
                        (f"{n}.cls", b"%d" % labels[n]),
                    ]:
                        member = tarfile.TarInfo(name)
                        member.size = len(content)
                        archive.addfile(member, io.BytesIO(content))


def from_minio(scratch: Path) -> Run:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    key, secret = "stoker", "secret-of-the-tests"
    os.environ.update(
        MINIO_ROOT_USER=key, MINIO_ROOT_PASSWORD=secret, MINIO_BROWSER="off", MINIO_UPDATE="off"
    )
    os.environ.update(
        AWS_ACCESS_KEY_ID=key, AWS_SECRET_ACCESS_KEY=secret, AWS_ENDPOINT=f"http://{address}"
    )
    server = [sys.argv[2], "server", str(scratch / "minio"), "--quiet", "--address", address]
    put = [
        "curl",
        "-sf",
        "--retry",
        "9",
        "--retry-connrefused",
        "--aws-sigv4",
        "aws:amz:us-east-1:s3",
    ]
    put += ["-u", f"{key}:{secret}", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "-X", "PUT"]
    with subprocess.Popen(server, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as minio:
        try:
            time.sleep(1)
            subprocess.run([*put, f"http://{address}/data"], check=True)
            for shard in (scratch / "shards").iterdir():
                subprocess.run([*put, "-T", shard, f"http://{address}/data/"], check=True)
            return train(3, scratch / "from-minio", "--data=s3://data")
        finally:
            minio.kill()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["BURN_STOKER_CACHE"] = str(scratch / "cache")
        alone = train(1, scratch / "1")
        for first in (1, STEPS + 1):
            seen = [index for step in range(first, first + STEPS) for index in alone.samples[step]]
            assert sorted(seen) == list(range(TRAIN))
        assert alone.losses[2 * STEPS] < alone.losses[1] / 2 and alone.accuracy[1] == TEST
        for processes in (2, 4):
            require_alike(
                f"{processes} processes", train(processes, scratch / str(processes)), alone
            )
        require_alike(
            "killed on 4 and 3, ended on 2", killed_and_resumed(scratch / "killed"), alone
        )
        write_shards(scratch / "shards")
        local = train(1, scratch / "from-disk", f"--data={scratch / 'shards'}")
        require_alike("3 processes on shards in MinIO", from_minio(scratch), local)


if __name__ == "__main__":
    main()
