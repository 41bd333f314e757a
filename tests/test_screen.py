"""Exports skip the inspection of what the screen passes, so it must know all that hides.

If one of these fails, first make `Screen` refuse whatever the change can hide, and add that case
to test_exported_records.py. Only then bring the test up to date.
"""

import ast
import inspect
import textwrap
import typing

from some_replay.access.gate import Gate
from some_replay.access.inspector import Inspector
from some_replay.networks.base import Network
from some_replay.networks.twitter import Twitter, v1_shapes

# What each part of the inspection goes by. `sighting` is cut short for a held post.
CONSULTED = {
    Inspector.unwanted: """_is_geo_scrubbed _is_hidden account accounts gate id inner_posts items
        own_ids_in post posts profile sighting""",
    Inspector._is_geo_scrubbed: "_catalog compliance geo_scrubbed id network of_posts place values",
    Inspector._is_hidden: "gate is_withheld_account key post",
    Gate.post: "_robots _table get note_post posts",
    Gate.sighting: """_catalog _config _table accounts author author_id capture created_at handle
        handles has id is_private network post post_url posts protected repeats repost_of settings
        show_protected withheld""",
    Gate.profile: """_catalog _robots _rules _table account_url accounts handle handles id lower
        network note_profile verdict withheld""",
    Gate.is_withheld_account: "_table accounts withheld",
}


def test_the_inspection_goes_by_nothing_that_the_screen_has_not_heard_of():
    for function, known in CONSULTED.items():
        nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(function))))
        consulted = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        assert consulted == set(known.split()), function.__qualname__


def test_a_tweet_is_read_for_no_post_or_profile_that_its_outline_lacks():
    holding = {
        name
        for name, hint in typing.get_type_hints(v1_shapes.Tweet).items()
        if {v1_shapes.Tweet, v1_shapes.User, v1_shapes.UserWithStatus} & _types_in(hint)
    }
    # The last is read only in a transcript, which has no plain outline.
    assert holding == {"user", "retweeted_status", "quoted_status", "replied_status"}
    assert not any(
        v1_shapes.Tweet in _types_in(hint)
        for hint in typing.get_type_hints(v1_shapes.User).values()
    )
    assert Twitter.inner_posts is Network.inner_posts


def _types_in(hint):
    return {hint}.union(*map(_types_in, typing.get_args(hint)))
