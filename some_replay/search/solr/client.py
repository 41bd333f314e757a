"""The connection to Solr. No message or log line from here holds a credential."""

import logging
import os
import re
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import msgspec
import pysolr
import requests

from some_replay.config import Config
from some_replay.errors import UnavailableError, UserError
from some_replay.search.query import TOO_MANY_WORDS

Result = TypeVar("Result")

pysolr.LOG.setLevel(logging.CRITICAL)  # it would log what visitors search for

WRITING_PATIENCE = 12  # a batch or a commit may take this many times as long as a search


class SolrError(UnavailableError):
    """Its message is for visitors. `detail` names the server, and is for its operators."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(f"Search is unavailable: {cause}.", detail)

    @property
    def for_operators(self) -> str:
        return f"{self.detail}."


class Solr:
    def __init__(self, config: Config) -> None:
        settings = config.settings
        self.urls, self._auth = list(config.solr_urls), config.solr_credentials
        self.timeout = settings.solr_timeout
        self._session = requests.Session()
        self._session.trust_env = False  # or the environment's certificates would replace ours
        self._session.verify = True
        if ca_file := settings.solr_ca_file or os.environ.get("REQUESTS_CA_BUNDLE"):
            if not (config.root / ca_file).exists():
                raise UserError(f"The certificates for Solr are not at {config.root / ca_file}.")
            self._session.verify = str(config.root / ca_file)
        self._session.hooks["response"].append(_check_status)

    def select(self, request: dict[str, Any], *, patient: bool = False) -> dict[str, Any]:
        """Runs a request of Solr's JSON API."""
        # A library's own handler may have other defaults. With macros on, `${x}` would not be text.
        plain = {"defType": "lucene", "expandMacros": "false", "facet": "false", "hl": "false"}
        parameters = {
            "json": msgspec.json.encode(request).decode(),
            "shards.tolerant": "false",
            **plain,
        }
        results = self._on_any_node(lambda solr: solr.search(None, **parameters), patient)
        if results.raw_response.get("responseHeader", {}).get("partialResults"):
            raise SolrError("Solr gave only part of the answer", "Solr gave partial results")
        return dict(results.raw_response)

    def add(self, documents: Collection[bytes]) -> None:
        """Each is JSON already."""
        if documents:
            body = b"[%b]" % b",".join(documents)
            self._on_any_node(lambda solr: solr.post(body), True)

    def delete(self, **what: Any) -> None:
        self._on_any_node(lambda solr: solr.delete(**what), True)

    def commit(self) -> None:
        self._on_any_node(lambda solr: solr.commit(), True)

    def call(self, path: str, data: bytes | None = None, **parameters: Any) -> dict[str, Any]:
        """An API that pysolr lacks. The path is under the collection, or with `../` beside it."""

        def send(solr: Any) -> Any:
            base = solr.url.rpartition("/")[0] if path.startswith("../") else solr.url
            return self._session.request(
                "POST" if data else "GET",
                f"{base}/{path.removeprefix('../')}",
                params={"wt": "json", **parameters},
                data=data,
                headers={"Content-Type": "application/octet-stream"} if data else {},
                auth=solr.auth,
                timeout=solr.timeout,
            ).json()

        return dict(self._on_any_node(send, path.startswith("../")))

    def _on_any_node(self, act: Callable[[Any], Result], patient: bool) -> Result:
        """Tries each URL in turn. The one that answers is tried first the next time."""
        timeout = self.timeout * (WRITING_PATIENCE if patient else 1)
        for url in list(self.urls):
            solr = _Client(
                url, timeout=(self.timeout, timeout), auth=self._auth, session=self._session
            )
            try:
                result = act(solr)
            except (pysolr.SolrError, requests.RequestException, ValueError) as error:
                failure = _explain(url, error)
            else:
                self.urls.sort(key=url.__ne__)
                return result
        raise failure from None


class _Client(pysolr.Solr):  # type: ignore[misc]
    def search(self, q: str | None, **parameters: Any) -> Any:
        """pysolr always sends `q`, which Solr would take instead of the query in the JSON."""
        return self.results_cls(msgspec.json.decode(self._select(parameters)))

    def post(self, documents: bytes) -> None:
        self._update(documents, clean_ctrl_chars=False, solrapi="JSON")


def _check_status(response: requests.Response, **_: Any) -> None:
    response.raise_for_status()  # pysolr would leave only a sentence of it


def _explain(url: str, error: BaseException) -> SolrError:
    if isinstance(error, pysolr.SolrError):
        error = error.__context__ or error
    response, said = getattr(error, "response", None), ""
    if isinstance(error, requests.Timeout):
        cause = "Solr took too long to answer"
    elif isinstance(error, requests.exceptions.SSLError):
        cause = "no verified TLS connection to Solr could be made"
    elif response is None:
        cause = "Solr cannot be reached"
    else:
        found = re.search(r'"msg"\s*:\s*"((?:[^"\\]|\\.)*)', response.text)
        said = f" ({found[1][:300]})" if found else ""
        if re.search("TooManyClauses|TooManyNestedClauses|maxClauseCount", response.text):
            raise UserError(TOO_MANY_WORDS) from None
        cause = {
            401: "Solr refused the credentials",
            403: "Solr refused the credentials",
            404: "Solr has no such collection; `some-replay solr init` creates it",
        }.get(response.status_code, f"Solr answered with status {response.status_code}")
    return SolrError(cause, f"{url}: {cause}{said}")
