"""Groups of copies, found by comparing each text with every seed."""

from collections import defaultdict
from datetime import timedelta

import regex

from some_replay.matching.links import link_identity

NO_WORD = regex.compile(r"https?://[^ \t\n\r\f]*|@(?a:[\w.-]*\w(@[\w.-]+)?)|[#＃][\pL\pM\pN_]*")
UNSPACED = regex.compile(
    r"\p{Han}|\p{Hiragana}+|[\p{Katakana}ー]+|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\pM+"
)


def words(post):
    text = post.text.replace("İ", "i").replace("Σ", "σ").lower()
    text = NO_WORD.sub(" ", regex.sub("['’]", "", text))
    text = regex.sub("[\ufe0f\u20e3]", " ", UNSPACED.sub(r" \g<0> ", text))
    return frozenset(regex.findall(r"[\pL\pM\pN]+", text))


def is_near(one, other):
    shared = len(one & other)
    return shared >= 5 and max(len(one), len(other)) - shared <= (3 if shared >= 9 else 2)


def accounts_of(posts):
    return len({(post.network, post.author.id) for post in posts if post.author.id})


def with_same_text(posts):
    forms = defaultdict(list)
    for post in posts:
        forms[words(post)].append(post)
    taken = set()
    for seed in sorted(forms, key=lambda form: -accounts_of(forms[form])):  # then the oldest
        if seed not in taken:
            near = [form for form in forms if is_near(seed, form)]
            taken.update(near)
            yield [post for form in near for post in forms[form]]


def with_same_link(posts):
    sharing = defaultdict(list)
    for post in posts:
        quoted = (post.quote_of or "/").rpartition("/")[2] or None
        for identity in set(map(link_identity, post.links)):
            if quoted not in regex.split("[/?]", identity):
                sharing[identity].append(post)
    return sharing.values()


def bursts(posts, minutes, accounts):
    found = []
    for start in sorted(post.created_at for post in posts):
        inside = [p for p in posts if start <= p.created_at <= start + timedelta(minutes=minutes)]
        if accounts_of(inside) >= accounts:
            ids = {post.id for post in inside}
            found.append(ids | found.pop() if found and ids & found[-1] else ids)
    return map(frozenset, found)


def check(collection, posts):
    own = [p for p in posts if not (p.repost_of or regex.search(r"(?ia)\b[RM]T:? ?@\w", p.text))]
    own.sort(key=lambda post: (post.created_at, post.id))
    by_id = {post.id: post for post in own}
    for kind, alike in ("text", list(with_same_text(own))), ("link", with_same_link(own)):
        expected = [
            [by_id[each] for each in ids]
            for ids in {ids for some in alike for ids in bursts(some, 30, 2)}
        ]
        found = collection.copies(of=kind, minutes=30, accounts=2, top=10_000)
        assert found.posts == len(own)
        assert expected
        assert sorted((g.accounts, g.posts, g.first, g.last) for g in found.groups) == sorted(
            (accounts_of(some), len(some), min(times), max(times))
            for some in expected
            for times in [[post.created_at for post in some]]
        )
        for group in found.groups[:8]:
            hits = {post.id for post in collection.search(group.query)}
            assert len(hits) == group.posts
            assert hits in [{post.id for post in some} for some in expected]
