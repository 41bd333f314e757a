"""Transcripts: tweets and users from pages, tables and scrapers, written in API v1.1's shape.

So one parser reads them all, and a takedown cuts them as it cuts the API's own. A transcript
differs from the API's JSON in three ways:

- It has the key `__transcript`, which also counts for the tweets inside it.
- It has only the fields that its source gives. A count that is unknown or rounded is left out,
  and so is `created_at` where the source's time is inexact and the id tells it.
  A rough `created_at`, which is better than none, goes with the lack `time`.
- Its user may have a `screen_name` and no id.

As in the API, texts have `&`, `<` and `>` escaped. Absent `entities` are found in the text.
"""

from collections.abc import Iterable

from some_replay.model import Lack, Medium
from some_replay.networks.decoding import Json

KEY = "__transcript"
TWEET = "twitter_transcript_tweet"
USER = "twitter_transcript_user"


def marked(document: Json, medium: Medium, kind: str, lacks: Iterable[Lack] = ()) -> Json:
    """Returns a tweet or user as a transcript.

    `kind` names the source for readers, as "rtweet" does. `lacks` is what it cannot tell.
    """
    return {**document, KEY: {"from": medium, "kind": kind, "lacks": sorted(lacks)}}
