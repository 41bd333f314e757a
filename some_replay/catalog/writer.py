"""The catalog's one writer."""

import sqlite3
from collections.abc import Collection, Iterable, Set
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from some_replay.catalog.aliases import AliasWriter
from some_replay.catalog.attribution import Attribution
from some_replay.catalog.database import connect, json_list, revise
from some_replay.catalog.keys import file_id
from some_replay.catalog.outbox import Outbox
from some_replay.catalog.rows import Row, Rows, merged_row, profile_url_row
from some_replay.catalog.streams import StreamQueries
from some_replay.model import Location
from some_replay.times import END_OF_TIME
from some_replay.util.report import Tally
from some_replay.util.urlkeys import url_key

TABLES_BY_FILE = (
    *("sightings", "account_sightings", "versions", "relations", "captures", "pages"),
    *("segments", "messages", "problems", "errors", "unusual_urls", "aliases", "by_handle"),
    *("crawls", "crawled_posts"),
)
_PICTURE_TABLES = ("images", "files_with_images_listed")  # by file too, but filled after scanning

# In a file without posts, the newest of so many accounts is near the time of collection. Of a few,
# it may be a decade off.
PROFILES_FOR_ESTIMATE = 100

# Undated sightings wait until their file is read to its end: only then is its newest post known.
_SCRATCH = """
CREATE TEMP TABLE undated_sightings AS SELECT * FROM sightings WHERE false;
CREATE TEMP TABLE undated_account_sightings AS SELECT * FROM account_sightings WHERE false;
CREATE TEMP TABLE seen (key INTEGER PRIMARY KEY);
CREATE TEMP TABLE seen_directly (key INTEGER PRIMARY KEY);
CREATE TEMP TABLE orphaned (key INTEGER PRIMARY KEY);
"""

# The columns in which Rows has 0 or "" for NULL.
_BLANK_IS_NULL = {
    "posts": "author reply_to repost_of quote_of conversation first_version repeats "
    "repeats_account",
    "sightings": "profile others digest url line",
    "account_sightings": "line",
}
_ROWS_AT_ONCE = 20
_CACHE_KIB, _SMALL_CACHE_KIB = 160_000, 24_000
_REMEMBERED_PROFILES = 300_000

# A repost's search document holds its original's text.
_QUEUE_REPOSTS = """INSERT OR IGNORE INTO outbox_posts
SELECT posts.key FROM json_each(?) CROSS JOIN posts ON repost_of = value"""

# An account's marks cover its posts, and whether one applies can depend on a profile.
_QUEUE_MARKED = """INSERT OR IGNORE INTO outbox_posts SELECT posts.key
FROM outbox_accounts AS queued CROSS JOIN posts ON author = queued.key
WHERE queued.key IN (SELECT key FROM marks WHERE is_post = 0)"""

_DATE_SIGHTINGS = (
    """INSERT OR IGNORE INTO sightings SELECT post, direct, counted, :newest, likes, reposts,
        replies, quotes, file, offset, length, estimated, checksum, profile, others, digest, url,
        line, followers FROM undated_sightings""",
    """INSERT OR IGNORE INTO account_sightings SELECT profile, :newest - :undated, posts, likes,
        followers, following, file, offset, length, estimated, line
        FROM undated_account_sightings ORDER BY profile, rowid""",
    "DELETE FROM undated_sightings",
    "DELETE FROM undated_account_sightings",
)

_COUNT_UNDATED = f"""SELECT count(*)
FROM (SELECT DISTINCT profile FROM undated_account_sightings LIMIT {PROFILES_FOR_ESTIMATE})"""
_COUNT_SEEN = "SELECT (SELECT count(*) FROM seen), (SELECT count(*) FROM seen_directly)"
_COUNT_ALL = """SELECT (SELECT count(*) FROM posts),
    (SELECT count(DISTINCT post) FROM sightings WHERE direct)"""

_RETIRED = "(SELECT value FROM json_each(:files))"
_RETIRE = (
    f"INSERT OR IGNORE INTO orphaned SELECT post FROM sightings WHERE file IN {_RETIRED}",
    """INSERT OR IGNORE INTO outbox_posts SELECT key FROM orphaned
        UNION ALL SELECT key FROM posts WHERE repost_of IN (SELECT key FROM orphaned)""",
    f"""INSERT OR IGNORE INTO outbox_accounts
        SELECT account FROM profiles
        WHERE key IN (SELECT profile FROM account_sightings WHERE file IN {_RETIRED})""",
    _QUEUE_MARKED,
    f"INSERT OR IGNORE INTO outbox_pages SELECT key FROM pages WHERE file IN {_RETIRED}",
    *(f"DELETE FROM {table} WHERE file IN {_RETIRED}" for table in TABLES_BY_FILE),
    *(f"DELETE FROM {table} WHERE file IN {_RETIRED}" for table in _PICTURE_TABLES),
    "UPDATE images SET hash = NULL WHERE refers",  # what they refer to may be gone
    "DELETE FROM profiles WHERE key NOT IN (SELECT profile FROM account_sightings)",
    """DELETE FROM posts WHERE key IN (SELECT key FROM orphaned) AND NOT EXISTS
        (SELECT 1 FROM sightings WHERE post = key AND sightings.checksum = posts.checksum)""",
    f"INSERT OR REPLACE INTO stale_files SELECT name, 1 FROM files WHERE id IN {_RETIRED}",
    f"DELETE FROM files WHERE id IN {_RETIRED}",
)


def _shape(db: sqlite3.Connection, table: str) -> tuple[int, str]:
    """Returns how many values a table's row has, and their placeholders for an INSERT."""
    columns = db.execute("SELECT name, type FROM pragma_table_info(?)", (table,)).fetchall()
    blanks = _BLANK_IS_NULL.get(table.removeprefix("undated_"), "").split()
    places = (
        "?" if name not in blanks else "nullif(?, '')" if kind == "TEXT" else "nullif(?, 0)"
        for name, kind in columns
    )
    return len(columns), f"({', '.join(places)})"


class CatalogWriter:
    """Changes become visible, and survive a crash, at `commit`. Commit only between files.

    A new catalog is filled without a journal or its large indexes. It can be read only after
    `finish`, and must be flushed before it replaces another.
    """

    def __init__(self, path: Path) -> None:
        self._is_new = not path.exists()
        self.db = sqlite3.connect(path, timeout=60)
        self.db.executescript(f"PRAGMA page_size = 8192; PRAGMA cache_size = -{_CACHE_KIB};")
        if self._is_new:
            self.db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
            self._run("schema.sql")
        self.db.executescript(_SCRATCH)
        self._path = path
        self._aliases, self._attribution = AliasWriter(self.db), Attribution(self.db)
        self.outbox, self.streams = Outbox(self.db), StreamQueries(self.db)
        self.tally = Tally()
        self._newest = self._written_at = self._changes = 0
        self._has_posts = False
        self._lead_of_pages = 0  # how many more posts have come from them than from elsewhere
        self._stored_profiles: set[int] = set()

    def _run(self, script: str) -> None:
        self.db.executescript(Path(__file__).with_name(script).read_text())

    def commit(self) -> None:
        self._aliases.apply()
        if not self._is_new:  # for a new catalog, `finish` does both at once
            self._attribution.apply()
            self.db.execute(_QUEUE_MARKED)
        if self.db.total_changes != self._changes:
            revise(self.db)
        self.db.commit()
        self._changes = self.db.total_changes

    def close(self) -> None:
        """Leaves the -wal and -shm files in place: without them a read-only disk cannot be served.

        SQLite removes them with the last connection, unless that one is read-only.
        """
        with suppress(sqlite3.Error), closing(connect(self._path)) as last:
            last.execute("PRAGMA schema_version")
            self.db.rollback()
            self.db.executescript("PRAGMA busy_timeout = 100; PRAGMA main.wal_checkpoint(TRUNCATE)")
            self.db.close()
        self.db.close()

    def signatures(self) -> dict[str, str]:
        return dict(self.db.execute("SELECT name, signature FROM files"))

    def trust(self, hosts: Set[str]) -> set[str]:
        """Notes the trusted hosts. Returns the files that must be read again if they are others."""
        before = {host for (host,) in self.db.execute("SELECT host FROM trusted_hosts")}
        if before == hosts:
            return set()
        self.db.execute("DELETE FROM trusted_hosts")
        self._insert("trusted_hosts", [(host,) for host in hosts])
        # An archive that stays trusted may hold captures of a mirror that is new, so all count.
        sql = """SELECT name FROM files WHERE id IN
            (SELECT file FROM captures WHERE urlkey >= ?1 || ')' AND urlkey < ?1 || '*')"""
        keys = [url_key(f"http://{host}/").partition(")")[0] for host in before.union(hosts)]
        return {name for key in keys for (name,) in self.db.execute(sql, (key,))}

    @property
    def waits_for_parsers(self) -> bool:
        """Whether most posts come from pages, and so too slowly for large buffers to save time."""
        return self._lead_of_pages > 0

    def add(self, rows: Rows) -> None:
        """Stores the rows from one part of the file that is being read."""
        waited = self.waits_for_parsers
        self._lead_of_pages += 2 * len(rows.crawled_posts) - len(rows.posts)
        if waited != self.waits_for_parsers:
            self.db.execute(f"PRAGMA cache_size = -{_CACHE_KIB if waited else _SMALL_CACHE_KIB}")
        self.add_bodies(rows)
        self._insert_values("sightings", rows.sightings)
        self._insert_values("undated_sightings", rows.undated_sightings)
        self._insert_values("account_sightings", rows.account_sightings)
        self._insert_values("undated_account_sightings", rows.undated_account_sightings)
        self._add_profiles(rows)
        self._note(rows.posts, "seen", "outbox_posts")
        self._note(rows.direct, "seen_directly")
        self._insert("derived_keys", rows.derived_keys)
        self._insert("unusual_urls", rows.unusual_urls)
        self._insert("short_links", rows.short_links)
        self._insert("aliases", rows.aliases)
        self._aliases.have_changed |= bool(rows.aliases)
        self._insert("by_handle", rows.by_handle)
        self._attribution.note(row[0] for row in rows.by_handle)
        self._insert("captures", rows.captures)
        self._insert("crawls", rows.crawls)
        self._insert("crawled_posts", rows.crawled_posts)
        self._insert("pages", rows.pages)
        self._note([row[0] for row in rows.pages], "outbox_pages")
        self.add_restrictions(rows.marks, rows.seen_protected)
        self._insert("versions", rows.versions)
        self._insert("ids", rows.ids)
        self._insert("relations", rows.relations)
        self._insert("errors", rows.errors)
        self._insert("segments", rows.segments)
        self._insert("messages", rows.messages)
        self._has_posts |= bool(rows.posts)
        self._newest = max(self._newest, rows.newest)
        self._written_at = max(self._written_at, rows.written_at)
        self.tally.profiles += rows.direct_profiles
        self.tally.web_captures += len(rows.captures)
        self.tally.notices += rows.notices
        self.tally.relations += len(rows.relations)

    def add_restrictions(self, marks: Collection[Row], seen_protected: Iterable[Row]) -> None:
        self._insert("marks", marks)
        self._note([row[1] for row in marks if row[0]], "outbox_posts")
        self._note([row[1] for row in marks if not row[0]], "outbox_accounts")
        self._insert("seen_protected", seen_protected)

    def _add_profiles(self, rows: Rows) -> None:
        self._note([row[1] for row in rows.profiles.values()], "outbox_accounts")
        if len(self._stored_profiles) > _REMEMBERED_PROFILES:
            self._stored_profiles.clear()
        new = [rows.profiles[key] for key in rows.profiles.keys() - self._stored_profiles]
        self._stored_profiles.update(rows.profiles)
        self._insert("profiles", new)
        self._insert("derived_keys", map(profile_url_row, new))

    def add_bodies(self, rows: Rows) -> None:
        """Stores the posts that are new, and merges the others with what we had of them."""
        sql = "SELECT value, body FROM json_each(?) CROSS JOIN posts ON posts.key = value"
        better = dict(rows.posts)
        self.tally.new += len(better)
        for key, known in self.db.execute(sql, (json_list(better),)).fetchall():
            self.tally.new -= 1
            body = better.pop(key)[-1]
            if body != known and (merged := merged_row(known, body))[-1] != known:
                # INSERT OR REPLACE would keep an undo journal for every row.
                self.db.execute("DELETE FROM posts WHERE key = ?", (key,))
                better[key] = merged
        if not self._is_new:
            self.db.execute(_QUEUE_REPOSTS, (json_list(better),))
        self._insert("posts", better.values())

    def _insert(self, table: str, rows: Iterable[Row]) -> None:
        self._insert_values(table, list(chain.from_iterable(rows)))

    def _insert_values(self, table: str, values: list[Any]) -> None:
        if not values:
            return
        width, one = _shape(self.db, table)
        step = width * _ROWS_AT_ONCE
        for start in range(0, len(values), step):
            some = values[start : start + step]
            places = ", ".join([one] * (len(some) // width))
            self.db.execute(f"INSERT OR IGNORE INTO {table} VALUES {places}", some)

    def _note(self, keys: Collection[int], *tables: str) -> None:
        if self._is_new or not keys:  # for a new catalog, `finish` notes all at once
            return
        listed = json_list(keys)
        for table in tables:
            sql = f"INSERT OR IGNORE INTO {table} SELECT value FROM json_each(?)"
            self.db.execute(sql, (listed,))

    def add_problems(self, name: str, messages: list[str]) -> None:
        self._insert("problems", [(file_id(name), message) for message in messages])

    def problems(self, name: str) -> list[str]:
        sql = "SELECT message FROM problems WHERE file = ? ORDER BY rowid"
        return [message for (message,) in self.db.execute(sql, (file_id(name),))]

    def _date_sightings(self) -> None:
        """Dates the file's sightings that state no time by the newest thing in it."""
        (profiles,) = self.db.execute(_COUNT_UNDATED).fetchone()
        is_undated = not self._has_posts and profiles < PROFILES_FOR_ESTIMATE
        newest = self._newest or self._written_at or 1
        for statement in _DATE_SIGHTINGS:
            self.db.execute(statement, {"newest": newest, "undated": is_undated * END_OF_TIME})
        self._newest = self._written_at = 0
        self._has_posts = False

    def finish_segments(self, locations: list[Location]) -> None:
        self._date_sightings()
        sql = "UPDATE segments SET is_read = 1 WHERE NOT is_read AND file = ? AND offset = ?"
        self.db.executemany(sql, [(file_id(at.filename), at.offset) for at in locations])

    def finish_file(self, name: str, signature: str) -> None:
        self._date_sightings()
        self.db.execute("INSERT INTO files VALUES (?, ?, ?)", (file_id(name), name, signature))
        self.db.execute("INSERT OR IGNORE INTO stale_files VALUES (?, 0)", (name,))

    def retire(self, names: Iterable[str]) -> list[tuple[int, Location]]:
        """Forgets these files. Returns the posts to put together again, and from which records."""
        files = json_list(map(file_id, names))
        self._aliases.forget(files)
        self._attribution.doubt_all()
        for statement in _RETIRE:
            self.db.execute(statement, {"files": files})
        rows = self.db.execute(
            """SELECT post, name, offset, length, line, min(offset) FROM sightings
            JOIN files ON files.id = file
            WHERE post IN (SELECT key FROM orphaned) AND post NOT IN (SELECT key FROM posts)
            GROUP BY post, checksum ORDER BY name, offset, line"""
        )
        return [(post, Location(*location)) for post, *location, _ in rows]

    def finish(self) -> Tally:
        """Completes the catalog and returns the tally. Call it after the last file's commit."""
        counting = _COUNT_ALL if self._is_new else _COUNT_SEEN
        if self._is_new:
            self._run("indexes.sql")
            self._attribution.apply()
            self.outbox.queue_everything()
            self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
            self._is_new = False
        self.tally.posts, direct = self.db.execute(counting).fetchone()
        self.db.execute("PRAGMA shrink_memory")  # the search engine needs it next
        self.tally.embedded = self.tally.posts - direct
        return self.tally

    def queue_run(self, name: str) -> None:
        self.db.execute("INSERT INTO outbox_runs VALUES (?)", (name,))

    def outbox_runs(self) -> list[str]:
        return [name for (name,) in self.db.execute("SELECT name FROM outbox_runs")]

    def stale_files(self) -> dict[str, bool]:
        """Returns the files whose old CDXJ lines must go, and whether each is known to have any."""
        return dict(self.db.execute("SELECT name, was_indexed FROM stale_files"))

    def cdxj_is_current(self) -> None:
        self.db.execute("DELETE FROM outbox_runs")
        self.db.execute("DELETE FROM stale_files")
        self.commit()
