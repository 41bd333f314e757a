"""The table of posts that users get: in CSV, Excel, Parquet, Arrow and SQL."""

from collections.abc import Iterable
from typing import NamedTuple

from some_replay.times import DAY
from some_replay.views.public import FIELDS, ColumnType


class Column(NamedTuple):
    type: ColumnType
    sql: str  # over a row of `visible` called `post`, and its original's called `original`


def _as_stored(name: str, type_: ColumnType) -> Column:
    forms = {"time": "to_timestamp({})", "texts": "coalesce({}, [])"}
    return Column(type_, forms.get(type_, "{}").format(f"post.{name}"))


_AGE = "post.created_at - post.author_created_at"

COLUMNS = {name: _as_stored(name, type_) for name, type_ in FIELDS.items()} | {
    "repost_of_author_handle": Column(
        "text", "if(post.repost_of NOT NULL, coalesce(original.author_handle, post.repeats), NULL)"
    ),
    "country": Column("text", "post.country"),
    "author_followers": Column("count", "post.author_followers"),
    "author_age_days": Column("count", f"if({_AGE} >= 0, ({_AGE}) // {DAY}, NULL)"),
}


def post_table(source: str, names: Iterable[str] = COLUMNS, also: Iterable[str] = ()) -> str:
    """Returns SQL for some of the columns, of the posts in `matches` or `visible`.

    `also` are further expressions to select.
    """
    chosen = ", ".join([*(f'{COLUMNS[name].sql} AS "{name}"' for name in names), *also])
    originals = "LEFT JOIN visible AS original ON original.key = post.original"
    return f"SELECT {chosen} FROM {source} AS post {originals if 'original.' in chosen else ''}"
