"""Reads the errors in which Twitter's API says what it could not give."""

import msgspec

from some_replay.model import ApiError
from some_replay.networks.decoding import objects, text_at
from some_replay.networks.twitter.entities import Shape


class _Answer(Shape):
    errors: object = None


_decode = msgspec.json.Decoder(_Answer).decode


def read(payload: bytes) -> list[ApiError]:
    try:
        errors = objects(_decode(payload).errors) if b'"errors"' in payload else []
    except (ValueError, RecursionError):
        return []
    return [
        ApiError(
            text_at(error, "title"),
            text_at(error, "detail") or text_at(error, "message"),
            text_at(error, "resource_type"),
            text_at(error, "resource_id") or text_at(error, "value"),
            text_at(error, "parameter"),
        )
        for error in errors
    ]
