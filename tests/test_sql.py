"""`sql` reads what is visible, and nothing else."""

import json
import re

import pytest

import some_replay
from some_replay import UserError
from some_replay.views.sql_views import VIEWS
from tests.builders import BO, jsonl, photo, tweet, url_of, user
from tests.driving import PROJECT, run

CY = user(103, "cy")
SECRET = tweet("quokka #quokka https://quokka.example/", id=5, by=CY, media=[photo("quokka")])
FIRST = tweet("#Tide https://www.sea.example/a", id=2**60 + 1, favorite_count=3, media=[photo("A")])
POSTS = [
    FIRST,
    tweet(id=2, by=BO, retweet_of=FIRST),
    tweet("tab\there \x1b[2J \x9b", id=3, by=BO, favorite_count=4),
    tweet("@cy @bo_b see", id=4, quote_of=SECRET),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("sql")


@pytest.fixture(scope="module")
def posts(root):
    (root / "posts.jsonl").write_bytes(jsonl(*POSTS))
    with some_replay.open(root) as archive:
        archive.add("c", [root / "posts.jsonl"])
        archive["c"].create_set("some", ids=[2, 5])
        archive["c"].withhold("https://twitter.com/cy")
        yield archive["c"]


def rows(collection, statement):
    return [tuple(row.values()) for row in collection.sql(statement).to_pylist()]


def test_posts_are_the_table_of_an_export(posts):
    exported = posts.to_arrow().sort_by("id").to_pylist()
    assert posts.sql("FROM posts ORDER BY id").to_pylist() == exported


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("SELECT sum(likes), count(*) FROM Posts; -- all", [(7, 4)]),
        ("SELECT repost_of_author_handle FROM posts WHERE repost_of NOT NULL", [("ada",)]),
        ("SELECT p['likes'] FROM posts p WHERE #1 = '3'", [(4,)]),
        ("SELECT max(COLUMNS('^lik')) FROM posts", [(4,)]),
        ("SELECT handle FROM sets JOIN posts p ON p.id = post_id JOIN accounts a"
         " ON a.id = author_id", [("Bo_b",)]),
        ("SELECT hashtag, count(*) FROM hashtags NATURAL JOIN media GROUP BY 1", [("tide", 2)]),
        ("WITH d AS (FROM domains) SELECT domain FROM d WHERE post_id = '2'", [("sea.example",)]),
        ("SELECT a.id, b.id FROM posts a, posts b WHERE a.likes = b.likes + 1 AND b.likes > 0",
         [("3", FIRST["id_str"])]),
    ],
)  # fmt: skip
def test_a_statement_gets_every_column_that_it_reads(posts, statement, expected):
    assert rows(posts, statement) == expected


def test_no_view_has_what_is_withheld(posts):
    assert "quokka" not in str([rows(posts, f"FROM {view}") for view in VIEWS])
    assert rows(posts, "SELECT handle FROM accounts ORDER BY 1") == [("Bo_b",), ("ada",)]
    assert rows(posts, "SELECT handle FROM mentions") == [("bo_b",)]
    assert url_of(SECRET) not in str(rows(posts, "FROM links"))


@pytest.mark.parametrize(
    "statement",
    [
        "FROM '{root}/collections/c/derived/*/columns/posts*.parquet'",
        "SELECT (FROM read_text('{root}/posts.jsonl') SELECT content)",
        "FROM (WITH \"{root}/posts.jsonl\" AS (SELECT 1) SELECT 1), '{root}/posts.jsonl'",
        "DESCRIBE '{root}/posts.jsonl'",
        "FROM glob('{root}/*')",
        "FROM query('FROM visible')",
        "FROM visible",
        "FROM duckdb_views",
        "COPY posts TO '{root}/made'",
        "WITH c AS (COPY posts TO '{root}/made') SELECT 1",
        "ATTACH '{root}/made'",
        "LOAD json",
        "SET enable_external_access = true",
        "PRAGMA database_list",
        "SELECT 1; COPY posts TO '{root}/made'",
    ],
)
def test_nothing_but_the_views_can_be_reached(posts, root, statement):
    with pytest.raises(UserError, match=r"Only one SELECT|No view|cannot be used|disabled"):
        posts.sql(statement.format(root=root))
    assert not (root / "made").exists()


@pytest.mark.parametrize(
    ("statement", "said"),
    [
        ("SELEC 1", "syntax error"),
        ("SELECT lnag FROM posts", '"lang"'),
        ("SELECT text::INT FROM posts", "Could not convert"),
        ("", "empty"),
    ],
)
def test_a_mistake_is_explained(posts, statement, said):
    with pytest.raises(UserError, match=said):
        posts.sql(statement)


def test_the_command_prints_safe_text_and_exact_json(posts, root):
    statement = """SELECT text, created_at AS time, 2::HUGEINT << 62 AS n, 9007199254740993 AS n,
        ['nan'::DOUBLE] AS list, NULL AS none FROM posts WHERE id = '3'"""
    header, row = (e.split("\t") for e in run(root, "sql", "c", statement).stdout.splitlines())
    assert header == ["text", "time", "n", "n_1", "list", "none"]
    assert row[0] == "tab here  [2J  " and row[2:4] == [str(2**63), str(2**53 + 1)]
    printed = run(root, "sql", "c", statement, "--json").stdout
    values = [POSTS[2]["text"], row[1], 2**63, 2**53 + 1, [None], None]
    assert json.loads(printed) == [dict(zip(header, values, strict=True))]
    assert printed.replace("\n", "").isprintable() and re.fullmatch(r"\S+T\S+Z", row[1])


def test_an_error_among_the_last_rows_fails_the_command(posts, root):
    statement = "SELECT if(range < 299000, NULL, error('late')) FROM range(300000)"
    assert "late" in run(root, "sql", "c", statement, status=2).stderr


def test_the_manual_names_every_view_and_its_examples_run(posts):
    manual = (PROJECT / "docs/sql.md").read_text()
    assert all(f"| `{view}` |" in manual for view in VIEWS)
    examples = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert examples and all(posts.sql(each).column_names for each in examples)
