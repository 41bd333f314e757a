"""What makes posts' texts, links or pictures the same, and the operators that search by that."""

from collections.abc import Iterator
from typing import Literal, get_args

from some_replay.access.gate import Gate
from some_replay.catalog.reader import Catalog
from some_replay.columns.database import Database
from some_replay.matching.links import link_identity
from some_replay.times import now
from some_replay.util.concurrency import VersionedCache, cooperative
from some_replay.util.picture_hashes import look_alike
from some_replay.views.resources import Resources
from some_replay.views.tables import Tables

Kind = Literal["text", "link", "picture"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# The fewest words that near texts share, and the most that either has besides.
SHARED_WORDS, OTHER_WORDS = 5, 3
_LONG = 9  # shared words. Shorter texts may differ in one word less.

_OLD_STYLE_RETWEET = r"(?i)\b[RM]T:? ?@\w"

_LOWER = "replace(replace(lower(text), '''', ''), '’', '')"
# Links, mentions, hashtags, and all but letters and digits. Spaces stay, as each match takes time.
_NO_WORD = r"https?://\S*|@[\w.-]*\w(@[\w.-]+)?|[#＃][\pL\pM\pN_]*|[^\pL\pM\pN @#＃]+|@"
_MARK_ALONE = r"[\x{fe0f}\x{20e3}]"  # in an emoji
# Scripts without spaces are cut where the text itself says, so an edit leaves the other cuts alone.
_UNSPACED = r"\p{Han}|\p{Hiragana}+|[\p{Katakana}ー]+|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\pM+"
_BARE = f"regexp_replace({_LOWER}, '{_NO_WORD}|{_MARK_ALONE}', ' ', 'g')"
_SPACED = f"""if(regexp_matches(text, '{_UNSPACED}'),
    regexp_replace({_BARE}, '{_UNSPACED}', ' \\0 ', 'g'), {_BARE})"""
_WORDS = f"[word FOR word IN string_split({_SPACED}, ' ') IF word <> '']"
WORD_HASHES = f"[hash(word) FOR word IN string_split({_SPACED}, ' ') IF word <> '']"


def without_retweets(posts: str) -> str:
    """Returns SQL for those of some posts that are compared, with the columns that are."""
    return f"""(SELECT key, id, author, created_at, text, quote_of, links, link_identities, media
        FROM {posts} WHERE repost_of IS NULL AND repeats IS NULL
            AND if('@' IN text, NOT regexp_matches(text, '{_OLD_STYLE_RETWEET}'), true))"""


def links_of(posts: str) -> str:
    """Returns SQL for each link that some posts share, as `url` and `identity`.

    A quote's link to the quoted post is not among them.
    """
    return f"""FROM (
            SELECT key, author, created_at, quote_of,
                unnest(links) AS url, unnest(link_identities) AS identity
            FROM {posts} WHERE links NOT NULL)
        WHERE quote_of IS NULL OR NOT list_contains(
            regexp_split_to_array(identity, '[/?]'), regexp_extract(quote_of, '[^/]*$'))"""


def media_of(posts: str) -> str:
    """Returns SQL for the `url` of each photo or video of some posts."""
    return f"SELECT key, author, created_at, unnest(media) AS url FROM {posts}"


def is_near(shared: int, one: int, other: int) -> bool:
    """Tells from how many words two texts share, and each has, whether they are nearly the same."""
    return shared >= SHARED_WORDS and max(one, other) - shared <= OTHER_WORDS - (shared < _LONG)


_VISIBLE = without_retweets("visible")


class Likeness:
    def __init__(self, catalog: Catalog, gate: Gate, tables: Tables, resources: Resources) -> None:
        self._catalog, self._gate, self._tables, self._resources = catalog, gate, tables, resources
        self._verdicts = VersionedCache[dict[str, bool] | None]()

    def posts_like(self, kind: str, value: str | tuple[int, ...]) -> Iterator[int]:
        """Yields the keys of the posts with a URL's link or picture, or a post's text.

        That post is given by the keys that it may have.
        """
        with self._tables.matching() as db:
            if isinstance(value, tuple):
                rows = self._with_text(db, value)
            elif kind == "link":
                sql = f"SELECT DISTINCT key FROM ({links_of(_VISIBLE)}) WHERE identity = ?"
                rows = db.rows(sql, [link_identity(value)])
            else:
                rows = self._with_picture(db, value)
        yield from (key for (key,) in rows)

    def _with_text(self, db: Database, keys: tuple[int, ...]) -> list[tuple[int]]:
        db.add_keys("asked", keys)
        sql = f"SELECT {_WORDS} FROM visible WHERE key IN (FROM asked) ORDER BY key LIMIT 1"
        words = sorted({word for (each,) in db.rows(sql) for word in each or ()}, key=len)
        if len(words) < SHARED_WORDS:
            return []
        # Splitting every text would take several times as long as looking for the longest words.
        longest = words[-2 * OTHER_WORDS :]
        found = " + ".join(f"contains(lowered, ${n + 1})::INTEGER" for n in range(len(longest)))
        db.run(
            f"""CREATE TABLE likely AS SELECT key, text
            FROM (SELECT *, {_LOWER} AS lowered FROM {_VISIBLE})
            WHERE {found} >= {len(longest) - OTHER_WORDS}""",
            longest,
        )
        sql = f"""SELECT len(list_intersect(own, ?)), len(own), list(key)
            FROM (SELECT key, list_distinct({_WORDS}) AS own FROM likely) GROUP BY ALL"""
        near = (each for shared, n, each in db.rows(sql, [words]) if is_near(shared, n, len(words)))
        return [(key,) for each in near for key in each]

    def _with_picture(self, db: Database, url: str) -> list[tuple[int]]:
        identity = self._gate.identity(url)
        asked = self._resources.exist() and self._catalog.pictures.hash_of(identity)
        if not (asked and self.may_show(url)):
            return []
        photos = (photo for batch in self._catalog.pictures.batches() for photo in batch)
        alike = [each for each, hashed in cooperative(photos) if look_alike(asked, hashed)]
        add_lines(db, "alike", list(filter(self.may_show, cooperative(alike))))
        db.run(
            f"""CREATE TABLE pictured AS SELECT key, url FROM ({media_of("visible")})
            WHERE url IN (FROM alike)"""
        )
        # Only posts' photos are hashed, so an answer for any other would tell of a hidden post.
        urls = cooperative(db.rows("SELECT DISTINCT url FROM pictured"))
        if all(self._gate.identity(each) != identity for (each,) in urls):
            return []
        own = without_retweets("(FROM visible WHERE key IN (SELECT key FROM pictured))")
        return db.rows(f"SELECT key FROM {own}")

    def add_hashes(self, db: Database, table: str) -> bool:
        """Makes a table of each photo's `url` and `hash`, withheld or not, if there are any."""
        if not self._resources.exist():
            return False
        db.run(f"CREATE OR REPLACE TABLE {table} (url VARCHAR, hash VARCHAR)")
        for batch in self._catalog.pictures.batches():
            add_lines(db, "hash_lines", [f"{hashed} {url}" for url, hashed in batch])
            db.run(
                f"""INSERT INTO {table} SELECT line[instr(line, ' ') + 1:], split_part(line, ' ', 1)
                FROM hash_lines"""
            )
        return bool(db.value(f"SELECT count(*) FROM {table}"))

    def may_show(self, url: str) -> bool:
        """Tells whether a card would show the photo at a URL, given that it is archived."""
        gate = self._gate
        verdicts = self._verdicts.get(
            gate.version, lambda: {} if gate.has_rules or gate.withheld_files else None
        )
        if verdicts is None:
            return True
        if url not in verdicts:
            verdicts[url] = self._resources.picture(url, now()) is not None
        return verdicts[url]


def add_lines(db: Database, table: str, lines: list[str]) -> None:
    """Makes a table with one column, `line`. A text with a line break in it is left out."""
    text = "\n".join(line for line in lines if "\n" not in line)  # DuckDB is slow to take a list
    sql = f"CREATE OR REPLACE TABLE {table} AS SELECT unnest(string_split(?, chr(10))) AS line"
    db.run(sql, [text])
