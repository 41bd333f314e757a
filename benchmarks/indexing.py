"""Times `some-replay index` against `cdxj-indexer -s` on the same WARC, turn and turn about."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tweets import Stream

PROGRAMS = Path(sys.executable).parent


def timed(program: str, *arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([PROGRAMS / program, *map(str, arguments)], check=True)
    return time.perf_counter() - started


def megabytes(*folders: Path) -> float:
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files) / 1e6


def measure(root: Path, tweets: int, rounds: int) -> None:
    source, collection = root / "stream.jsonl", root / "collections/bench"
    Stream(tweets).write(source)
    timed("some-replay", "convert", source, "-o", collection / "archive")
    ours, theirs = [], []
    for _ in range(rounds):
        theirs.append(timed("cdxj-indexer", "-s", "-o", root / "peer.cdxj", collection / "archive"))
        ours.append(timed("some-replay", "--root", root, "index", "--rebuild"))
    print(f"{tweets:,} tweets of {source.stat().st_size / tweets:,.0f} bytes on average")
    for name, seconds in (("cdxj-indexer -s", theirs), ("some-replay index", ours)):
        print(f"{name:20}", "  ".join(f"{each:.1f} s" for each in seconds))
    print(f"{statistics.median(theirs) / statistics.median(ours):.2f} times as fast, by medians")
    derived = megabytes(collection / "indexes", collection / "derived")
    print(f"{derived:.0f} MB of indexes for {megabytes(collection / 'archive'):.0f} MB of WARC")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tweets", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), options.tweets, options.rounds)
