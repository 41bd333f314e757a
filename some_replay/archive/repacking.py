"""Gzips a WARC or ARC record by record, so that each has an offset. No byte is left out."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

from isal import isal_zlib

from some_replay.archive.heads import Buffer
from some_replay.archive.records import is_gzipped, mapped_file, read_records

_PIECE = 2**20


def repack(chunks: Iterable[bytes], target: Path) -> None:
    with tempfile.TemporaryFile(dir=target.parent) as plain, target.open("wb") as packed:
        plain.writelines(chunks)
        plain.flush()
        with mapped_file(plain) as buffer:
            if is_gzipped(buffer):  # it was sound inside a second layer
                packed.writelines(_pieces(buffer, 0, len(buffer)))
                return
            starts = (record.offset for record in read_records(buffer) if record.offset)
            for start, end in pairwise(chain([0], starts, [len(buffer)])):
                member = isal_zlib.compressobj(2, wbits=31)
                packed.writelines(map(member.compress, _pieces(buffer, start, end)))
                packed.write(member.flush())


def _pieces(buffer: Buffer, start: int, end: int) -> Iterator[bytes]:
    return (buffer[at : min(at + _PIECE, end)] for at in range(start, end, _PIECE))
