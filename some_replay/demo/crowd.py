"""The demo's onlookers: three circles that talk among themselves, and a copy-paste campaign."""

import random
from collections.abc import Callable
from typing import NamedTuple

from some_replay.demo import cast
from some_replay.demo.tweets import Json, photo, twitter_date, user
from some_replay.times import DAY

Poster = Callable[..., Json]  # takes a time, an author, a text and further fields

PETITION = "https://tolls.skarholm.example/sign"
BORROWED = "DemoBorrowed"  # the photographer's picture of the dusk, which the campaign uses
CAMPAIGN_SIZE = 8
CAMPAIGN_IDS = range(cast.FIRST_ID + 400, cast.FIRST_ID + 400 + CAMPAIGN_SIZE)

_HOUR = 3600
_CORNERS = ((-0.05, -0.03), (0.05, -0.03), (0.05, 0.03), (-0.05, 0.03))  # of a town, in degrees
_CLIENTS = ("Pocket Perch", "Pocket Perch", "Perch for Web", "Gull Deck")
_SLOGAN = "Real islanders WANT the bridge toll. It is a small price for progress, so sign today"
_SIGN_OFFS = ("! #TollYes", "!! #TollYes", " 👍 #TollYes", ", friends. #TollYes")

# Each town's name, country code, longitude and latitude. Only Skarholm is invented.
_HOME = ("Skarholm", "DK", 11.35, 56.35)
_NEAR = (
    *(("Aarhus", "DK", 10.2, 56.16), ("Copenhagen", "DK", 12.57, 55.68)),
    *(("Aalborg", "DK", 9.92, 57.05), ("Gothenburg", "SE", 11.97, 57.71)),
)
_FAR = (
    *(("Oslo", "NO", 10.75, 59.91), ("Hamburg", "DE", 9.99, 53.55)),
    *(("Aberdeen", "GB", -2.1, 57.15), ("Helsinki", "FI", 24.94, 60.17)),
    *(("Rotterdam", "NL", 4.48, 51.92), ("Reykjavík", "IS", -21.9, 64.15)),
)


class Circle(NamedTuple):
    leaders: tuple[Json, ...]
    members: tuple[Json, ...]
    towns: tuple[tuple[str, str, float, float], ...]
    openings: tuple[str, ...]
    endings: tuple[str, ...]


def _accounts(first: int, bio: str, handles: str) -> tuple[Json, ...]:
    return tuple(
        user(
            cast.FIRST_ID + number,
            handle,
            name=handle.replace("_", " ").title(),
            description=bio,
            followers_count=40 + number * 53 % 700,
        )
        for number, handle in enumerate(handles.split(), first)
    )


CIRCLES = (
    Circle(
        (cast.INGRID, cast.FERRY, cast.MADS),
        _accounts(100, "Friend of the Terne.", "edith_quay bo_deckhand sunniva_ro old_pilot "
                  "tove_knits harbour_jens liv_on_board"),
        (_HOME,),
        (
            *("I learned to walk on the car deck.", "We met in the queue for coffee."),
            *("Who will wave from the quay now?", "My father painted that funnel."),
            *("Twenty minutes of peace, twice a day.", "The school run by sea 💙"),
            *("Her horn is my alarm clock.", "Sixty years without a lost passenger ⛴"),
        ),
        (
            *("#SaveTheTerne #heritage #OldShips", "#SaveTheTerne #LastFerry #heritage"),
            *("#LastFerry #Skarholm #IslandLife", "😢 #LastFerry #IslandLife #farewell"),
        ),
    ),
    Circle(
        (cast.LAYLA, cast.GAZETTE),
        _accounts(200, "Commuter.", "karim_drives nurse_on_call pia_logistics anders_builds "
                  "mainland_maja cycle_sven"),
        _NEAR,
        (
            *("No more night shifts stuck on the mainland.", "An ambulance in ten minutes."),
            *("The cycle lane is wider than my street 🚲", "Fresh fish in town before seven."),
            *("House prices are up already.", "Those cables at sunset 🌉"),
            *("My commute shrinks by an hour.", "Lorries at any hour, at last."),
        ),
        (
            *("#SkarholmBridge #engineering #jobs", "#SkarholmBridge #commute #jobs"),
            "🎉 #SkarholmBridge #OpenTheBridge #commute",
        ),
    ),
    Circle(
        (cast.BIRDS, cast.OTTO),
        _accounts(300, "Binoculars first.", "wader_watch skua_sam eider_elin ringing_rob "
                  "seawatch_nora"),
        _FAR,
        (
            *("Will the terns still nest below the traffic?", "A ringed eider from the island!"),
            *("Bridge lights can confuse night migrants.", "Geese heading north all morning 🐦"),
            *("Best seawatching was from the stern.", "The colony needs a quiet June."),
        ),
        (
            *("#birding #terns #seabirds", "#birding #migration #seawatch"),
            *("#birding #Skarholm #terns", "#seabirds #migration #seawatch"),
        ),
    ),
)  # fmt: skip

ONLOOKERS = tuple(member for circle in CIRCLES for member in circle.members)


def talk(post: Poster, start: int, last_crossing: int) -> None:
    """Adds each circle's posts, replies and retweets: a few a week, many on the last night."""
    chance = random.Random(14)
    for circle in CIRCLES:
        days = (start + chance.randrange(30, 74) * DAY for _ in range(14))
        moments = [day + chance.randrange(7 * _HOUR, 21 * _HOUR) for day in days]
        moments += [last_crossing + int(chance.gauss(1500, 1300)) for _ in circle.members * 2]
        for moment in moments:
            _converse(post, chance, circle, moment)


def _converse(post: Poster, chance: random.Random, circle: Circle, moment: int) -> None:
    author, *others = chance.sample(circle.members, 4)
    text = f"{chance.choice(circle.openings)} {chance.choice(circle.endings)}"
    if chance.random() < 0.5:
        leaders = chance.choice(CIRCLES).leaders if chance.random() < 0.2 else circle.leaders
        text += f" @{chance.choice(leaders)['screen_name']}"
    fields = _location(chance, circle) if chance.random() < 0.7 else {}
    said = post(moment, author, text, likes=chance.randrange(20), **_client(author), **fields)
    for other in others[: chance.randrange(3)]:
        post(moment + chance.randrange(60, 2400), other, retweet_of=said, **_client(other))
    if chance.random() < 0.3:
        answer = f"@{author['screen_name']} {chance.choice(('So true.', 'Well said!', 'Same.'))}"
        post(moment + 600, others[-1], answer, reply_to=said, likes=1, **_client(others[-1]))


def _client(author: Json, name: str | None = None) -> Json:
    name = name or _CLIENTS[author["id"] % len(_CLIENTS)]
    return {"source": f'<a href="https://app.example/" rel="nofollow">{name}</a>'}


def _location(chance: random.Random, circle: Circle) -> Json:
    name, country, longitude, latitude = chance.choice(circle.towns)
    point = [round(degrees + chance.gauss(0, 0.015), 5) for degrees in (longitude, latitude)]
    place: Json = {"full_name": name, "country_code": country}
    if chance.random() < 0.3:  # only the town is given
        corners = [[longitude + east, latitude + north] for east, north in _CORNERS]
        return {"place": place | {"bounding_box": {"type": "Polygon", "coordinates": [corners]}}}
    return {"place": place, "coordinates": {"type": "Point", "coordinates": point}}


def campaign(post: Poster, moment: int) -> None:
    """Adds days-old accounts that post one slogan, link and picture within a quarter of an hour."""
    for number, id_ in enumerate(CAMPAIGN_IDS):
        author = user(
            id_,
            f"islander{40_417 + 313 * number}",
            name="A Real Islander",
            created_at=twitter_date(moment - (3 + number % 2) * DAY),
            followers_count=number % 3,
            statuses_count=1,
        )
        text = f"{_SLOGAN}{_SIGN_OFFS[number % len(_SIGN_OFFS)]} {PETITION}"
        media = [photo(f"{BORROWED}{number}")] if number % 2 else []
        post(
            moment + 110 * number, author, text, media=media, likes=0, **_client(author, "BulkPost")
        )
