"""How a record gives a payload, and so sightings. Indexing, serving and `recover` all ask here."""

from msgspec import Struct

from some_replay.errors import UnknownShapeError, UnreadableError
from some_replay.model import Contents
from some_replay.networks import Network, api_of, by_signal
from some_replay.networks.trust import Original, Trust
from some_replay.util.isolation import OverrunError
from some_replay.util.webpages import HTML_TYPES
from some_replay.warc import convention
from some_replay.warc.reader import Record

_PAGE_TYPES = (*HTML_TYPES, "application/json", "text/javascript", "application/javascript")


class PayloadReader(Struct, frozen=True):
    """The network that reads a record, and how."""

    network: Network
    url: str = ""  # of an API's answer, for `Network.read`
    page: Original | None = None  # set if the record is a crawl, which must be transcribed

    def payload(self, record: Record) -> bytes:
        """Returns the record's payload, which is empty for a page that shows no post or profile.

        Raises UnreadableError if the record is damaged, or a page is beyond the limits.
        """
        if self.page is None:
            return record.payload()
        return transcribed(self.page, record.payload(), content_type_of(record))

    def contents(self, payload: bytes) -> Contents:
        """Returns what a payload shows. Raises UnreadableError."""
        return self.network.read(payload, self.url) if payload else Contents()


def reader_of(record: Record, trust: Trust) -> PayloadReader | None:
    """Returns how to read a record's posts, or None if it is not believed to hold any."""
    if signal := convention.signal_of(record):
        return PayloadReader(by_signal()[signal])
    return unmarked_reader_of(record, trust)


def unmarked_reader_of(record: Record, trust: Trust) -> PayloadReader | None:
    """Does the same for a record that is known to have no signal."""
    if page := trust.original(record.url):
        return PayloadReader(page.network, page=page) if _is_page(record) else None
    api = api_of(record.url)
    return PayloadReader(api[0], record.url) if api else None


def contents_of(url: str, body: bytes, content_type: str) -> Contents:
    """Returns what indexing would find in the decoded body of a 200 response from that URL.

    Raises UnreadableError if it is damaged or beyond the limits.
    """
    if page := Trust().original(url):
        reader = PayloadReader(page.network, page=page)
        body = transcribed(page, body, content_type) if is_page_type(content_type) else b""
    elif api := api_of(url):
        reader = PayloadReader(api[0], url)
    else:
        return Contents()
    try:
        return reader.contents(body)
    except UnknownShapeError:
        return Contents()


def transcribed(page: Original, body: bytes, content_type: str) -> bytes:
    """Returns the payload of a crawled page. Raises UnreadableError beyond the limits."""
    try:
        return page.network.transcribe(page.url, body, content_type)
    except OverrunError as error:
        raise UnreadableError(f"it {error}") from None


def content_type_of(record: Record) -> str:
    is_bare = record.header(b"warc-type") == "resource"
    return record.header(b"content-type") if is_bare else record.http_header(b"content-type")


def is_answer(record: Record) -> bool:
    """Tells whether a record is a response with status 200."""
    status = record.http_head()[:16].split()[1:2]
    return record.header(b"warc-type") == "response" and status == [b"200"]


def _is_page(record: Record) -> bool:
    """A revisit is none: it has no body, and its original has been read."""
    has_body = is_answer(record) or record.header(b"warc-type") == "resource"
    return has_body and is_page_type(content_type_of(record))


def is_page_type(content_type: str) -> bool:
    return not content_type or content_type.lower().startswith(_PAGE_TYPES)
