"""The `photos` workload from shards and a zip file: on disk, and through a slow server."""

import json
import os
import shutil
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from contenders import Contender, alternate, markdown, ratio

LOOSE = "loose files"
COPIES = 10


@dataclass
class Format:
    name: str
    pattern: str
    """Its files below the data's folder, with a `*` for their numbers."""
    peer: str | None


FORMATS = [
    Format("WebDataset", "photos-wds/train-*.tar", "webdataset"),
    Format("Parquet, paged", "photos-parquet/data/train-*-of-00004.parquet", "datasets"),
    Format("Parquet, older", "photos-parquet-old/data/train-*-of-00004.parquet", "datasets"),
    Format("zip, deflated", "photos.zip", None),
]


@dataclass
class Run:
    """One process's first two epochs. What is fetched is a share of the data's bytes."""

    contender: Contender
    fetched: list[float]


def middle(values: Iterator[float], form: str) -> str:
    return format(median(values), form)


class Comparison:
    def __init__(self, program: str, peer_command: list[str], server: str, rounds: int) -> None:
        self.program, self.peer_command, self.rounds = program, peer_command, rounds
        self.data = Path(os.environ["STOKER_DATA"])
        self.scratch = Path(tempfile.mkdtemp(dir=self.data))
        os.environ["BURN_STOKER_CACHE"] = str(self.scratch / "cache")
        self.server = subprocess.Popen([server, self.data], stdout=subprocess.PIPE, text=True)
        assert self.server.stdout
        self.address = self.server.stdout.readline().strip()

    def files(self, of: Format) -> list[str]:
        return sorted(str(path.relative_to(self.data)) for path in self.data.glob(of.pattern))

    def size(self, files: list[str]) -> int:
        return sum((self.data / file).stat().st_size for file in files)

    def ours(self, root: str, files: list[str], *options: str) -> list[str]:
        suffix = Path(files[0]).suffix
        names = ",".join(file.removesuffix(suffix) for file in files)
        pattern = f"{root}/{{{names}}}{suffix}" if len(files) > 1 else f"{root}/{files[0]}"
        return [self.program, "photos", f"--data={pattern}", *options]

    def theirs(self, root: str, of: Format) -> list[str]:
        return [
            *self.peer_command,
            str(of.peer),
            "photos",
            *(f"{root}/{file}" for file in self.files(of)),
        ]

    def bytes_served(self) -> int:
        with urllib.request.urlopen(f"{self.address}/-/counts") as reply:
            return int(json.load(reply)["bytes"])

    def from_cold(self, command: list[str], size: int, watch: bool = False) -> Run:
        shutil.rmtree(self.scratch / "cache", ignore_errors=True)
        counts = [self.bytes_served()]
        contender = Contender(command)
        counts.append(self.bytes_served())
        contender.time_a_turn()
        counts.append(self.bytes_served())
        if watch:
            contender.watch_a_turn()
        contender.process.communicate()
        return Run(contender, [(counts[n + 1] - counts[n]) / size for n in range(2)])

    def from_disk(self) -> str:
        commands = {LOOSE: [self.program, "photos"]}
        for each in FORMATS:
            commands[each.name] = self.ours(str(self.data), self.files(each))
            if each.peer:
                commands[f"{each.name} peer"] = self.theirs(str(self.data), each)
        rates = {name: each.rates for name, each in alternate(commands, 3 * self.rounds).items()}
        rows = [[LOOSE, f"{median(rates[LOOSE]):,.0f}", "", "", ""]]
        for each in FORMATS:
            own, peer = rates[each.name], rates.get(f"{each.name} peer")
            beside = [f"`{each.peer}`, {median(peer):,.0f}", ratio(own, peer)] if peer else ["", ""]
            rows.append([each.name, f"{median(own):,.0f}", ratio(own, rates[LOOSE]), *beside])
        return markdown(
            [
                f"from disk, {3 * self.rounds} rounds",
                "images/s",
                "over loose files",
                "peer",
                "over the peer",
            ],
            rows,
        )

    def from_server(self) -> str:
        rows = []
        for each in FORMATS:
            files, size = self.files(each), self.size(self.files(each))
            commands = [self.ours(self.address, files), self.ours(str(self.data), files)]
            commands += [self.theirs(self.address, each)] if each.peer else []
            rounds = [
                [self.from_cold(command, size) for command in commands] for _ in range(self.rounds)
            ]
            runs = [run for run, *_ in rounds]
            first, _, *peer = (
                [run.contender.first_epoch for run in alike] for alike in zip(*rounds, strict=True)
            )
            second, local, *_ = (
                [run.contender.rates[0] for run in alike] for alike in zip(*rounds, strict=True)
            )
            beside = [f"{median(peer[0]):,.0f}", ratio(first, peer[0])] if peer else ["", ""]
            fetched = [middle((run.fetched[epoch] for run in runs), ".2f") for epoch in range(2)]
            rows.append(
                [
                    each.name,
                    f"{median(first):,.0f}",
                    *beside,
                    fetched[0],
                    ratio(second, local),
                    fetched[1],
                ]
            )
        heads = [
            f"from the server, {self.rounds} rounds",
            "first epoch, images/s",
            "the peer's",
            "over the peer",
            "fetched",
        ]
        return markdown([*heads, "second epoch, over disk", "fetched"], rows)

    def copies(self, of: Format, count: int) -> list[str]:
        """Links to its files, so many times over, with an index if they are tar files."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for number, file in enumerate(self.files(of) * count):
            os.link(self.data / file, folder / f"{number:04}{Path(file).suffix}")
        files = sorted(str(path.relative_to(self.data)) for path in folder.iterdir())
        if of.peer == "webdataset":
            subprocess.run(["stoker", "index", folder], check=True, stdout=subprocess.DEVNULL)
        return files

    def past_the_cache(self) -> str:
        rows = []
        for each in FORMATS[:3]:
            for count in (1, COPIES):
                files = self.copies(each, count)
                options = ["--block-shuffle", f"--disk-cache={self.size(files) // 10}"]
                command = self.ours(self.address, files, *options)
                runs = [
                    self.from_cold(command, self.size(files), watch=True)
                    for _ in range(self.rounds if count == 1 else 1)
                ]
                contenders = [run.contender for run in runs]
                rows.append(
                    [
                        f"{each.name}, {len(files)} shards",
                        middle((one.opening for one in contenders), ".2f"),
                        middle((one.own_first_batch for one in contenders), ".2f"),
                        middle((one.rates[0] for one in contenders), ",.0f"),
                        *(
                            middle((run.fetched[epoch] for run in runs), ".2f")
                            for epoch in range(2)
                        ),
                        middle((one.peak for one in contenders), ",.0f"),
                    ]
                )
        heads = ["block shuffle, a cache of a tenth", "open, s", "first batch, s", "images/s"]
        return markdown([*heads, "fetched in the first epoch", "in the second", "peak MB"], rows)

    def tables(self) -> Iterator[tuple[str, str]]:
        try:
            yield "from-disk", self.from_disk()
            yield "from-server", self.from_server()
            yield "past-the-cache", self.past_the_cache()
        finally:
            self.server.kill()
            shutil.rmtree(self.scratch)
