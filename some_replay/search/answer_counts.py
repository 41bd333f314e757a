"""How many replies and quotes the queued posts had when they were last seen."""

import sqlite3

from some_replay.catalog.outbox import KeyRange

# In the order of `PostSeen.recency`, so that they are the counts on the card.
_ANSWERED = """
SELECT post, replies, quotes FROM outbox_posts AS queued CROSS JOIN sightings ON post = queued.key
WHERE queued.key BETWEEN ? AND ?
    AND EXISTS (SELECT 1 FROM sightings WHERE post = queued.key AND max(replies, quotes) > 0)
ORDER BY queued.key, counted, seen_at, max(likes, 0), max(reposts, 0), direct, replies, quotes"""


def replies_and_quotes(db: sqlite3.Connection, batch: KeyRange) -> dict[int, tuple[int, int]]:
    """Returns the latest of these counts, for each queued post that has ever had any."""
    return {row[0]: row[1:] for row in db.execute(_ANSWERED, (batch.first, batch.last))}
