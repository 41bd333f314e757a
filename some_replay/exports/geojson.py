"""Posts with a place, as GeoJSON."""

from collections.abc import Iterator

from some_replay.exports.export import Export


def as_geojson(export: Export) -> Iterator[bytes]:
    raise NotImplementedError
