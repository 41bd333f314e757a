"""One request for several networks, and its translation into an order for each."""

import os
import re
from collections.abc import Iterable

from msgspec import Struct, field

from some_replay import networks
from some_replay.config import Config
from some_replay.errors import UserError
from some_replay.harvest.harvester import Harvester, installed
from some_replay.harvest.order import LIVE, Box, Mode, Order, parts_of, tag_in
from some_replay.harvest.parameters import Parameter, Value
from some_replay.search.words import words

MOST_TERMS, MOST_HANDLES, LONGEST_TERM = 400, 5000, 200
_OPERATOR = re.compile(r'OR|AND|[-(].*|[a-z_]+:(?!//).+|[^"]*\*')


class Request(Struct):
    """A harvest request, as it was typed.

    The console stores these, so a field may be added but not changed.
    """

    collection: str
    networks: list[str]
    mode: Mode | None = None
    track: str = ""
    follow: str = ""
    lang: str = ""
    bbox: str = ""
    resources: bool = True
    settings: dict[str, str] = field(default_factory=dict)  # by `network.parameter`

    @property
    def actual_mode(self) -> Mode:
        is_follow = self.follow.strip() and not (self.track.strip() or self.bbox)
        return self.mode or ("follow" if is_follow else "filter")


def orders_for(request: Request, config: Config, *, is_trusted: bool) -> list[Order]:
    """Returns an order for each network of a request.

    Raises UserError about anything that would otherwise be ignored.
    """
    harvesters = [_harvester(name) for name in dict.fromkeys(request.networks)]
    if not harvesters:
        raise UserError("Choose at least one network.")
    _check_names(request.settings, harvesters)
    for name in config.settings.harvest.keys() - installed().problems.keys():
        if name not in installed().plugins:
            raise UserError(f'config.yaml has settings for "{name}", which is no harvester.')
    track, lang, bbox = terms_in(request.track), _language(request.lang), _box(request.bbox)
    for part in (part for term in track for part in parts_of(term) if part.startswith("@")):
        if not any(each.network.is_handle(part[1:]) for each in harvesters):
            raise UserError(f"{part} cannot be tracked: it is no whole handle on these networks.")
    handles, orders = _handles(request.follow, harvesters), []
    for each in harvesters:
        order = Order(each.name, request.actual_mode, track, handles[each.name], lang, bbox, {})
        _fill(order, each, request.settings, config, is_trusted)
        if refusal := _refusal(order, each) or each.refusal(order):
            raise UserError(f"{each.title}: {refusal}.")
        orders.append(order)
    return orders


def _harvester(name: str) -> Harvester:
    found = installed()
    if name not in found.plugins:
        unknown = f'No harvester "{name}". There are: {", ".join(found.plugins)}.'
        raise UserError(found.problems.get(name, unknown))
    return found.plugins[name]


def _check_names(names: Iterable[str], harvesters: list[Harvester]) -> None:
    known = [
        f"{each.name}.{parameter.name}" for each in harvesters for parameter in each.parameters
    ]
    for name in names:
        if name not in known:
            raise UserError(f'No setting "{name}". These networks have: {", ".join(known)}.')


def terms_in(text: str) -> tuple[str, ...]:
    terms = tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[,\n]", text)))))
    if len(terms) > MOST_TERMS or any(len(term) > LONGEST_TERM for term in terms):
        raise UserError(f"At most {MOST_TERMS} terms of {LONGEST_TERM} characters can be tracked.")
    for term in terms:
        parts = parts_of(term)
        has_stray = any(part[0] == "#" and tag_in(part) != part for part in parts)
        if has_stray or term.count('"') % 2 or not (term.isprintable() and all(map(words, parts))):
            raise UserError(f"{term} cannot be tracked: it has a stray sign or quotation mark.")
        if any(_OPERATOR.fullmatch(part) for part in parts):
            raise UserError(
                f"{term} cannot be tracked: networks differ in their operators. Put commas between "
                "alternatives, and quotation marks around what is meant as text."
            )
    return terms


def handles_in(text: str) -> list[str]:
    given = text.replace(",", " ").split()
    return list(dict.fromkeys(networks.handle_in(each) or each.lstrip("@") for each in given))


def _handles(text: str, harvesters: list[Harvester]) -> dict[str, tuple[str, ...]]:
    """Returns the handles to follow by network. Each goes to the network whose form it has."""
    handles = handles_in(text)
    if len(handles) > MOST_HANDLES:
        raise UserError(f"At most {MOST_HANDLES:,} accounts can be followed.")
    found: dict[str, tuple[str, ...]] = {each.name: () for each in harvesters}
    for handle in handles:
        takers = [each for each in harvesters if each.network.is_handle(handle)]
        takers = takers or [each for each in harvesters if each.takes(handle)]
        if not takers:
            titles = " or ".join(each.title for each in harvesters)
            raise UserError(f'"{handle}" is not a handle on {titles}.')
        found |= {each.name: (*found[each.name], handle) for each in takers}
    for each in harvesters if handles else ():
        if not found[each.name]:
            raise UserError(f"{each.title}: none of the accounts to follow is on this network.")
    return found


def _language(text: str) -> str | None:
    if text and not re.fullmatch("[a-zA-Z]{2,3}", text):
        raise UserError(f'"{text}" is not a language code such as da or en.')
    return text.lower() or None


def _box(text: str) -> Box | None:
    if not text:
        return None
    try:
        west, south, east, north = map(float, text.replace(",", " ").split())
    except ValueError:
        west = south = east = north = 0
    if not (-180 <= west < east <= 180 and -90 <= south < north <= 90):
        raise UserError(f'"{text}" is not a box: west, south, east and north, in degrees.')
    return west, south, east, north


def _refusal(order: Order, harvester: Harvester) -> str | None:
    if order.mode not in harvester.modes:
        return f"it has no mode {order.mode}, only {', '.join(harvester.modes)}"
    if order.bbox and not harvester.has_places:
        return "its posts have no places, so a box cannot be honoured"
    if order.lang and not harvester.has_languages:
        return "its posts do not state their language"
    if order.mode in ("follow", "timeline") and not order.follow:
        return f"the mode {order.mode} needs accounts to follow"
    if order.mode in ("filter", "search") and not (
        order.track or order.bbox or harvester.is_narrow
    ):
        return f"the mode {order.mode} needs words to track"
    return None


def site_settings(harvester: Harvester, config: Config) -> dict[str, str]:
    """Returns a harvester's settings from config.yaml and the environment, which wins."""
    return {**_configured(harvester, config), **_from_environment(harvester)}


def _configured(harvester: Harvester, config: Config) -> dict[str, str]:
    section = config.settings.harvest.get(harvester.name, {})
    _check_names((f"{harvester.name}.{name}" for name in section), [harvester])
    return {name: str(value) for name, value in section.items()}


def _from_environment(harvester: Harvester) -> dict[str, str]:
    names = (each.name for each in harvester.parameters)
    values = {
        name: os.environ.get(f"SOME_REPLAY_{harvester.name}_{name}".upper()) for name in names
    }
    return {name: value for name, value in values.items() if value}


def _fill(
    order: Order, harvester: Harvester, given: dict[str, str], config: Config, is_trusted: bool
) -> None:
    site, parameters = site_settings(harvester, config), harvester.parameters
    usual = {each.name: _value(harvester, each, site.get(each.name)) for each in parameters}
    own = {
        each.name: _value(harvester, each, text)
        for each in parameters
        if (text := given.get(f"{harvester.name}.{each.name}", "").strip())
    }
    order.secrets = tuple(each.name for each in parameters if each.type == "secret")
    servers = [each for each in parameters if each.type == "url"]
    chosen, configured = usual | own, _configured(harvester, config)
    others = [each for each in servers if chosen[each.name] != usual[each.name]]
    homes = {  # the servers that the secrets in config.yaml are for
        each.name: _value(harvester, each, configured.get(each.name)) or usual[each.name]
        for each in servers
        if each.gets_secrets
    }
    order.is_guarded = bool(others) and not is_trusted
    # The site's credentials are for the site's servers. A command's environment is its own.
    if order.is_guarded and any(each.gets_secrets for each in others):
        usual |= dict.fromkeys(order.secrets)
    elif any(home not in (None, chosen[name]) for name, home in homes.items()):
        usual |= {name: _from_environment(harvester).get(name) for name in order.secrets}
    order.settings = usual | own
    for name in (each.name for each in parameters if each.is_cap):
        cap = order.settings.pop(name)
        is_capped = order.mode not in LIVE or harvester.caps_catch_up
        order.cap = int(cap) if cap and is_capped else None
    for each in parameters:
        if each.required and order.settings.get(each.name, order.cap) is None:
            raise UserError(f"{harvester.title} needs {harvester.name}.{each.name} ({each.label}).")


def _value(harvester: Harvester, parameter: Parameter, text: str | None) -> Value:
    try:
        return parameter.parse(text.strip()) if text else parameter.default
    except ValueError as expected:
        name = f"{harvester.name}.{parameter.name}"
        raise UserError(f"{harvester.title}: {name} must be {expected}.") from None
