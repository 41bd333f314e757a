"""The posts that have a location, as GeoJSON (RFC 7946): a point for each, on a line of its own."""

from collections.abc import Iterator

from some_replay.exports.arrays import joined
from some_replay.exports.export import Export
from some_replay.exports.rows import IN_ORDER, post_rows
from some_replay.search.boxes import DEGREE

PROPERTIES = (
    *("id", "network", "url", "created_at", "author_id", "author_handle", "author_name", "text"),
    *("lang", "hashtags", "reply_to", "repost_of", "quote_of", "likes", "reposts", "source"),
    *("direct", "deleted", "place", "country"),
)

_WRITTEN = {"created_at": "strftime(make_timestamp(moment * 1000000), '%Y-%m-%dT%H:%M:%SZ')"}
_GEODATA = ("longitude", "latitude", "centre_x", "centre_y")
# A post whose geodata is scrubbed once the export has counted it keeps its feature, with no point.
_POINT = f"""if(centre_x NOT NULL, {{
    type: 'Point',
    coordinates: [coalesce(longitude, centre_x / {DEGREE}), coalesce(latitude, centre_y / {DEGREE})]
}}, NULL)"""


def as_geojson(export: Export) -> Iterator[bytes]:
    properties = ", ".join(f'"{name}": {_WRITTEN.get(name, name)}' for name in PROPERTIES)
    feature = f"""to_json({{
        type: 'Feature', id: url, geometry: {_POINT},
        properties: {{{properties}, exact: longitude NOT NULL}}
    }})"""
    yield b'{"type":"FeatureCollection","features":['
    with export.table() as db:
        rows = post_rows(export, db, PROPERTIES, _GEODATA)
        # Sorted first, as a row is smaller than its JSON.
        lines = f"SELECT ',' || chr(10) || {feature} FROM ({rows} {IN_ORDER})"
        for number, batch in enumerate(export.batches(db, lines)):
            yield bytes(joined(batch.column(0))[0 if number else 1 :])
    yield b"\n]}\n"
