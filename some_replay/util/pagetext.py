"""The title and main text of an archived HTML page or PDF."""

import io
import logging
import time
from contextlib import suppress
from typing import NamedTuple

from some_replay.util import webpages

PDF = "application/pdf"
MOST_BYTES = {PDF: 32 * 2**20, **dict.fromkeys(webpages.HTML_TYPES, 2 * 2**20)}
LONGEST_TEXT = 200_000
LONGEST_TITLE = 300
PDF_SECONDS = 20


class PageText(NamedTuple):
    title: str | None
    text: str
    encoding: str | None


def read_page(body: bytes, mime: str, content_type: str) -> PageText:
    title, text, encoding = _pdf(body) if mime == PDF else _html(body, content_type)
    return PageText(_tidy(title or "", LONGEST_TITLE) or None, _tidy(text, LONGEST_TEXT), encoding)


def _tidy(text: str, longest: int) -> str:
    return " ".join(text.split())[:longest].encode("utf-8", "replace").decode()


def _html(body: bytes, content_type: str) -> PageText:
    from resiliparse.extract.html2text import extract_plain_text  # slow to import

    tree, encoding = webpages.parse(body, content_type)
    stated = tree.document.query_selector("meta[property='og:title']")
    title = (tree.title or "").strip() or (stated.getattr("content", "") if stated else "")
    text = extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
    return PageText(title, text, encoding.upper())


def _pdf(body: bytes) -> PageText:
    """Returns a PDF's title and text, as far as they can be read.

    An unreadable PDF has no text. It is archived, and replays, all the same.
    """
    from pypdf import PdfReader  # slow to import

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    title, parts, deadline = None, [], time.monotonic() + PDF_SECONDS
    with suppress(Exception):  # pypdf raises many kinds
        reader = PdfReader(io.BytesIO(body))
        title = str(reader.metadata.title or "") if reader.metadata else None
        for page in reader.pages:
            parts.append(page.extract_text())
            if sum(map(len, parts)) > LONGEST_TEXT or time.monotonic() > deadline:
                break
    return PageText(title, " ".join(parts), None)
