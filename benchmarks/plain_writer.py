"""The peer of `convert`: a warcio loop that writes one record for each tweet."""

import io
import json
import sys
from pathlib import Path

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter


def write(source: Path, warc: Path) -> None:
    with source.open("rb") as lines, warc.open("wb") as output:
        writer = WARCWriter(output, gzip=True)
        for line in lines:
            tweet = json.loads(line)
            url = f"https://twitter.com/{tweet['user']['screen_name']}/status/{tweet['id_str']}"
            http = StatusAndHeaders("200 OK", [("Content-Type", "application/json")], "HTTP/1.1")
            record = writer.create_warc_record(
                url, "response", io.BytesIO(line), len(line), http_headers=http
            )
            writer.write_record(record)


if __name__ == "__main__":
    write(*map(Path, sys.argv[1:]))
