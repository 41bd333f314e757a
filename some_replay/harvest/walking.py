"""Reads a list that an API gives in pages, newest first, back to where it was read before."""

from collections.abc import Callable

from msgspec import Struct

from some_replay.harvest.failures import CapReachedError, RefusedError
from some_replay.harvest.order import LIVE
from some_replay.harvest.session import Session
from some_replay.networks.decoding import Json


class Page(Struct):
    # Each with its position, a text that is greater if later. None stands for one not public.
    entries: list[tuple[str, Json | None]]
    next: str | None  # the token of the page after it
    size: int | None = None  # how many posts it has, if that is not one for each entry


# From a page's token, or None for the first, and the position up to which all has been read.
Turn = Callable[[str | None, str], Page]


def position_of(number: object) -> str:
    """Returns the position, a text that sorts by time, of an id that grows with time."""
    return str(number).rjust(40, "0")


def walk(session: Session, source: str, turn: Turn, rewind: Callable[[str], str] = str) -> None:
    """Archives what is new in a source's list, after finishing any interrupted walk.

    For a list in which posts can turn up late, `rewind` gives an earlier position to go back to.
    """
    if "next" in (state := session.cursors.get(source, {})):
        try:
            _walk_on(session, source, turn, rewind)
        except RefusedError:
            session.cursors[source] = {"done": state["done"]}  # the token may have expired
    _walk_on(session, source, turn, rewind)


def _walk_on(session: Session, source: str, turn: Turn, rewind: Callable[[str], str]) -> None:
    state = session.cursors.get(source, {})
    done, token = state.get("done", ""), state.get("next")
    newest, tokens = state.get("newest", done), {token}
    end = done and rewind(done)
    while True:
        if session.room(1) == 0:
            raise CapReachedError(f"the cap is {session.order.cap:,} posts (max_posts)")
        page = turn(token, done)
        session.connected()
        stored = session.progress.posts
        for position, message in page.entries:
            if position > end:
                if message is None:
                    session.leave_out()
                else:
                    session.keep(message)
                newest = max(newest, position)
        read = page.size or sum(position > done for position, _ in page.entries)
        # A catch-up also meets what its stream has given, which must not use up the cap.
        is_catch_up = session.order.mode in LIVE
        session.posts_read += session.progress.posts - stored if is_catch_up else read
        if not page.next or page.next in tokens or (page.entries and page.entries[-1][0] <= end):
            break
        tokens.add(token := page.next)
        session.cursors[source] = {"done": done, "newest": newest, "next": token}
    session.cursors[source] = {"done": newest}


def reach(session: Session, source: str, position: str) -> None:
    """Moves a source's cursor up to `position`, for a stream that goes on from a walk."""
    session.cursors[source] = {"done": max(done_in(session, source), position)}


def done_in(session: Session, source: str) -> str:
    """Returns the position up to which all of a source's list has been read."""
    return str(session.cursors.get(source, {}).get("done", ""))
