"""The fields of API v1.1 (and v1) that we read."""

from msgspec import field

from some_replay.model import Lack, Medium
from some_replay.networks.twitter.entities import Entities, Shape, UserEntities
from some_replay.networks.twitter.media import Point, Variant
from some_replay.networks.twitter.values import RawId


class Size(Shape):
    w: int | None = None
    h: int | None = None


class Sizes(Shape):
    large: Size | None = None


class VideoInfo(Shape):
    variants: tuple[Variant, ...] = ()


class Media(Shape):
    type: str | None = None
    url: str | None = None
    expanded_url: str | None = None
    media_url: str | None = None
    media_url_https: str | None = None
    ext_alt_text: str | None = None
    description: str | None = None
    sizes: Sizes | None = None
    video_info: VideoInfo | None = None


class PollOption(Shape):
    text: str = ""
    votes: int | None = None


class Poll(Shape):
    options: tuple[PollOption, ...] = ()
    end_datetime: str | None = None


class TweetEntities(Entities):
    media: tuple[Media, ...] = ()
    polls: tuple[Poll, ...] = ()


class Polygon(Shape):
    coordinates: tuple[tuple[tuple[float, ...], ...], ...] = ()


class Place(Shape):
    full_name: str | None = None
    country: str | None = None
    country_code: str | None = None
    bounding_box: Polygon | None = None


class Transcript(Shape):
    """Our own mark: see transcripts.py."""

    medium: Medium = field(name="from")
    kind: str = ""
    lacks: tuple[Lack, ...] = ()


class User(Shape):
    id_str: RawId = None
    id: RawId = None
    screen_name: str | None = None
    name: str | None = None
    description: str | None = None
    location: str | None = None
    url: str | None = None
    entities: UserEntities | None = None
    created_at: str | None = None
    profile_image_url: str | None = None
    profile_image_url_https: str | None = None
    profile_banner_url: str | None = None
    lang: str | None = None
    verified: bool | None = None
    protected: bool | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    favourites_count: int | None = None


class Text(Shape):
    """What a tweet and its `extended_tweet` have in common."""

    text: str | None = None
    full_text: str | None = None
    entities: TweetEntities | None = None
    extended_entities: TweetEntities | None = None
    media: tuple[Media, ...] = ()  # where python-twitter saves them


class EditHistory(Shape):
    edit_tweet_ids: tuple[RawId, ...] = ()


class Tweet(Text):
    id_str: RawId = None
    id: RawId = None
    created_at: str | None = None
    timestamp_ms: RawId = None
    user: User | None = None
    lang: str | None = None
    source: str | None = None
    truncated: bool | None = None
    possibly_sensitive: bool | None = None
    extended_tweet: Text | None = None
    retweeted_status: "Tweet | None" = None
    quoted_status: "Tweet | None" = None
    replied_status: "Tweet | None" = None  # only in a transcript
    for_few: bool = False  # likewise: it is for a Circle or for subscribers
    retweeted_status_id_str: RawId = None  # from the website, which may not give the original
    quoted_status_id_str: RawId = None
    quoted_status_id: RawId = None
    conversation_id_str: RawId = None
    in_reply_to_status_id_str: RawId = None
    in_reply_to_status_id: RawId = None
    in_reply_to_user_id_str: RawId = None
    in_reply_to_user_id: RawId = None
    in_reply_to_screen_name: str | None = None
    coordinates: Point | None = None
    geo: Point | None = None  # latitude first
    place: Place | None = None
    edit_history: EditHistory | None = None
    favorite_count: int | None = None
    retweet_count: int | None = None
    reply_count: int | None = None
    quote_count: int | None = None
    impression_count: int | None = None  # these two come from GraphQL
    reply_settings: str | None = None
    transcript: Transcript | None = field(default=None, name="__transcript")


class UserWithStatus(User):
    status: Tweet | None = None
    transcript: Transcript | None = field(default=None, name="__transcript")
