"""One row per post: CSV, Excel, Parquet and Arrow."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec

from some_replay import times
from some_replay.errors import UserError
from some_replay.exports.export import SHEET_ROWS, Export
from some_replay.exports.scratch import Pipe, contents_of
from some_replay.util.scratch import scratch_folder
from some_replay.views.public import COLUMNS, ColumnType

if TYPE_CHECKING:
    import pyarrow

_ROWS_PER_GROUP = 20_000
_WHY_CUT = "It is longer than a cell holds; csv and parquet have no such limit."
_LONGEST_CELL = 32_767
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_BEFORE_FORMULA = re.compile(r"""(?<=[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])""")


def _rows(export: Export) -> Iterator[list[Any]]:
    columns = [COLUMNS[name].of for name in export.columns]
    return ([of(view) for of in columns] for view in export.posts())


def _types(export: Export) -> list[ColumnType]:
    return [COLUMNS[name].type for name in export.columns]


def as_csv(export: Export) -> Iterator[bytes]:
    text, types = io.StringIO(), _types(export)
    writer = csv.writer(text)
    writer.writerow(export.columns)
    for row in _rows(export):
        writer.writerow(map(_csv_cell, row, types))
        yield text.getvalue().encode()
        text.seek(0)
        text.truncate()
    yield text.getvalue().encode()


def _csv_cell(value: Any, type_: ColumnType) -> Any:
    if value is None or type_ in ("count", "number"):
        return value
    if type_ in ("time", "flag"):
        return times.iso(value) if type_ == "time" else str(bool(value)).lower()
    text = (" ".join(value) if type_ == "texts" else value).replace("\0", "\ufffd")
    # In much of Europe a spreadsheet splits at semicolons, and then overlooks our quotes.
    text = _BEFORE_FORMULA.sub("'", text)
    return f"'{text}" if _FORMULA.match(text) else text


def as_xlsx(export: Export) -> Iterator[bytes]:
    from xlsxwriter import Workbook

    with scratch_folder() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = Workbook(folder / "book", options)
        sheet, about = book.add_worksheet("Posts"), book.add_worksheet("About")
        bold, date = (
            book.add_format(f) for f in ({"bold": 1}, {"num_format": "yyyy-mm-dd hh:mm:ss"})
        )
        as_text, types = book.add_format({"num_format": "@"}), _types(export)
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(export.columns):
            sheet.set_column(column, column, 80 if name == "text" else 21)
            sheet.write_string(0, column, name, bold)
        cut = 0
        for number, row in enumerate(_rows(export), 1):
            if number >= SHEET_ROWS:
                raise UserError("The collection has grown meanwhile, past what a sheet holds.")
            for column, (value, type_) in enumerate(zip(row, types, strict=True)):
                if value is None or value == []:
                    continue
                if type_ in ("text", "texts"):
                    text = value if isinstance(value, str) else " ".join(value)
                    if len(text) > _LONGEST_CELL:
                        cut += 1
                        export.report.skip(f"Row {number + 1:,} has a text that is cut. {_WHY_CUT}")
                    sheet.write_string(number, column, _for_cell(text), as_text)
                elif type_ == "time":
                    moment = datetime.fromtimestamp(value, UTC).replace(tzinfo=None)
                    sheet.write_datetime(number, column, moment, date)
                else:
                    sheet.write(number, column, bool(value) if type_ == "flag" else value)
        note = dict(export.note_pairs()) | ({"cut_cells": cut} if cut else {})
        for number, (name, value) in enumerate(note.items()):
            about.write_string(number, 0, name, bold)
            about.write_string(number, 1, _for_cell(str(value)), as_text)
        about.set_column(0, 1, 30)
        book.close()
        yield from contents_of(folder / "book")


def _for_cell(text: str) -> str:
    if len(text) > _LONGEST_CELL:
        mark = f"… [Cut. {_WHY_CUT}]"
        return text[: _LONGEST_CELL - len(mark)] + mark
    # XlsxWriter takes text between these tags for its own XML.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def as_parquet(export: Export) -> Iterator[bytes]:
    from pyarrow.parquet import ParquetWriter

    pipe = Pipe()
    with ParquetWriter(pipe, arrow_schema(export), compression="zstd") as writer:
        for batch in arrow_batches(export):
            writer.write_batch(batch)
            yield from pipe.drain()
        writer.add_key_value_metadata({"some-replay": msgspec.json.encode(export.provenance)})
    yield from pipe.drain()


def as_arrow(export: Export) -> "pyarrow.Table":
    import pyarrow  # slow to import

    export.check()
    table = pyarrow.Table.from_batches(arrow_batches(export), arrow_schema(export))
    export.confirm()
    return table


def arrow_schema(export: Export) -> "pyarrow.Schema":
    import pyarrow  # slow to import

    types = {
        "text": pyarrow.string(),
        "texts": pyarrow.list_(pyarrow.string()),
        "time": pyarrow.timestamp("s", "UTC"),
        "count": pyarrow.int64(),
        "number": pyarrow.float64(),
        "flag": pyarrow.bool_(),
    }
    return pyarrow.schema([(name, types[COLUMNS[name].type]) for name in export.columns])


def arrow_batches(export: Export) -> Iterator["pyarrow.RecordBatch"]:
    import pyarrow

    schema, rows = arrow_schema(export), _rows(export)
    while group := list(islice(rows, _ROWS_PER_GROUP)):
        yield pyarrow.record_batch([list(each) for each in zip(*group, strict=True)], schema=schema)
