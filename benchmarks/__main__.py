"""Times some-replay against its peers on the same tweets, turn and turn about."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.harness import requests_per_second, serving, timed
from benchmarks.tweets import Stream

SECONDS_OF_LOAD = 4


def megabytes(*folders: Path) -> float:
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files) / 1e6


def report(measure: str, pairs: list[tuple[float, float]], unit: str) -> None:
    """Each pair is the peer's figure, and ours."""
    theirs, ours = map(median, zip(*pairs, strict=True))
    ratio = theirs / ours if unit == "s" else ours / theirs
    print(f"{measure:12} peer {theirs:7.1f} {unit}, ours {ours:7.1f} {unit}: {ratio:.2f}x")


def converting(source: Path, archive: Path, rounds: int) -> None:
    pairs = []
    for _ in range(rounds):
        shutil.rmtree(archive, ignore_errors=True)
        peer = timed("python", "-m", "benchmarks.plain_writer", source, source.with_suffix(".gz"))
        pairs.append((peer, timed("some-replay", "convert", source, "-o", archive)))
    report("convert", pairs, "s")


def indexing(root: Path, collection: Path, rounds: int) -> None:
    pairs = []
    for _ in range(rounds):
        peer = timed("cdxj-indexer", "-s", "-o", root / "peer.cdxj", collection / "archive")
        pairs.append((peer, timed("some-replay", "--root", root, "index", "--rebuild")))
    report("index", pairs, "s")
    derived = megabytes(collection / "indexes", collection / "derived")
    print(f"{derived:.0f} MB of indexes for {megabytes(collection / 'archive'):.0f} MB of WARC")


def answering(root: Path, collection: Path, rounds: int) -> None:
    """Stock pywb serves the same folder."""
    (index,) = (collection / "indexes").glob("*.cdxj")
    rows = (line.split(" ", 2) for line in index.read_text().splitlines())
    posts = [(at, json.loads(rest)["url"]) for key, at, rest in rows if "/status/" in key]
    authors = sorted({url.rpartition("/")[0] for _, url in posts})
    name = collection.name
    loads = {
        "cards": [f"/{name}/{at}mp_/{url}" for at, url in posts],
        "CDX exact": [f"/{name}/cdx?url={url}" for _, url in posts],
        "CDX prefix": [f"/{name}/cdx?url={url}/*&limit=100" for url in authors],
    }
    with (
        serving(root, "wayback", "--bind", "127.0.0.1") as theirs,
        serving(root, "some-replay", "serve", "--workers", "1") as ours,
    ):
        for measure, paths in loads.items():
            pairs = []
            for number in range(rounds + 1):  # the first warms them up
                load = (paths, SECONDS_OF_LOAD, f"{measure} {number}")
                pairs.append((requests_per_second(theirs, *load), requests_per_second(ours, *load)))
            report(measure, pairs[1:], "req/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tweets", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        source, collection = root / "stream.jsonl", root / "collections/bench"
        Stream(options.tweets).write(source)
        size = source.stat().st_size / options.tweets
        print(f"{options.tweets:,} tweets of {size:,.0f} bytes on average")
        converting(source, collection / "archive", options.rounds)
        indexing(root, collection, options.rounds)
        answering(root, collection, options.rounds)


if __name__ == "__main__":
    main()
