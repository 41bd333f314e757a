"""Perceptual hashes, which are alike for copies of a picture. After a change, raise FORMAT."""

import io
import os
from functools import partial

from some_replay.util.isolation import OverrunError, isolated

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF")  # some of Pillow's others run programs
_SIDE = 16  # of the square of bits
_GREY_SIDE = 4 * _SIDE  # of the picture that pHash works on
_MOST_PIXELS = 50_000_000
_SECONDS, _MEMORY = 20, 768 * 2**20
_FLAT = 2  # a standard deviation in grey levels, below which a hash would be of noise

_MOST_DIFFERENCES = 16  # bits
# Hashes that look alike also agree in one of these parts, by which they are found.
BANDS = [slice(start, start + 6) for start in range(0, 60, 6)]


def picture_hash(data: bytes) -> str | None:
    """Returns 256 bits of pHash in hex, or None for a picture that is flat or cannot be read."""
    try:
        return isolated(partial(_hash, data), seconds=_SECONDS, memory=_MEMORY)
    except OverrunError:
        return None


def _hash(data: bytes) -> str | None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # a buffer for each core would pass the child's limit
    import imagehash
    from PIL import Image, ImageOps, ImageStat

    try:
        opened = Image.open(io.BytesIO(data), formats=_FORMATS)
        opened.draft("L", (4 * _GREY_SIDE, 4 * _GREY_SIDE))
        if opened.width * opened.height > _MOST_PIXELS:
            return None
        ImageOps.exif_transpose(opened, in_place=True)
        shown = opened.convert("LA" if opened.has_transparency_data else "L")
    except MemoryError:
        raise
    except Exception:  # decoders raise many kinds
        return None
    small = shown.resize((_GREY_SIDE, _GREY_SIDE), Image.Resampling.LANCZOS, reducing_gap=3)
    grey = Image.new("L", small.size, "white")
    grey.paste(small, mask=small if small.mode == "LA" else None)
    return str(imagehash.phash(grey, _SIDE)) if ImageStat.Stat(grey).stddev[0] >= _FLAT else None


def look_alike(one: str, other: str) -> bool:
    is_close = (int(one, 16) ^ int(other, 16)).bit_count() <= _MOST_DIFFERENCES
    return is_close and any(one[band] == other[band] for band in BANDS)
