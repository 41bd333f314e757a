"""Turns the fields of the form for a new harvest into a job, and a job back into fields."""

from collections.abc import Callable
from typing import Any

from werkzeug.datastructures import MultiDict

from some_replay import times
from some_replay.config import Config
from some_replay.console.jobs import Job, Schedule
from some_replay.errors import UserError
from some_replay.folder import named_collection
from some_replay.harvest.harvester import installed
from some_replay.harvest.order import LIVE, MODES
from some_replay.harvest.parameters import future_time, seconds_in
from some_replay.harvest.request import Request, orders_for

Fields = MultiDict[str, str]
REPEATS = {
    3600: "Every hour",
    6 * 3600: "Every six hours",
    times.DAY: "Every day",
    7 * times.DAY: "Every week",
}
BLANK = {"mode": "filter", "duration": "1h", "resources": "on"}
_CONDITIONS = ("track", "follow", "lang", "bbox")


def read(fields: Fields, config: Config) -> tuple[Request, dict[str, str], Schedule]:
    """Returns the form's request, secrets and schedule. Raises UserError if it is invalid."""
    chosen = fields.getlist("network")
    declared = {
        f"{name}.{parameter.name}": parameter
        for name, harvester in installed().plugins.items()
        for parameter in harvester.parameters
        if name in chosen
    }
    settings = {name: text for name in declared if (text := fields.get(name, "").strip())}
    request = Request(
        fields.get("collection", "").strip(),
        chosen,
        next((mode for mode in MODES if mode == fields.get("mode")), None),
        resources="resources" in fields,
        settings=settings,
        **{name: fields.get(name, "").strip() for name in _CONDITIONS},
    )
    named_collection(config, request.collection)
    orders_for(request, config, is_trusted=False)
    secret = [name for name in settings if declared[name].type == "secret"]
    return request, {name: settings.pop(name) for name in secret}, _schedule(fields, request)


def _schedule(fields: Fields, request: Request) -> Schedule:
    def parsed(name: str, label: str, parse: Callable[[str], int]) -> int | None:
        try:
            return parse(text) if (text := fields.get(name, "").strip()) else None
        except ValueError as expected:
            raise UserError(f"“{label}” must be {expected}.") from None

    start = parsed("start", "Start", future_time) or times.now()
    every = next((seconds for seconds in REPEATS if str(seconds) == fields.get("every")), None)
    duration, until = parsed("duration", "Run for", seconds_in), parsed("until", "End", future_time)
    if until and until <= start:
        raise UserError("“End” must come after “Start”.")
    if every and request.actual_mode in LIVE and (duration or every + 1) > every:
        raise UserError(
            "A run that repeats must be over before the next starts: shorten “Run for”."
        )
    return Schedule(start, every, duration, until)


def filled_from(job: Job) -> Fields:
    request, schedule = job.request, job.schedule
    values: dict[str, Any] = {name: getattr(request, name) for name in ("collection", *_CONDITIONS)}
    values |= {"mode": request.actual_mode, "network": request.networks, **request.settings}
    values |= {"duration": length(schedule.duration or 0), "every": str(schedule.every or "")}
    if schedule.until and schedule.until > times.now():
        values["until"] = times.iso(schedule.until).removesuffix("Z")
    return MultiDict(values | ({"resources": "on"} if request.resources else {}))


def length(seconds: int) -> str:
    parts = (seconds // times.DAY, seconds // 3600 % 24, seconds // 60 % 60, seconds % 60)
    return " ".join(f"{number}{unit}" for number, unit in zip(parts, "dhms", strict=True) if number)
