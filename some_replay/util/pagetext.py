"""The title and main text of an archived HTML page or PDF."""

import io
import logging
import re
import time
from functools import partial
from typing import NamedTuple

from some_replay.util import webpages
from some_replay.util.isolation import OverrunError, isolated

PDF = "application/pdf"
MOST_BYTES = {PDF: 32 * 2**20, **dict.fromkeys(webpages.HTML_TYPES, 2 * 2**20)}
LONGEST_TEXT = 200_000
LONGEST_TITLE = 300
DEEPEST_BLOCKS = 3000
PDF_SECONDS = 20

_BLOCK_TAG = re.compile(
    rb"<(/?)(?:div|section|article|aside|nav|main|header|footer|blockquote|center|[oud]l|table)\b",
    re.IGNORECASE,
)


class PageText(NamedTuple):
    title: str | None = None
    text: str = ""
    encoding: str | None = None
    problem: str | None = None  # if text is lost; completes "the page ..."


def read_page(body: bytes, mime: str, content_type: str) -> PageText:
    """Returns as much of a page's text as can be read within the limits on time and memory."""
    try:
        if mime == PDF:
            seconds = min(4 + 64 * len(body) / 2**20, PDF_SECONDS)
            # The rest of the time is for the page that is being read when `seconds` are over.
            return isolated(partial(_pdf, body, seconds), seconds=1.5 * seconds)
        _check_depth(body)
        return webpages.within_limits(partial(_html, body, content_type), body)
    except OverrunError as error:
        return PageText(problem=f"has no searchable text, as it {error}")


def _check_depth(html: bytes) -> None:
    """Raises OverrunError at once for the commonest page that would use up its time.

    Finding the main text takes time in proportion to the square of the depth.
    """
    depth = 0
    for tag in _BLOCK_TAG.finditer(html) if html.count(b"<") > DEEPEST_BLOCKS else ():
        depth = max(depth - 1, 0) if tag[1] else depth + 1
        if depth > DEEPEST_BLOCKS:
            raise OverrunError(f"nests blocks more than {DEEPEST_BLOCKS:,} deep")


def _tidied(title: str, text: str, encoding: str | None, problem: str | None = None) -> PageText:
    def tidy(text: str, longest: int) -> str:
        return " ".join(text.split())[:longest].encode("utf-8", "replace").decode()

    return PageText(tidy(title, LONGEST_TITLE) or None, tidy(text, LONGEST_TEXT), encoding, problem)


def _html(body: bytes, content_type: str) -> PageText:
    from resiliparse.extract.html2text import extract_plain_text  # slow to import

    tree, encoding = webpages.parse(body, content_type)
    stated = tree.document.query_selector("meta[property='og:title']")
    title = (tree.title or "").strip() or (stated.getattr("content", "") if stated else "")
    text = extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
    return _tidied(title, text, encoding.upper())


def _pdf(body: bytes, seconds: float) -> PageText:
    """Returns a PDF's title and text, as far as they can be read."""
    from pypdf import PdfReader  # slow to import
    from pypdf.errors import FileNotDecryptedError, LimitReachedError

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    title, cause, deadline = "", None, time.process_time() + seconds
    parts: list[str] = []
    try:
        reader, length = PdfReader(io.BytesIO(body)), 0
        title = str(reader.metadata.title or "") if reader.metadata else ""
        for page in reader.pages:
            if time.process_time() > deadline:
                cause = f"took more than {seconds:.3g} seconds"
                break
            parts.append(page.extract_text())
            if (length := length + len(parts[-1])) > LONGEST_TEXT:
                break
    except MemoryError:
        raise
    except LimitReachedError:
        cause = "has a part that is too large to unpack"
    except FileNotDecryptedError:
        cause = "needs a password"
    except Exception:  # pypdf raises many kinds
        if len(body) >= MOST_BYTES[PDF]:
            cause = f"is larger than {MOST_BYTES[PDF] // 2**20} MiB"
        elif b"%PDF-" in body[:1024]:  # else it is only labelled as one
            cause = "is damaged or cut short"
    after = f" after its page {len(parts):,}" if parts else ""
    problem = cause and f"has no searchable text{after}, as it {cause}"
    return _tidied(title, " ".join(parts), None, problem)
