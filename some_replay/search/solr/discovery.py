"""webarchive-discovery's fields and values, by which SolrWayback finds and plays a record."""

import base64
import hashlib
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import tldextract

from some_replay import times
from some_replay.catalog.outbox import OutboxPost
from some_replay.catalog.pages import WebPage
from some_replay.catalog.posts import PostSeen
from some_replay.matching.links import host_of
from some_replay.networks import NETWORKS
from some_replay.search.words import tag
from some_replay.util.pagetext import PDF

Fields = dict[str, Any]

_AFTER_HOST = re.compile(r"(?:\w+://)?[^/?#]*([^#]*)")
_LONGEST_URL = 8000  # Solr refuses a document with a huge term


def of_post(queued: OutboxPost, seen: PostSeen, archive: Path) -> Fields:
    post, content, author = queued.post, queued.content, seen.author
    network = NETWORKS[post.network]
    url = seen.url or network.post_url(post.id, author.handle if author else None)
    pictures = (media.poster or media.url for media in content.media)
    return {
        **_of_record(
            url,
            post.created_at,
            f"{archive}/{seen.location.filename}",
            seen.location.offset,
            seen.digest,
        ),
        "type": f"{network.title} {network.noun.title()}",
        "content_type_norm": "text",
        "content_type": "application/json",
        "content_encoding": "UTF-8",
        "content_language": content.lang,
        "title": f"{author.name or author.handle} (@{author.handle})" if author else None,
        "content": content.text,
        "author": author.handle if author else None,
        "keywords": list(dict.fromkeys(map(tag, content.hashtags))),
        "links": [url_norm(link.url) for link in content.links],
        "links_images": [url_norm(picture) for picture in pictures if picture],
        **network.solr_fields(post, content),
    }


def of_page(page: WebPage, archive: Path) -> Fields:
    is_pdf = page.mime == PDF
    return {
        **_of_record(
            page.url, page.captured_at, f"{archive}/{page.filename}", page.offset, page.digest
        ),
        "type": "Document" if is_pdf else "Web Page",
        "content_type_norm": "pdf" if is_pdf else "html",
        "content_type": page.mime,
        "content_encoding": page.encoding,
        "title": page.title,
        "content": page.text,
    }


def _of_record(url: str, moment: int, warc: str, offset: int, digest: str | None) -> Fields:
    stamp, host = times.timestamp(moment), ascii_host(url)
    domain, suffix = _registered(host)
    url_hash = hashlib.md5(url.encode("utf-8", "replace"), usedforsecurity=False).digest()
    return {
        "id": f"{stamp}/{base64.b64encode(url_hash).decode()}",
        "url": url[:_LONGEST_URL],
        "url_norm": _norm(url, host),
        "source_file_path": warc,
        "source_file": warc.rpartition("/")[2],
        "source_file_offset": offset,
        "crawl_date": times.iso(moment),
        "crawl_year": int(stamp[:4]),
        "wayback_date": int(stamp),
        "record_type": "response",
        "status_code": 200,
        "hash": digest and (digest if ":" in digest else f"sha1:{digest}"),
        "host": host,
        "domain": domain,
        "public_suffix": suffix,
    }


def url_norm(url: str) -> str:
    """Returns a URL as the `url_norm` field holds it.

    That is in lower case, with http and an ASCII host, and without `www.`, a port or a last slash.
    A bare host keeps its slash.
    """
    return _norm(url, ascii_host(url))


def _norm(url: str, host: str) -> str:
    rest = _AFTER_HOST.match(url)
    path = (rest[1] if rest else "").lower().rstrip("/")
    return f"http://{host}{'' if path.startswith('/') else '/'}{path}"[:_LONGEST_URL]


def ascii_host(url: str) -> str:
    host = host_of(url)
    try:
        return host if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return host


@lru_cache(maxsize=10_000)
def _registered(host: str) -> tuple[str, str]:
    parts = _public_suffixes()(host)
    return f"{parts.domain}.{parts.suffix}" if parts.suffix else host, parts.suffix


@cache
def _public_suffixes() -> tldextract.TLDExtract:
    """Returns a host splitter that uses tldextract's bundled suffix list, and not the network."""
    return tldextract.TLDExtract(
        suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True
    )
