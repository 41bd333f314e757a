"""Reads a list of URLs to fetch, as `export --format urlrequest` writes it."""

import json
from collections.abc import Iterator
from typing import IO

from some_replay import networks
from some_replay.errors import UserError
from some_replay.views.linked_resources import Resource


def requested(file: IO[bytes]) -> Iterator[Resource]:
    content = file.read()
    for number, line in enumerate(
        content.decode(json.detect_encoding(content), "replace").split("\n"), 1
    ):
        if not line.strip():
            continue
        try:
            url = json.loads(line)["url"]
            if not url.lower().startswith(("http://", "https://")) or "\ufffd" in url:
                raise ValueError
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise UserError(
                f'Line {number:,} of {file.name} is not JSON in UTF-8 with an http or https "url". '
                "Nothing was fetched."
            ) from None
        yield Resource(networks.kind_of_file(url) or "page", url)
