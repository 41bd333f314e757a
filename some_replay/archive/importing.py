"""Brings files into a folder of WARCs: each once, and never over another."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from some_replay import times
from some_replay.archive import convention, writing
from some_replay.archive.collection import ARCHIVE_SUFFIXES, publish
from some_replay.archive.converting import Census, Converter, Job, harvest_paths
from some_replay.archive.sources import Source, find_sources, sha256_of
from some_replay.config import Settings
from some_replay.errors import UserError
from some_replay.parallel import Workers
from some_replay.report import Report, Tally

# pywb reads `*`, `{}` and `%` in a file name as patterns, and headers cannot hold line breaks.
_UNSAFE = re.compile(r"[*{}%#?\\\x00-\x1f\ud800-\udfff]|^\.")
_MAX_STEM_BYTES = 160


class Ledger:
    """added.jsonl: each file that was added, with its checksum and the WARCs it became."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files: dict[str, list[str]] = {}
        for line in path.read_bytes().splitlines() if path.exists() else []:
            try:
                entry = json.loads(line)
                self._files[entry["sha256"]] = entry["files"]
            except (ValueError, LookupError, TypeError):
                continue  # cut by a crash; that file is then recognised by name and content

    def files(self, sha256: str) -> list[str]:
        return self._files.get(sha256, [])

    def record(self, source: Source, sha256: str, files: list[str]) -> None:
        self._files[sha256] = files
        added_at = times.iso(times.now())
        entry = {"source": source.path.name, "sha256": sha256, "at": added_at, "files": files}
        with self.path.open("a+b") as ledger:
            ledger.seek(max(ledger.tell() - 1, 0))
            after_cut_line = b"" if ledger.read(1) in b"\n" else b"\n"
            ledger.write(after_cut_line + json.dumps(entry).encode() + b"\n")


class Importer(Struct):
    folder: Path
    converter: Converter
    ledger: Ledger | None = None
    in_place: bool = False
    collected_at: int | None = None

    def bring_in(self, sources: Sequence[Source]) -> None:
        report = self.converter.report
        report.begin("Importing", sum(source.size for source in sources))
        # WARCs go first, so that each keeps its name if the JSON it came from is here too.
        for source in sorted(sources, key=lambda source: source.kind == "json"):
            sha256 = source.sha256()
            known = self.ledger.files(sha256) if self.ledger else []
            if known and source.kind != "json" and _is_dangling(link := self.folder / known[0]):
                report.say(
                    f"{source.path} takes the place of the link {link.name}, which was broken."
                )
                self._place(source, link)
                continue
            if known and all((self.folder / name).exists() for name in known):
                self._already_there(source, known[0])
                continue
            bring = self._convert if source.kind == "json" else self._take
            files = [path.name for path in bring(source, sha256)]
            if self.ledger:
                self.ledger.record(source, sha256, files)

    def _already_there(self, source: Source, filename: str) -> None:
        ignored = " --collected-at is not applied to it." if self.collected_at else ""
        self.converter.report.say(f"{source.path} is already there, as {filename}.{ignored}")
        self.converter.report.advance(source.size)

    def _convert(self, source: Source, sha256: str) -> Sequence[Path]:
        for name in _names(source, sha256):
            paths = harvest_paths(self.folder, name)
            taken = [path for path in paths if path.exists() or path.is_symlink()]
            if all(path.exists() and _made_from(path, sha256) for path in taken):
                break
        if len(taken) == len(paths):
            self._already_there(source, paths[0].name)
        else:
            job = Job(source.network, name, sha256, self.collected_at)
            self.converter.convert(source, job, self.folder)
        return paths

    def _take(self, source: Source, sha256: str) -> Sequence[Path]:
        """Copies or links a WARC or ARC, unchanged."""
        is_inside = source.path.absolute().parent.resolve() == self.folder.resolve()
        if is_inside and source.path.name.lower().endswith(ARCHIVE_SUFFIXES):
            self._already_there(source, source.path.name)
            return [source.path]
        for name in _names(source, sha256):
            target = self.folder / f"{name}.{source.kind}{'.gz' if source.gzipped else ''}"
            if target.exists() and sha256_of(target) == sha256:
                self._already_there(source, target.name)
                return [target]
            if not (target.exists() or target.is_symlink()):
                break
        self._note_collection_time(target, sha256)
        self._place(source, target)
        return [target]

    def _place(self, source: Source, target: Path) -> None:
        partial = target.with_name(f".{target.name}.part")
        partial.unlink(missing_ok=True)
        try:
            if self.in_place:
                partial.symlink_to(source.path.resolve())
            else:
                shutil.copyfile(source.path, partial)
            publish(partial, target)
        finally:
            partial.unlink(missing_ok=True)
        self.converter.report.advance(source.size)

    def _note_collection_time(self, warc: Path, sha256: str) -> None:
        companion = convention.collected_at_path(warc)
        if not self.collected_at:
            companion.unlink(missing_ok=True)  # left by a file that once had this name
            return
        fields = {
            "operator": self.converter.operator,
            "tweets-warc": warc.name,
            "collected-at": times.iso(self.collected_at),
        }
        identity = writing.record_id(sha256, self.collected_at)
        partial = companion.with_name(f".{companion.name}.part")
        partial.write_bytes(writing.warcinfo_record(companion.name, identity, fields))
        publish(partial, companion)


def convert_files(
    paths: Sequence[Path],
    folder: Path,
    settings: Settings,
    report: Report,
    collected_at: int | None,
) -> Tally:
    """The `convert` command."""
    sources = find_sources(paths, report)
    for source in sources:
        if source.kind != "json":
            message = (
                f"{source.path} is a {source.kind.upper()} file already: `add` takes it as it is."
            )
            if source.path in paths or all(other.kind != "json" for other in sources):
                raise UserError(message)
            report.say(message)
    folder.mkdir(parents=True, exist_ok=True)
    census = Census()
    with Workers(settings.processes) as workers:
        converter = Converter(settings.operator, workers, report, census)
        importer = Importer(folder, converter, collected_at=collected_at)
        importer.bring_in([source for source in sources if source.kind == "json"])
    return census.tally


def _names(source: Source, sha256: str) -> Iterator[str]:
    """The file's own name, then that name with more and more of its checksum."""
    stem = _UNSAFE.sub("_", convention.stem(source.path.name))
    stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") or "tweets"
    yield stem
    yield from (f"{stem}-{sha256[:digits]}" for digits in range(8, 64))
    raise FileExistsError(f"No free name is left for {source.path}")


def _is_dangling(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def _made_from(warc: Path, sha256: str) -> bool:
    return convention.warcinfo(warc).get("source-sha256") == sha256
