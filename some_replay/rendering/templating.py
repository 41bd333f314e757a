"""Finds templates: the collection's own, then the site's, then ours, then pywb's."""

from collections.abc import MutableMapping
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import (
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    PackageLoader,
    PrefixLoader,
    Template,
)

from some_replay.config import Config, bundled
from some_replay.rendering import formats
from some_replay.rendering.compiling import DIRECT, generator

STATIC = Path(__file__).parents[1] / "web" / "static"


class _Environment(Environment):
    code_generator_class: Any = staticmethod(generator)

    @cached_property
    def _unchanging(self) -> dict[str, Template]:
        return {}

    def get_template(self, name: Any, parent: Any = None, globals: Any = None) -> Template:
        if (template := self._unchanging.get(name)) is None:
            template = super().get_template(name, parent, globals)
            if template.filename in DIRECT:
                self._unchanging[name] = template
        return template

    def make_globals(self, own: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        return {**self.globals, **(own or {})}  # Jinja's ChainMap slows every `import`


class Templates:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._environments: dict[str, Environment] = {}
        self.pywb: Any = None  # its Jinja environment, whose helpers its own templates need

    def render(self, collection: str, template: str, /, **values: object) -> str:
        if collection not in self._environments:
            self._environments[collection] = self._environment(collection)
        return self._environments[collection].get_template(template).render(values)

    def _environment(self, collection: str) -> Environment:
        config, ours = self._config, FileSystemLoader(bundled("templates"))
        owners = [config.collections_dir / collection] if collection else []
        folders = [owner / config.pywb.templates_dir for owner in (*owners, config.root)]
        loaders = [FileSystemLoader(folders), ours, PackageLoader("pywb")]
        environment = _Environment(
            # An override can extend the template it replaces, as "default/NAME".
            loader=ChoiceLoader([PrefixLoader({"default": ours}), *loaders]),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.i18n"],
        )
        if self.pywb:
            environment.globals.update(self.pywb.globals)
            environment.filters.update(self.pywb.filters)
        environment.filters.update(formats.FILTERS)
        return environment
