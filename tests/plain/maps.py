"""Where posts were made, worked out from each post's own place."""

from collections import Counter


def _spot(place):
    """A place's longitude and latitude in millionths of a degree, or None."""
    if place and place.point:
        return tuple(round(each * 1e6) for each in place.point)
    if place and place.box and place.box[2] - place.box[0] <= 180:
        return tuple(round((place.box[axis] + place.box[axis + 2]) / 2 * 1e6) for axis in (0, 1))
    return None


def check(collection, posts):
    views = collection.reader().posts
    placed = (post for post in posts if post.place or post.longitude is not None)
    places = [views.at_url(post.url).post.place for post in placed]
    located = [(spot, place) for place in places if (spot := _spot(place))]
    exact = sum(post.longitude is not None for post in posts)
    assert located
    for zoom in (None, 9):
        found = collection.map(zoom=zoom, top=len(located))
        assert (found.posts, found.exact, found.approximate, found.unlocated) == (
            len(posts),
            exact,
            len(located) - exact,
            len(posts) - len(located),
        )
        assert sum(cluster.count for cluster in found.clusters) == len(located)
        for cluster in found.clusters:
            west, south, east, north = (round(each * 1e6) for each in cluster.box)
            inside = [(s, p) for s, p in located if west <= s[0] <= east and south <= s[1] <= north]
            assert cluster.count == len(inside)
            assert cluster.exact == sum(place.point is not None for _, place in inside)
            means = [round(sum(s[axis] for s, _ in inside) / len(inside)) / 1e6 for axis in (0, 1)]
            assert [cluster.longitude, cluster.latitude] == means
            names = Counter(place.name for _, place in inside if place.name)
            commonest = sorted(names.items(), key=lambda pair: (-pair[1], pair[0]))[:3]
            assert [(each.name, each.count) for each in cluster.places] == commonest
        for cluster in found.clusters[:20]:
            assert collection.count(cluster.query) == cluster.count
