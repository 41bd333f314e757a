"""The members of ZIP (and so WACZ) and tar files. Nothing is unpacked under a member's name."""

import io
import mmap
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from some_replay.util.compression import Break, Chunks, feed
from some_replay.util.inputs import TOO_LARGE, Advance, FileSlice, Input

_ZIP_MEMBER, _ZIP_DESCRIPTOR, _ZIP_END = b"PK\3\4", b"PK\7\x08", b"PK\5\6"
_ZIP_HEADER = struct.Struct("<4sHHHHHIIIHH")
_ENCRYPTED, _SIZES_FOLLOW = 1, 8
_READABLE = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2)
_MEMBER_COST = 4096  # of an allowance, so that empty members are not free

Members = Iterator[Input | Break]
Lister = Callable[[Input, FileSlice], Members]


def lister_of(beginning: bytes) -> Lister | None:
    if beginning.startswith((_ZIP_MEMBER, _ZIP_END)):
        return _zip_members
    return _tar_members if beginning[257:262] == b"ustar" else None


class _Window(io.RawIOBase):
    """A byte range of a file, for libraries that need it as a file of its own."""

    def __init__(self, stored: FileSlice) -> None:
        self._stored, self._position = stored, 0

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max((0, self._position, self._stored.size)[whence] + offset, 0)
        return self._position

    def read(self, size: int = -1) -> bytes:
        data = b"".join(self._stored.part(self._position, size if size >= 0 else 2**63).chunks())
        self._position += len(data)
        return data


def _member(
    container: Input, name: str, size: int, allowance: int, read: Callable[..., Chunks]
) -> Input:
    """Returns a member. Its allowance is a share of the container's, so that nesting adds none."""
    parts = (part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
    return Input(PurePath(container.place, *parts), size, allowance, read)


def _tar_members(container: Input, stored: FileSlice) -> Members:
    end = 0
    # Damage is found below, as tarfile says nothing of some.
    with (
        suppress(tarfile.TarError, RecursionError),
        tarfile.open(fileobj=_Window(stored), mode="r:") as tar,
    ):
        for info in tar:
            end = info.offset_data + -(-info.size // tarfile.BLOCKSIZE) * tarfile.BLOCKSIZE
            if info.isfile():
                part = stored.part(info.offset_data, info.size)
                share = container.allowance * part.size // stored.size
                yield _member(container, info.name, part.size, share, part.chunks)
    closing = b"".join(stored.part(end, tarfile.BLOCKSIZE).chunks())
    if closing != bytes(tarfile.BLOCKSIZE):
        at = min(end, stored.size)
        yield Break(f"the tar file is cut short or corrupt from byte {at:,} on")


def _zip_members(container: Input, stored: FileSlice) -> Members:
    try:
        with zipfile.ZipFile(_Window(stored)) as listing:
            infos = listing.infolist()
        # If the end is lost, the list that was found may be that of a ZIP inside this one.
        is_whole = not min((each.header_offset for each in infos), default=0)
        is_whole &= _stated_count(stored) in (len(infos) % 2**16, 2**16 - 1)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        is_whole = False
    if not is_whole:
        yield Break(
            f"the ZIP's list of members is missing or corrupt before byte {stored.size:,}, as "
            "when a download is cut short; the members that remain are read"
        )
        infos = list(_salvaged(stored))
    spare = container.allowance - sum(info.file_size + _MEMBER_COST for info in infos)
    packed = sum(info.compress_size for info in infos) or 1
    if spare < 0:
        yield Break(TOO_LARGE)
        return
    for info in infos:
        if info.flag_bits & _ENCRYPTED or info.compress_type not in _READABLE:
            how = "encrypted" if info.flag_bits & _ENCRYPTED else "packed in an unusual way"
            yield Break(f"{info.filename} is {how}; unpack the ZIP first")
        elif not info.filename.endswith(("/", "\\")):
            read = partial(_read_zipped, stored, info)
            share = info.file_size + spare * info.compress_size // packed
            yield _member(container, info.filename, info.compress_size, share, read)


def _stated_count(stored: FileSlice) -> int:
    """Returns the number of members that the ZIP's end record states.

    zipfile does not notice when a corrupt length makes it pass over some.
    """
    ending = b"".join(stored.part(max(stored.size - 2**17, 0), 2**17).chunks())
    return int.from_bytes(ending.rpartition(_ZIP_END)[2][6:8], "little")


def _read_zipped(stored: FileSlice, info: zipfile.ZipInfo, advance: Advance) -> Chunks:
    """Yields the bytes of a ZIP member, then a Break if they are damaged.

    zipfile would drop the end of a member that fails its CRC, and needs the ZIP kept open.
    """
    offset = info.header_offset
    header = b"".join(stored.part(offset, _ZIP_HEADER.size).chunks()).ljust(_ZIP_HEADER.size)
    start = offset + _ZIP_HEADER.size + sum(_ZIP_HEADER.unpack(header)[-2:])
    engine = zlib.decompressobj(-15) if info.compress_type == zipfile.ZIP_DEFLATED else None
    checksum = 0
    try:
        for chunk in stored.part(start, info.compress_size).chunks(advance):
            for part in feed(engine, chunk) if engine else [chunk]:
                checksum = zlib.crc32(part, checksum)
                yield part
    except zlib.error:
        yield Break(f"its data in the ZIP, from byte {offset:,}, is corrupt")
        return
    # bzip2 is undone later, like any bzip2 file, and has checksums of its own.
    if checksum != info.CRC and info.compress_type != zipfile.ZIP_BZIP2:
        yield Break(
            f"its data in the ZIP, from byte {offset:,}, is cut short or fails its checksum"
        )


def _salvaged(stored: FileSlice) -> Iterator[zipfile.ZipInfo]:
    """Yields a ZIP's members as their own headers describe them, without the ZIP's list."""
    end = stored.start + stored.size
    with stored.opened() as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        position = stored.start
        while 0 <= (offset := data.find(_ZIP_MEMBER, position, end)) <= end - _ZIP_HEADER.size:
            _, _, flags, method, _, _, crc, size, full, name, extra = _ZIP_HEADER.unpack_from(
                data, offset
            )
            start = offset + _ZIP_HEADER.size
            info = zipfile.ZipInfo(data[start : start + name].decode("utf-8", "replace"))
            start += name + extra
            if size == 2**32 - 1 and not flags & _SIZES_FOLLOW:  # ZIP64 has them in the extra field
                full, size = struct.unpack(
                    "<QQ", data[start - extra + 4 : start - extra + 20].ljust(16)
                )
            if flags & _SIZES_FOLLOW:
                size, crc = _described(data, start, end)
            info.header_offset, info.flag_bits, info.compress_type = (
                offset - stored.start,
                flags,
                method,
            )
            info.CRC, info.compress_size, info.file_size = crc, max(min(size, end - start), 0), full
            position = start + info.compress_size
            yield info


def _described(data: mmap.mmap, start: int, end: int) -> tuple[int, int]:
    """Returns the size and CRC of a streamed member, from the descriptor after it."""
    position = start
    while 0 <= (position := data.find(_ZIP_DESCRIPTOR, position, end)) <= end - 12:
        crc, size = struct.unpack_from("<II", data, position + 4)
        if size == (position - start) % 2**32:
            return position - start, crc
        position += 1
    return end - start, -1
