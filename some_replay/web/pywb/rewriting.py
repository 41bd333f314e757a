"""pywb's content rewriters, within limits, and beside the server rather than in it.

They are pure Python and regular expressions, so a large or odd page would hold up every request.
"""

import io
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from types import SimpleNamespace
from typing import IO, Any

from pywb.rewrite.default_rewriter import DefaultRewriter, RewriterWithJSProxy
from warcio.recordloader import ArcWarcRecord

from some_replay.util.concurrency import cooperative, stoppable
from some_replay.util.isolation import OverrunError
from some_replay.web.pywb import bodies

MOST_BYTES = 64 * 2**20
MOST_SECONDS = 30

_SMALL = 2**13  # a body of this size is rewritten in a moment, whatever is in it


class Bounded(DefaultRewriter):  # type: ignore[misc]
    def __call__(self, record: Any, *arguments: Any, **options: Any) -> Any:
        return super().__call__(_Record(record), *arguments, **options)

    def create_rewriter(self, text_type: str, rule: Any, rwinfo: Any, *arguments: Any) -> Any:
        rewriter = super().create_rewriter(text_type, rule, rwinfo, *arguments)
        is_outermost = text_type == rwinfo.text_type  # pywb also makes those for a page's scripts
        return partial(_rewritten, rewriter) if rewriter and is_outermost else rewriter


class WithJsProxy(Bounded, RewriterWithJSProxy):  # type: ignore[misc]
    pass


class _Record(ArcWarcRecord):  # type: ignore[misc]
    """A record whose body we decode."""

    def __init__(self, record: Any) -> None:
        vars(self).update(vars(record))

    def content_stream(self) -> IO[bytes]:
        return bodies.content_of(self)


def _rewritten(rewriter: Any, rwinfo: Any) -> Iterable[bytes]:
    content = _read(rwinfo.content_stream)
    portable = SimpleNamespace(  # all that rewriters ask of pywb's RewriteInfo
        content_stream=io.BytesIO(content),
        text_type=rwinfo.text_type,
        charset=rwinfo.charset,
        url_rewriter=rwinfo.url_rewriter,
        record=SimpleNamespace(rec_headers=rwinfo.record.rec_headers),
    )

    def rewrite() -> list[bytes]:
        return list(rewriter(portable))

    if len(content) <= _SMALL:
        return rewrite()
    try:
        return stoppable(rewrite, MOST_SECONDS)
    except OverrunError as error:
        raise bodies.TooHeavyError(f"{error} when its links were being rewritten") from None


def _read(stream: IO[bytes]) -> bytes:
    blocks, size = [], 0
    with closing(stream):
        for block in cooperative(iter(partial(stream.read, 2**16), b"")):
            blocks.append(block)
            if (size := size + len(block)) > MOST_BYTES:
                raise bodies.TooHeavyError(f"is larger than {MOST_BYTES // 2**20} MiB")
    return b"".join(blocks)
