"""Arrow's columns as plain bytes, without a Python object for each value."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow


def joined(texts: "pyarrow.StringArray") -> memoryview:
    """Returns a column's texts in UTF-8, one after another."""
    _, offsets, data = texts.buffers()
    starts = memoryview(offsets).cast("B").cast("i")
    return memoryview(data)[starts[texts.offset] : starts[texts.offset + len(texts)]]


def packed(numbers: "pyarrow.Int64Array") -> memoryview:
    """Returns a column's numbers as the bytes of an `array("q")`."""
    return memoryview(numbers.buffers()[1].slice(8 * numbers.offset, 8 * len(numbers)))
