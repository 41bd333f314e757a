"""Accounts' timelines in a WARC, as Social Feed Manager recorded them through warcprox."""

import gzip
import json
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path

from benchmarks.tweets import SECONDS_APART, START, Stream
from some_replay import times
from some_replay.demo.tweets import Json
from some_replay.warc import writer

PER_ANSWER = 200

_TIMELINE = "https://api.twitter.com/1.1/statuses/user_timeline.json"


def timelines(count: int) -> Iterator[list[Json]]:
    """Yields one timeline of each of several accounts, newest first, with `count` tweets in all.

    The accounts take turns to post, so in order of time no two neighbours are from one answer.
    """
    accounts = -(-count // PER_ANSWER)
    for account in range(accounts):
        tweets = list(Stream(range(account, count, accounts), author=account + 1))
        for tweet in tweets:
            del tweet["timestamp_ms"]  # only the streaming API has it
        yield tweets[::-1]


def write_lines(path: Path, count: int) -> None:
    """Writes the same tweets as JSON lines, oldest first, for `convert` to make tweet WARCs of."""
    tweets = sorted(chain.from_iterable(timelines(count)), key=lambda tweet: tweet["id"])
    path.write_text("".join(f"{_as_sent(tweet)}\n" for tweet in tweets))


def write_warc(path: Path, count: int) -> None:
    """Writes a request and its gzipped answer for each timeline."""
    harvested = START + count * SECONDS_APART
    with path.open("wb") as file:
        fields = {"software": "warcprox 1.4", "format": "WARC File Format 1.0"}
        file.write(writer.warcinfo_record(path.name, writer.record_id(path.name), fields))
        for number, tweets in enumerate(timelines(count)):
            url = f"{_TIMELINE}?count={PER_ANSWER}&user_id={tweets[0]['user']['id']}"
            body = gzip.compress(_as_sent(tweets).encode(), 6, mtime=0)
            headers = {
                "content-encoding": "gzip",
                "content-length": str(len(body)),
                "content-type": "application/json;charset=utf-8",
                "date": times.http_date(harvested + number),
            }
            path_and_query = url.removeprefix("https://api.twitter.com")
            writer.write_exchange(
                file,
                {"WARC-Target-URI": url, "WARC-Date": times.iso(harvested + number)},
                writer.http_head(f"GET {path_and_query} HTTP/1.1", [("Host", "api.twitter.com")]),
                writer.http_head("HTTP/1.1 200 OK", headers.items()),
                BytesIO(body),
            )


def _as_sent(value: object) -> str:
    """Returns JSON as Twitter wrote it: without spaces, in ASCII, and with slashes escaped."""
    return json.dumps(value, separators=(",", ":")).replace("/", r"\/")
