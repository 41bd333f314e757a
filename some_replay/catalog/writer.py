"""The catalog's one writer."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from some_replay.catalog.database import connect
from some_replay.catalog.debts import Debts
from some_replay.catalog.hiding import HidingQueries
from some_replay.catalog.keys import file_id
from some_replay.catalog.rows import Row, Rows, merged_row
from some_replay.catalog.streams import StreamQueries
from some_replay.model import Location
from some_replay.report import Tally

TABLES_BY_FILE = (
    *("sightings", "account_sightings", "marks", "ties", "captures", "pages"),
    *("segments", "messages", "problems", "errors"),
)

# Sightings wait here until their file is read to its end: only then is its newest post known.
_SCRATCH = """
CREATE TEMP TABLE new_sightings (post, direct, counted, seen_at, likes, reposts, replies, quotes,
    file, offset, length, checksum, profile, others, digest, url, line);
CREATE TEMP TABLE new_account_sightings (account, seen_at, posts, likes, followers, following,
    profile, file, offset, length, line);
CREATE TEMP TABLE seen (key INTEGER PRIMARY KEY, direct INTEGER);
CREATE TEMP TABLE orphaned (key INTEGER PRIMARY KEY);
"""

_STORE_POST = """INSERT OR IGNORE INTO posts
VALUES (?, nullif(?, 0), ?, nullif(?, 0), nullif(?, 0), nullif(?, 0), nullif(?, 0),
    nullif(?, 0), ?, ?, nullif(?, ''), ?, ?)"""

# A repost's search document holds its original's text.
_OWE_REPOSTS = """INSERT OR IGNORE INTO owed_posts
SELECT posts.key FROM json_each(?) CROSS JOIN posts ON repost_of = value"""

# An account's marks cover its posts, and whether one applies can depend on a profile.
_OWE_MARKED = """INSERT OR IGNORE INTO owed_posts SELECT posts.key
FROM owed_accounts AS owed CROSS JOIN posts ON author = owed.key
WHERE owed.key IN (SELECT key FROM marks WHERE is_post = 0)"""

_SETTLE_SIGHTINGS = (
    """INSERT OR IGNORE INTO sightings SELECT post, direct, counted,
        iif(seen_at, abs(seen_at), :newest),
        likes, reposts, replies, quotes, file, offset, length, seen_at <= 0, checksum,
        nullif(profile, 0), nullif(others, ''), nullif(digest, ''), nullif(url, ''),
        nullif(line, 0) FROM new_sightings""",
    """INSERT OR IGNORE INTO account_sightings SELECT account, iif(seen_at, abs(seen_at), :newest),
        posts, likes, followers, following, profile, file, offset, length, seen_at <= 0,
        nullif(line, 0) FROM new_account_sightings ORDER BY account, rowid""",
    """INSERT INTO seen SELECT post, direct FROM new_sightings WHERE true
        ON CONFLICT DO UPDATE SET direct = 1 WHERE excluded.direct > direct""",
    "INSERT OR IGNORE INTO owed_posts SELECT post FROM new_sightings",
    "INSERT OR IGNORE INTO owed_accounts SELECT account FROM new_account_sightings",
    "DELETE FROM new_sightings",
    "DELETE FROM new_account_sightings",
)

_RETIRED = "(SELECT value FROM json_each(:files))"
_RETIRE = (
    f"INSERT OR IGNORE INTO orphaned SELECT post FROM sightings WHERE file IN {_RETIRED}",
    f"""INSERT OR IGNORE INTO owed_posts SELECT key FROM orphaned
        UNION ALL SELECT key FROM posts WHERE repost_of IN (SELECT key FROM orphaned)
        UNION ALL SELECT key FROM marks WHERE file IN {_RETIRED} AND is_post""",
    f"""INSERT OR IGNORE INTO owed_accounts
        SELECT account FROM account_sightings WHERE file IN {_RETIRED}
        UNION ALL SELECT key FROM marks WHERE file IN {_RETIRED} AND NOT is_post""",
    _OWE_MARKED,
    f"INSERT OR IGNORE INTO owed_pages SELECT key FROM pages WHERE file IN {_RETIRED}",
    *(f"DELETE FROM {table} WHERE file IN {_RETIRED}" for table in TABLES_BY_FILE),
    "DELETE FROM profiles WHERE key NOT IN (SELECT profile FROM account_sightings)",
    """DELETE FROM posts WHERE key IN (SELECT key FROM orphaned) AND NOT EXISTS
        (SELECT 1 FROM sightings WHERE post = key AND sightings.checksum = posts.checksum)""",
    f"INSERT OR REPLACE INTO stale_files SELECT name, 1 FROM files WHERE id IN {_RETIRED}",
    f"DELETE FROM files WHERE id IN {_RETIRED}",
)


class CatalogWriter:
    """Changes become visible, and survive a crash, at `commit`. Commit only between files."""

    def __init__(self, path: Path) -> None:
        fresh = not path.exists()
        self.db = sqlite3.connect(path, timeout=60)
        self.db.executescript(
            "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA cache_size = -160000;"
        )
        if fresh:
            self.db.executescript(Path(__file__).with_name("schema.sql").read_text())
        self.db.executescript(_SCRATCH)
        self._path = path
        self.debts, self.streams = Debts(self.db), StreamQueries(self.db)
        self.tally = Tally()
        self._newest = self._written_at = 0

    def commit(self) -> None:
        self.db.execute(_OWE_MARKED)
        self.db.commit()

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

    def add(self, rows: Rows) -> None:
        """Part of the file being read."""
        self.add_bodies(rows)
        self._insert("new_sightings", rows.sightings)
        self._insert("new_account_sightings", rows.account_sightings)
        self._insert("profiles", rows.profiles.values())
        self._insert("derived_keys", rows.derived_keys)
        self._insert("short_links", rows.short_links)
        self._insert("captures", rows.captures)
        self._insert("pages", rows.pages)
        self._insert("owed_pages", [row[:1] for row in rows.pages])
        self._insert("marks", rows.marks)
        self._insert("owed_posts", [row[1:2] for row in rows.marks if row[0]])
        self._insert("owed_accounts", [row[1:2] for row in rows.marks if not row[0]])
        self._insert("ties", rows.ties)
        self._insert("errors", rows.errors)
        self._insert("segments", rows.segments)
        self._insert("messages", rows.messages)
        self._newest = max(self._newest, rows.newest)
        self._written_at = max(self._written_at, rows.written_at)
        self.tally.profiles += rows.direct_profiles
        self.tally.web_captures += len(rows.captures)
        self.tally.notices += rows.notices
        self.tally.ties += len(rows.ties)

    def add_bodies(self, rows: Rows) -> None:
        """Stores the posts that are new, and merges the others with what we had of them."""
        sql = "SELECT value, body FROM json_each(?) CROSS JOIN posts ON posts.key = value"
        known = dict(self.db.execute(sql, (str(list(rows.posts)),)))
        merged = (
            merged_row(known[key], row[-1]) if known.get(key, row[-1]) != row[-1] else row
            for key, row in sorted(rows.posts.items())
        )
        better = [row for row in merged if row[-1] != known.get(row[0])]
        self.db.execute(_OWE_REPOSTS, (str([row[0] for row in better]),))
        # INSERT OR REPLACE would keep an undo journal for every row.
        outdone = [row[:1] for row in better if row[0] in known]
        self.db.executemany("DELETE FROM posts WHERE key = ?", outdone)
        self.db.executemany(_STORE_POST, better)
        self.tally.new += len(rows.posts) - len(known)

    def _insert(self, table: str, rows: Iterable[Row]) -> None:
        if rows := list(rows):
            places = ", ".join("?" * len(rows[0]))
            self.db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({places})", rows)

    def add_problems(self, name: str, messages: list[str]) -> None:
        self._insert("problems", [(file_id(name), message) for message in messages])

    def problems(self, name: str) -> list[str]:
        sql = "SELECT message FROM problems WHERE file = ? ORDER BY rowid"
        return [message for (message,) in self.db.execute(sql, (file_id(name),))]

    def _settle_sightings(self) -> None:
        for statement in _SETTLE_SIGHTINGS:
            self.db.execute(statement, {"newest": self._newest or self._written_at or 1})
        self._newest = self._written_at = 0

    def finish_segments(self, locations: list[Location]) -> None:
        self._settle_sightings()
        sql = "UPDATE segments SET is_read = 1 WHERE NOT is_read AND file = ? AND offset = ?"
        self.db.executemany(sql, [(file_id(at.filename), at.offset) for at in locations])

    def finish_file(self, name: str, signature: str) -> None:
        self._settle_sightings()
        self.db.execute("INSERT INTO files VALUES (?, ?, ?)", (file_id(name), name, signature))
        self.db.execute("INSERT OR IGNORE INTO stale_files VALUES (?, 0)", (name,))

    def retire(self, names: Iterable[str]) -> list[tuple[int, Location]]:
        """Forgets these files. Returns the posts to put together again, and from which records."""
        for statement in _RETIRE:
            self.db.execute(statement, {"files": str([file_id(name) for name in names])})
        rows = self.db.execute(
            """SELECT post, name, offset, length, line, min(offset) FROM sightings
            JOIN files ON files.id = file
            WHERE post IN (SELECT key FROM orphaned) AND post NOT IN (SELECT key FROM posts)
            GROUP BY post, checksum ORDER BY name, offset, line"""
        )
        return [(post, Location(*location)) for post, *location, _ in rows]

    def final_tally(self) -> Tally:
        self.tally.posts, self.tally.embedded = self.db.execute(
            "SELECT count(*), count(*) FILTER (WHERE NOT direct) FROM seen"
        ).fetchone()
        self.tally.protected = len(HidingQueries(self.db).protected())
        return self.tally

    def owe_run(self, name: str) -> None:
        self.db.execute("INSERT INTO owed_runs VALUES (?)", (name,))

    def owed_runs(self) -> list[str]:
        return [name for (name,) in self.db.execute("SELECT name FROM owed_runs")]

    def stale_files(self) -> dict[str, bool]:
        """Files whose old CDXJ lines must go, and whether we know that there are any."""
        return dict(self.db.execute("SELECT name, was_indexed FROM stale_files"))

    def cdxj_is_current(self) -> None:
        self.db.execute("DELETE FROM owed_runs")
        self.db.execute("DELETE FROM stale_files")
        self.commit()
