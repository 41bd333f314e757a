"""Finds templates: the collection's own, then the site's, then ours, then pywb's."""

from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, PrefixLoader

from some_replay.config import Config, bundled
from some_replay.rendering import formats

STATIC = Path(__file__).parents[1] / "web" / "static"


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
        environment = Environment(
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
