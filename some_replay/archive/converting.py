"""JSON lines into a tweet WARC and its metadata WARC."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field

from some_replay import times
from some_replay.archive import writing
from some_replay.archive.collection import publish
from some_replay.archive.convention import COLLECTED_AT
from some_replay.archive.sources import BROKEN_STREAM, Source, read_lines
from some_replay.errors import UnreadableError
from some_replay.model import Contents, Item
from some_replay.networks import NETWORKS
from some_replay.parallel import Workers
from some_replay.report import Report, Tally

BATCH_BYTES = 4 * 2**20
LARGE_FILE = 8 * 2**20


class Job(Struct):
    """One file's conversion."""

    network: str
    name: str  # of the harvest: the WARCs are NAME.warc.gz and NAME.metadata-1.warc.gz
    sha256: str
    collected_at: int | None

    @property
    def warcinfo_id(self) -> str:
        return writing.record_id(self.sha256, "warcinfo")


class Batch(Struct):
    job: Job
    first_line: int
    lines: list[bytes] = field(default_factory=list)
    position: int = 0  # in the source file, after these lines
    broken: bool = False  # the file cannot be read beyond them


class Converted(Struct):
    position: int
    records: bytes = b""
    metadata: bytes = b""
    problems: list[str] = field(default_factory=list)
    posts: dict[str, bool] = field(default_factory=dict)  # id: whether collected directly
    profiles: int = 0
    notices: int = 0


class Census:
    """Counts distinct posts over conversions that no catalog will count."""

    def __init__(self) -> None:
        self._all: set[str] = set()
        self._direct: set[str] = set()
        self.tally = Tally()

    def add(self, converted: Converted) -> None:
        self._all.update(converted.posts)
        self._direct.update(post for post, direct in converted.posts.items() if direct)
        self.tally.posts = self.tally.new = len(self._all)
        self.tally.embedded = len(self._all) - len(self._direct)
        self.tally.profiles += converted.profiles
        self.tally.notices += converted.notices


def harvest_paths(folder: Path, name: str) -> tuple[Path, Path]:
    return folder / f"{name}.warc.gz", folder / f"{name}.metadata-1.warc.gz"


class Converter(Struct):
    operator: str
    workers: Workers
    report: Report
    census: Census | None = None

    def convert(self, source: Source, job: Job, folder: Path) -> None:
        finals = harvest_paths(folder, job.name)
        partials = [path.with_name(f".{path.name}.part") for path in finals]
        log = []
        try:
            with partials[0].open("wb") as tweets, partials[1].open("wb") as metadata:
                for file, info in zip(
                    (tweets, metadata), self._warcinfos(source, job), strict=True
                ):
                    file.write(info)
                for converted in self._convert_all(source, job):
                    tweets.write(converted.records)
                    metadata.write(converted.metadata)
                    log += converted.problems
                metadata.write(_log_record(source, job, log))
            # The tweet WARC comes last: its presence says that the conversion is complete.
            publish(partials[1], finals[1])
            publish(partials[0], finals[0])
        finally:
            for partial in partials:
                partial.unlink(missing_ok=True)

    def _convert_all(self, source: Source, job: Job) -> Iterator[Converted]:
        done = 0
        large = source.size * (8 if source.gzipped else 1) > LARGE_FILE
        for converted in self.workers.map(convert_batch, _batches(source, job), large=large):
            for problem in converted.problems:
                self.report.skip(f"{source.path}: {problem}")
            if self.census:
                self.census.add(converted)
            self.report.advance(converted.position - done)
            done = converted.position
            yield converted

    def _warcinfos(self, source: Source, job: Job) -> tuple[bytes, bytes]:
        tweets, metadata = (path.name for path in harvest_paths(Path(), job.name))
        fields = {
            "operator": self.operator,
            "source-file": source.path.name,
            "source-sha256": job.sha256,
        }
        metadata_id = writing.record_id(job.sha256, "metadata")
        return (
            writing.warcinfo_record(tweets, job.warcinfo_id, fields),
            writing.warcinfo_record(metadata, metadata_id, {**fields, "tweets-warc": tweets}),
        )


def _log_record(source: Source, job: Job, problems: list[str]) -> bytes:
    lines = [f"Converted {source.path.name} ({source.size} bytes, sha256 {job.sha256}).", *problems]
    log = "".join(f"{line}\n" for line in lines).encode("utf-8", "replace")
    url = writing.metadata_url("log", job.name)
    return writing.metadata_record(url, job.warcinfo_id, "text/plain; charset=utf-8", log)


def _batches(source: Source, job: Job) -> Iterator[Batch]:
    batch, size = Batch(job, 1), 0
    try:
        for line, batch.position in read_lines(source):
            batch.lines.append(line)
            size += len(line) + 1
            if size >= BATCH_BYTES:
                yield batch
                batch, size = Batch(job, batch.first_line + len(batch.lines)), 0
    except BROKEN_STREAM:
        batch.broken = True
    batch.position = source.size
    yield batch


def convert_batch(batch: Batch) -> Converted:
    job, network = batch.job, NETWORKS[batch.job.network]
    converted = Converted(batch.position)
    records: list[bytes] = []
    kept: dict[str, list[bytes]] = defaultdict(list)
    for number, line in enumerate(batch.lines, batch.first_line):
        if not line or line.isspace():
            continue  # streams send blank lines to keep the connection open
        try:
            contents, items = network.split(line)
        except UnreadableError as error:
            converted.problems.append(f"line {number:,} is skipped: {error}.")
            kept["unreadable"].append(line)
            continue
        if contents.unusable:
            converted.problems.append(f"line {number:,} {unusable_posts(contents)}.")
        records += _records(job, number, contents, items)
        if not (len(items) == 1 and items[0].payload is line):
            kept["pages" if items else "notices"].append(line)
        _count(converted, contents)
    if batch.broken:
        number = batch.first_line + len(batch.lines)
        converted.problems.append(f"the file is cut short or corrupt from line {number:,} on.")
    converted.records = b"".join(records)
    converted.metadata = b"".join(_kept_record(batch, *entry) for entry in kept.items())
    return converted


def unusable_posts(contents: Contents) -> str:
    return f"holds {contents.unusable:,} post(s) with no usable id, date or text; the rest are kept"


def _records(job: Job, line_number: int, contents: Contents, items: list[Item]) -> Iterator[bytes]:
    for number, item in enumerate(items):
        date = item.date or contents.collected_at or job.collected_at or _latest_date(contents)
        identity = writing.record_id(job.sha256, line_number, number)
        yield writing.item_record(item, identity, date, job.collected_at)


def _latest_date(contents: Contents) -> int:
    """The earliest that a profile can have been collected."""
    dates = [seen.post.created_at for seen in contents.posts]
    dates += [seen.account.created_at or 0 for seen in contents.accounts]
    return max(dates) or times.now()


def _count(converted: Converted, contents: Contents) -> None:
    for seen in contents.posts:
        converted.posts[seen.post.id] = seen.direct or converted.posts.get(seen.post.id, False)
    converted.profiles += sum(seen.direct for seen in contents.accounts)
    converted.notices += len(contents.notices)


def _kept_record(batch: Batch, output: str, lines: list[bytes]) -> bytes:
    """Lines that no record of the tweet WARC holds byte for byte."""
    job = batch.job
    content_type = {
        "notices": f"application/x-ndjson; format={NETWORKS[job.network].notices_signal}",
        "pages": "application/x-ndjson",
        "unreadable": "application/octet-stream",
    }[output]
    span = f"{batch.first_line}-{batch.first_line + len(batch.lines) - 1}"
    return writing.metadata_record(
        writing.metadata_url(output, job.name, lines=span),
        job.warcinfo_id,
        content_type,
        b"\n".join(lines) + b"\n",
        extra={COLLECTED_AT: times.iso(job.collected_at)} if job.collected_at else {},
    )
