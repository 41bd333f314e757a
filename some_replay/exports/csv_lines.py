"""SQL that writes a row as a line of CSV, in which no cell can be taken for a formula."""

from collections.abc import Mapping

from some_replay.views.public import ColumnType

_SIGN = r"[=+\-@＝＋－＠]"
_SPACE = r"[\t-\r\x1c-\x1f\x85\p{Z}]"
_FORMULA = rf"^({_SPACE}*{_SIGN}|[\t\r\n])"
# In much of Europe a spreadsheet splits at semicolons, and then overlooks our quotes.
_FORMULA_INSIDE = rf'([;\t\r\n])([ "]*{_SIGN})'

MACROS = rf"""
CREATE MACRO guarded(cell) AS regexp_replace(
    regexp_replace(replace(cell, chr(0), chr(65533)), '{_FORMULA_INSIDE}', '\1''\2', 'g'),
    '{_FORMULA}', '''\1');
CREATE MACRO csv_text(cell) AS CASE
    WHEN NOT regexp_matches(cell, '^{_SPACE}*{_SIGN}|[,";\x00\t\r\n]') THEN cell
    WHEN regexp_matches(cell, '[,"\r\n]') THEN '"' || replace(guarded(cell), '"', '""') || '"'
    ELSE guarded(cell) END;
"""

_CELLS: dict[ColumnType, str] = {
    "text": "csv_text({})",
    "texts": "csv_text(array_to_string({}, ' '))",
    "time": "strftime(make_timestamp(epoch_us({})), '%Y-%m-%dT%H:%M:%SZ')",
}


def csv_line(columns: Mapping[str, ColumnType]) -> str:
    """Returns an expression for a row with these columns, which needs the `MACROS`."""
    cells = [_CELLS.get(type_, "{}").format(f'"{name}"') for name, type_ in columns.items()]
    if len(cells) == 1:  # an empty line would be no row
        cells = [f"""coalesce(nullif({cells[0]}::VARCHAR, ''), '""')"""]
    return "concat({}, chr(13), chr(10))".format(", ',', ".join(cells))
