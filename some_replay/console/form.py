"""Turns the fields of the form for a new harvest into a job, and a job back into fields."""

import re
from collections.abc import Callable
from typing import Any, NoReturn

from msgspec import structs
from werkzeug.datastructures import MultiDict

from some_replay import times
from some_replay.config import Config
from some_replay.console.jobs import Job, Schedule
from some_replay.errors import UserError
from some_replay.folder import named_collection
from some_replay.harvest.harvester import installed
from some_replay.harvest.order import LIVE, MODES
from some_replay.harvest.parameters import Parameter, future_time, seconds_in
from some_replay.harvest.request import Request, orders_for

Fields = MultiDict[str, str]
REPEATS = {
    3600: "Every hour",
    6 * 3600: "Every six hours",
    times.DAY: "Every day",
    7 * times.DAY: "Every week",
}
BLANK = {"mode": "filter", "resources": "on"}
_CONDITIONS = ("track", "follow", "lang", "bbox")


def declared() -> dict[str, Parameter]:
    """Returns every harvester's parameters, by the names of their fields."""
    harvesters = installed().plugins.items()
    return {f"{name}.{p.name}": p for name, each in harvesters for p in each.parameters}


def read(
    fields: Fields, at_hand: dict[str, str], config: Config
) -> tuple[Request, dict[str, str], Schedule]:
    """Returns the form's request, secrets and schedule. Raises UserError if it is invalid.

    `at_hand` has the values of secrets, which the fields only name.
    """
    chosen = fields.getlist("network")
    names = [name for name in declared() if name.partition(".")[0] in chosen]
    settings = {name: text for name in names if (text := fields.get(name, "").strip())}
    wanted = {*fields.getlist("had")} - {*fields.getlist("without")}
    secrets = {name: at_hand.get(name) or _ask_again(name) for name in names if name in wanted}
    request = Request(
        fields.get("collection", "").strip(),
        chosen,
        next((mode for mode in MODES if mode == fields.get("mode")), None),
        resources="resources" in fields,
        settings=settings,
        **{name: fields.get(name, "").strip() for name in _CONDITIONS},
    )
    named_collection(config, request.collection)
    try:
        orders_for(structs.replace(request, settings=settings | secrets), config, is_trusted=False)
    except UserError as error:
        raise UserError(_with_labels(str(error))) from None
    return request, secrets, _schedule(fields, request)


def _with_labels(message: str) -> str:
    """Returns a message with the form's labels in place of the names that `--set` takes."""
    for name, each in declared().items():
        named = rf"(?<= ){re.escape(name)}\b( \({re.escape(each.label)}\))?"
        message = re.sub(named, f"“{each.label}”".replace("\\", r"\\"), message)
    return message


def _ask_again(name: str) -> NoReturn:
    title = installed().plugins[name.partition(".")[0]].title
    raise UserError(f"{title}: type “{declared()[name].label}” again, or tick “Go without it”.")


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
            "A run that repeats must be over before the next starts: "
            f"set “Run for” to {length(every)} or less."
        )
    if not every and duration and until and start + duration < until:
        raise UserError(
            f"“Run for” would stop the harvest after {length(duration)}, before its “End”. "
            "Empty one of the two, or choose how often to repeat it."
        )
    return Schedule(start, every, duration, until)


def filled_from(job: Job) -> Fields:
    request, schedule = job.request, job.schedule
    values: dict[str, Any] = {name: getattr(request, name) for name in ("collection", *_CONDITIONS)}
    values |= {"mode": request.actual_mode, "network": request.networks, **request.settings}
    values |= {"duration": length(schedule.duration or 0), "every": str(schedule.every or "")}
    values |= {"like": str(job.id), "had": job.secret_names or []}
    if schedule.until and schedule.until > times.now():
        values["until"] = times.iso(schedule.until).removesuffix("Z")
    return MultiDict(values | ({"resources": "on"} if request.resources else {}))


def copied_secrets(job: Job, fields: Fields) -> dict[str, str]:
    """Returns those of a job's secrets that a copy of it would send to the same servers."""
    moved = {
        name.partition(".")[0]
        for name, each in declared().items()
        if each.type == "url"
        and each.gets_secrets
        and fields.get(name, "").strip() != job.request.settings.get(name, "")
    }
    return {name: text for name, text in job.secrets.items() if name.partition(".")[0] not in moved}


def length(seconds: int) -> str:
    parts = (seconds // times.DAY, seconds // 3600 % 24, seconds // 60 % 60, seconds % 60)
    return " ".join(f"{number}{unit}" for number, unit in zip(parts, "dhms", strict=True) if number)
