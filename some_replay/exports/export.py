"""One export: which posts it is of, and what it says about itself."""

from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from some_replay import __version__, times
from some_replay.errors import UserError
from some_replay.exports import FORMATS, writer_of
from some_replay.exports.scratch import PIECE
from some_replay.util.concurrency import cooperative
from some_replay.util.files import nameless
from some_replay.util.report import Report
from some_replay.util.scratch import sweep
from some_replay.views.library import Reader
from some_replay.views.posts import PostView
from some_replay.views.public import COLUMNS
from some_replay.views.search import one_of

TABLES = ("csv", "xlsx", "parquet")
GRAPHS = ("accounts", "hashtags")
SHEET_ROWS = 1_048_576

_PER_REPORT = 100


class Export:
    def __init__(
        self,
        reader: Reader,
        format_: str,
        query: str,
        report: Report,
        *,
        columns: str | Sequence[str] | None = None,
        network: str | None = None,
    ) -> None:
        """Raises UserError for any request that can be refused, before a byte is written."""
        self.reader, self.name, self.query, self.report = reader, format_, query.strip(), report
        self._writer, self.format = writer_of(format_), FORMATS[format_]
        if columns and format_ not in TABLES:
            raise UserError(f"Columns can be chosen only for {', '.join(TABLES)}.")
        if network and format_ != "gexf":
            raise UserError("A network can be chosen only for gexf.")
        self.columns = _chosen(columns) if columns else list(COLUMNS)
        self.network = one_of("The network", network or GRAPHS[0], GRAPHS)
        self.started, self.total = times.now(), reader.searcher.count(query)
        if format_ == "xlsx" and self.total >= SHEET_ROWS:
            raise UserError(
                f"{self.total:,} posts are more than the {SHEET_ROWS - 1:,} that a sheet holds. "
                "Narrow the query, or use csv or parquet."
            )

    def chunks(self) -> Generator[bytes, None, None]:
        """Yields the export's bytes, in pieces that are large enough to send."""
        held = bytearray()
        for part in cooperative(self._writer(self)):
            held += part
            if len(held) >= PIECE:
                yield bytes(held)
                held.clear()
        yield bytes(held)

    def posts(self) -> Iterator[PostView]:
        """Yields the matching posts, oldest first.

        Afterwards `total` is how many were yielded, even if the collection changed meanwhile.
        """
        self.report.begin("Exporting", self.total)
        count = 0
        for keys in self.reader.searcher.keys(self.query):
            for view in self.reader.posts.visible(keys):
                count += 1
                if count % _PER_REPORT == 0:
                    self.report.advance(_PER_REPORT)
                    self.reader.gate.refresh()  # a takedown need not wait for hours of exporting
                yield view
        self.total = count

    def leave_out(self, url: str, error: UserError) -> None:
        self.report.skip(f"{url} is left out. {error}")

    @property
    def provenance(self) -> dict[str, str | int]:
        return {
            "collection": self.reader.collection.name,
            "query": self.query,
            "format": self.name,
            "exported_at": times.iso(self.started),
            "count": self.total,
            "software": f"some-replay {__version__}",
        }

    @cached_property
    def title(self) -> str:
        collection = self.reader.collection
        title = str(collection.metadata().get("title") or collection.name)
        return f"{title}: {self.query}" if self.query else title


def _chosen(columns: str | Sequence[str]) -> list[str]:
    listed = columns.split(",") if isinstance(columns, str) else columns
    names = list(dict.fromkeys(filter(None, map(str.strip, listed))))
    if unknown := [name for name in names or [str(columns)] if name not in COLUMNS]:
        raise UserError(f'"{unknown[0]}" is no column. There are: {", ".join(COLUMNS)}.')
    return names


def save(export: Export, output: Path, *, force: bool) -> None:
    beside = output.with_name(f"{output.name}.about.json")
    if not output.parent.is_dir():
        raise UserError(f"{output.parent}: no such folder.")
    _check_free([output, beside], force)
    sweep(output.parent)
    with (
        nameless(output.parent) as (file, publish),
        nameless(output.parent) as (note, publish_note),
    ):
        file.writelines(export.chunks())
        note.write(msgspec.json.format(msgspec.json.encode(export.provenance)) + b"\n")
        note.flush()
        _check_free([output, beside], force)
        beside.unlink(missing_ok=True)  # first, so that no file ever has the note of another
        publish(output)
        if not export.format.is_traced:
            publish_note(beside)


def _check_free(paths: list[Path], force: bool) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a regular file. Use `-o -` for standard output.")
        if path.exists() and not force:
            raise UserError(f"{path} exists. Use --force, or force=True, to replace it.")
