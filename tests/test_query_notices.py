"""A query that is probably not what was meant, or that finds nothing, says why."""

import json
from urllib.parse import urlencode

import pytest

import some_replay
from some_replay.config import load_config
from some_replay.views.library import Library
from tests import varied
from tests.builders import jsonl, tweet, user
from tests.driving import Archive, add_here, add_rule, http, words


@pytest.fixture(scope="module")
def posts(new_archive):
    archive = new_archive()
    spelled = [("España", "es"), ("¡España!", "es"), ("Espana", "en"), ("Kraków", "pl")]
    worded = (tweet(text, lang=lang) for text, lang in spelled)
    add_here(archive, archive.file(jsonl(*varied.OPERATED, *worded)))
    return archive


@pytest.mark.parametrize(
    ("query", "said", "fixed"),
    [
        ("brexit form:cy", "form: is not an operator", "brexit from:cy"),
        ("untill:2021-01-01", "Did you mean until:?", "until:2021-01-01"),
        ("brexit -author:cy", "Did you mean from:?", "brexit -from:cy"),
        ("from：cy", "is not an operator", "from:cy"),
        ("colour:red", "searched for as text", None),
        ("brexit list:12", "which lists", "brexit"),
        ("near:kbh within:5km", "geocode:", "near:kbh"),
        ("-is:nullcast brexit", "do not say that", "brexit"),
        ("filter:news", "do not say that", None),
        ("loop or brexit or so", "The operator is OR", "loop OR brexit OR so"),
        ("loop | brexit", '"|" is ignored', "loop OR brexit"),
        ("brexit not boris", "The operator is NOT", "brexit NOT boris"),
        ("brexit – boris", "A loose", "brexit -boris"),
        ("brexit --boris", "Two minus signs", "brexit -boris"),
        ("brexit ?", "only punctuation", None),
        ("url:..", "only punctuation", None),
        ("@cy", "Some match from:cy.", "from:cy"),
        ("zebra brexit okapi", "No posts match zebra.", None),
        ("‘brexit boris’", "Single quotation marks", '"brexit boris"'),
        ('"brexit * boris"', "The * in", '"brexit" "boris"'),
        ("since:2021-02-01 until:2020-01-01", "ends before", "since:2020-01-01 until:2021-02-01"),
        ("since:2020-01-01 until:2020-01-01", "is empty", "since:2020-01-01 until:2020-01-02"),
        ("loop OR (max_id:2 since_id:5)", "ends before", "loop OR (max_id:5 since_id:2)"),
        ("from:bo_bb", "No account @bo_bb is known here. Did you mean @Bo_b?", "from:Bo_b"),
        ("brexit -to:nobody", "No account @nobody", None),
        ("from:cy,ada", "takes one handle", "(from:cy OR from:ada)"),
        ("lang:Germann", 'No language "Germann"', "lang:de"),
        ("lang:dk", 'No language "dk"', "lang:da"),
        ("lang:Haitian", 'No language "Haitian"', "lang:ht"),
        ("since:2019-12-09 9:00 loop", "A T joins", "since:2019-12-09T09:00 loop"),
        ("brexit !boris", 'A "!" is ignored', "brexit -boris"),
        ("brexit OR ()", "() has only punctuation", None),
        ("brexit max_faves:10", "is not an operator", "brexit -min_faves:11"),
        ("-max_retweets:3", "is not an operator", "min_retweets:4"),
        ("source:iphone", "takes the whole name", None),
        ("source:web", "takes the whole name", 'source:"Twitter web App"'),
        ("source:Twitter Web App boris", "quotation marks", 'source:"Twitter Web App" boris'),
        ("espana", "More posts match it.", "españa"),
        ("Krakow", "No posts match Krakow. Some match kraków.", "kraków"),
        ("brexit zebra boris", "No posts match zebra.", "brexit boris"),
        ("#brexit", "Some match brexit.", "brexit"),
        ("kbh", "Some match place:kbh.", "place:kbh"),
        ("from:cy from:ada", "only one from:", "(from:cy OR from:ada)"),
        ("brexit loop", "Without loop, 3 posts match.", "brexit"),
    ],
)
def test_a_likely_mistake_gets_a_notice_with_its_fix(posts, query, said, fixed):
    first = posts.api("search", q=query)["notices"][0]
    assert said in first["message"] and first["query"] == fixed


def test_a_query_that_means_what_it_says_gets_none(posts):
    queries = ["", "brexit", 'brexit OR "this or that"', "from:cy -from:ada", "loop OR 10:30"]
    queries += ["lang:German", "https://cnn.example/2Tide?ref=a", "brexit: -lang:fr", "from:103"]
    assert [q for q in queries if posts.api("search", q=q)["notices"]] == []


def test_a_lone_and_is_refused(posts):
    assert "AND needs something" in posts.get("_/search?q=AND", 400).text


def test_an_empty_result_points_to_the_tab_that_has_hits(posts):
    pointer = {"message": "1 account matches.", "query": None, "type": "account"}
    assert posts.api("search", q="sailor")["notices"][-1] == pointer
    link = posts.html("_/search?q=sailor").select(".query-notices a")[-1]
    assert words(posts.html(link["href"].split("/", 2)[2]).select_one(".total")) == "1 account"


def test_every_endpoint_and_page_that_takes_a_query_gives_the_fix(posts):
    asked = urlencode({"q": "form:cy"})
    everywhere = http.get(f"{posts.server}/_/api/search?{asked}").json()
    answers = [everywhere, *posts.api("trends", q="form:cy")["series"]]
    answers += [posts.api(endpoint, q="form:cy") for endpoint in ("stats", "export")]
    assert [answer["notices"][0]["query"] for answer in answers] == ["from:cy"] * 4
    for path in (f"/{posts.name}/_/{page}" for page in ("search", "stats", "trends")):
        assert f'href="{path}?q=from%3Acy"' in http.get(f"{posts.server}{path}?{asked}").text
    assert 'href="/_/search?q=from%3Acy"' in http.get(f"{posts.server}/_/search?{asked}").text
    assert "<b>x" not in posts.get(f"_/search?{urlencode({'q': 'form:<b>x <b>x'})}").text


def test_commands_give_notices_on_stderr_and_python_by_a_method(posts):
    for command in (
        ("search", "form:cy", "--count"),
        ("stats", "tags", "-q", "form:cy"),
        ("export", "-f", "ids", "-o", "-", "-q", "form:cy"),
    ):
        done = posts.run(*command)
        assert "Try: from:cy\n" in done.stderr and "from:cy" not in done.stdout
    with some_replay.open(posts.root) as archive:
        assert [each.query for each in archive[posts.name].notices("form:cy")] == ["from:cy"]
        assert archive[posts.name].notices("sailor", type="account") == []


def test_what_is_hidden_gets_the_answer_of_what_is_absent(new_archive):
    """The quote is in both collections, but only one holds the post that it quotes."""
    hidden = [
        tweet("zebra #zebra", by=user(200 + n, name, description="zebra"), lang="xx", id=50 + n)
        for n, name in enumerate(("keeper", "keepsake"))
    ]
    hidden.append(tweet("Malmö", by=hidden[0]["user"], lang="sv", id=52))
    quote = {**tweet("see", id=60), "quoted_status_id_str": "50"}
    common = [quote, tweet("kelp", by=user(300, "keener"), id=61)]
    absent, withheld = new_archive(), new_archive()
    add_here(absent, absent.file(jsonl(*common)))
    add_here(withheld, withheld.file(jsonl(*common, *hidden)))
    with some_replay.open(withheld.root) as archive:
        archive[withheld.name].withhold("x.com/keeper")
    add_rule(withheld, "https://twitter.com/keepsake", "exclude")
    queries = ["zebra", "kelp #zebra", "lang:xx", "bio:zebra", "id:50", "quoted_user_id:200"]
    queries += ["malmo", "#zeb*"]
    for name in ("keeper", "keepe", "keepsake", "keepsak", "200", "keener,keeper"):
        queries += [f"{each}:{name}" for each in ("from", "-to", "quotes_of", "retweets_of")]

    def answers(archive):
        found = (archive.api("search", q=query) for query in queries)
        return [(answer["total"], answer["notices"]) for answer in found]

    assert answers(withheld) == answers(absent)
    assert "Did you mean @keener?" in json.dumps(answers(withheld))


@pytest.mark.parametrize(
    ("embargo", "shown_at", "hidden_at"),
    [("after", "2020-01-01", "2023-01-01"), ("before", "2023-01-01", "2020-01-01")],
)
def test_a_handle_seen_only_under_an_embargo_answers_as_an_absent_one(
    tmp_path, embargo, shown_at, hidden_at
):
    def post(number, handle, at, **fields):
        return tweet(by=user(number, handle), at=at, seen=at, **fields)

    first = post(555, "known", shown_at)
    refer = ({each: first} for each in ("reply_to", "retweet_of", "quote_of"))
    common = [first, *(post(556, "secateur", shown_at, **each) for each in refer)]
    (tmp_path / "config.yaml").write_text(f"embargo: {{{embargo}: '20220101'}}")
    operators = ("from:", "-from:", "to:", "retweets_of:", "quotes_of:")
    queries = [each + name for each in operators for name in ("secret", "secrets", "known")]
    queries += ["secret", "@secret", "secr*", "@secr*"]

    def answers(name, posts):
        add_here(archive := Archive(tmp_path, name, None), archive.file(jsonl(*posts)))
        reader = Library(load_config(tmp_path)).reader(name)
        searcher, accounts = reader.searcher, reader.accounts
        return (
            [(query, searcher.count(query), searcher.notices(query)) for query in queries],
            [seen.account.handle for seen in accounts.suggestions("sec", 5)],
            [account.handle for account in accounts.similar("secret", 5)],
            accounts.named("secret"),
            searcher.count("known @known -secret", "account") == (embargo == "before"),
        )

    hidden = answers("hidden", [*common, post(555, "secret", hidden_at)])
    absent = answers("absent", common)
    assert [a for a, b in zip(hidden[0], absent[0], strict=True) if a != b] == []
    assert hidden[1:] == (["secateur"], ["secateur"], [], True)
