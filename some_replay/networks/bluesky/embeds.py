"""What a post embeds: pictures, a video, a link's card, another post."""

from urllib.parse import quote, urlencode

from some_replay.model import Link, Media
from some_replay.networks.bluesky import urls
from some_replay.networks.decoding import Json, count_at, object_at, objects, text_at, url_at

CDN = "https://cdn.bsky.app"
_VIDEOS = "https://video.bsky.app/watch"
_BLOBS = "https://bsky.social/xrpc/com.atproto.sync.getBlob"
_PAGES = {
    "app.bsky.feed.generator": "profile/{}/feed/{}",
    "app.bsky.graph.list": "profile/{}/lists/{}",
    "app.bsky.graph.starterpack": "starter-pack/{}/{}",
}


def _is(embed: Json, kind: str) -> bool:
    return (text_at(embed, "$type") or "").partition("#")[0] == f"app.bsky.embed.{kind}"


def _attached(embed: Json) -> Json:
    return object_at(embed, "media") if _is(embed, "recordWithMedia") else embed


def referred_to(embed: Json) -> Json:
    """Returns what an embed refers to: in a record the reference, in a view the thing itself."""
    if _is(embed, "recordWithMedia"):
        return object_at(embed, "record", "record")
    return object_at(embed, "record") if _is(embed, "record") else {}


def links(embed: Json) -> list[Link]:
    """Returns an embed's links to a web page, or to a feed, list or starter pack."""
    card = object_at(_attached(embed), "external") if _is(_attached(embed), "external") else {}
    found = [Link(url, url, text_at(card, "title") or None)] if (url := url_at(card, "uri")) else []
    match (text_at(referred_to(embed), "uri") or "").split("/"):
        case ["at:", "", did, collection, key] if collection in _PAGES:
            page = urls.SITE + _PAGES[collection].format(did, key)
            found.append(Link(page, page))
    return found


def media(embed: Json, view: Json, did: str, cdn: str) -> tuple[Media, ...]:
    """Returns the pictures or the video of an embed.

    A record names its files by their content hash. Only a view has their URLs, which can otherwise
    be derived from the hash.
    """
    embed, view = _attached(embed), _attached(view)
    if shown := _pictures(view):
        return tuple(
            _photo(
                each, url_at(each, "fullsize"), url_at(each, "thumb") or url_at(each, "thumbnail")
            )
            for each in shown
        )
    if blobs := _pictures(embed):
        return tuple(_blob_photo(each, did, cdn) for each in blobs)
    if _is(embed, "video") and (cid := _cid(embed, "video")):
        # The view has only a playlist, which holds no video.
        url = f"{_BLOBS}?{urlencode({'did': did, 'cid': cid}, safe=':')}"
        poster = url_at(view, "thumbnail") or f"{_VIDEOS}/{quote(did)}/{cid}/thumbnail.jpg"
        return (Media("video", url, None, *_facts(embed), poster),)
    return ()


def _pictures(embed: Json) -> list[Json]:
    """Returns an embed's pictures. More than four come as a gallery."""
    if _is(embed, "gallery"):
        return objects(embed.get("items"))
    return objects(embed.get("images")) if _is(embed, "images") else []


def card_picture(embed: Json, did: str) -> str | None:
    return picture_url(object_at(_attached(embed), "external"), "thumb", "feed_thumbnail", did)


def picture_url(holder: Json, name: str, size: str, did: str, cdn: str = CDN) -> str | None:
    """Returns the URL of the blob that a record has under `name`, or None."""
    cid = _cid(holder, name)
    return cid and f"{cdn}/img/{size}/plain/{did}/{cid}@jpeg"


def _cid(holder: Json, name: str) -> str | None:
    cid = text_at(holder, name, "ref", "$link") or text_at(holder, name, "cid")
    return cid if cid and cid.isalnum() else None


def _blob_photo(image: Json, did: str, cdn: str) -> Media:
    sizes = ("feed_fullsize", "feed_thumbnail")
    return _photo(image, *(picture_url(image, "image", size, did, cdn) for size in sizes))


def _photo(image: Json, url: str | None, small: str | None) -> Media:
    return Media("photo", url or small, None, *_facts(image), renditions=(small,) if small else ())


def _facts(medium: Json) -> tuple[int | None, int | None, str | None]:
    width, height = (count_at(medium, "aspectRatio", side) for side in ("width", "height"))
    return width, height, text_at(medium, "alt") or None
