"""`solr init`: creates the collection that solr_url names, from our configset."""

import io
import ipaddress
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from some_replay.config import bundled
from some_replay.errors import UserError
from some_replay.search.solr.client import Solr, SolrError
from some_replay.search.solr.fields import Schema

# Also the schema's name. It changes with the configset, or Solr would reuse its copy of an old one.
CONFIGSET = "some-replay-2"
_EARLIER = ("some-replay",)


def create_collection(solr: Solr, shards: int, replicas: int) -> str:
    """Creates the Solr collection unless it exists. Returns what was done, for the user."""
    url = solr.urls[0]
    name, system = url.rpartition("/")[2], solr.call("../admin/info/system")
    is_cloud = system.get("mode") == "solrcloud"
    if is_cloud:
        names = solr.call("../admin/collections", action="LIST")["collections"]
        names += solr.call("../admin/collections", action="LISTALIASES").get("aliases", {})
    else:
        names = list(solr.call("../admin/cores", action="STATUS", indexInfo="false")["status"])
    if name in names:
        if Schema.of(solr).name in _EARLIER:
            return (
                f"{url} has an earlier schema of ours, which will do for our search but not for"
                " SolrWayback. To upgrade, give solr_url a new name, then run `some-replay solr"
                " init` and `some-replay index`. Nothing was changed."
            )
        return f"{url} exists already, and its schema will do. Nothing was changed."
    if is_cloud:
        _create_in_cloud(solr, name, shards, replicas)
    elif shards > 1 or replicas > 1:
        raise UserError("--shards and --replicas need SolrCloud, and this Solr is standalone.")
    else:
        _create_core(solr, name, Path(system.get("solr_home", "")))
    return f"Created {url}. Fill it with `some-replay index`."


def _create_in_cloud(solr: Solr, name: str, shards: int, replicas: int) -> None:
    configset = f"{CONFIGSET}-{name}"
    if configset not in solr.call("../admin/configs", action="LIST")["configSets"]:
        zipped = io.BytesIO()
        with zipfile.ZipFile(zipped, "w") as archive:
            for file in (bundled("indexers") / "solr/conf").iterdir():
                archive.write(file, file.name)
        solr.call("../admin/configs", zipped.getvalue(), action="UPLOAD", name=configset)
    layout = {
        "numShards": shards,
        "replicationFactor": replicas,
        "collection.configName": configset,
    }
    solr.call(
        "../admin/collections", None, action="CREATE", name=name, waitForFinalState="true", **layout
    )


def _create_core(solr: Solr, name: str, home: Path) -> None:
    """Creates a core in standalone Solr, which takes no uploads and needs the configset on disk."""
    source, target = bundled("indexers") / "solr", home / "configsets" / CONFIGSET
    if (
        _is_this_machine(solr.urls[0])
        and home.is_absolute()
        and home.is_dir()
        and not target.exists()
    ):
        with suppress(OSError):  # then Solr does not find it, which is explained below
            shutil.copytree(source, target)
    try:
        solr.call("../admin/cores", action="CREATE", name=name, configSet=CONFIGSET)
    except SolrError as error:
        if "Could not load configuration" not in error.detail:
            raise
        raise UserError(
            f"Copy {source} to {target} on Solr's machine, then run this again."
        ) from None


def _is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
