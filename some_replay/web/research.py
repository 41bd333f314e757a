"""The statistics page, and downloads."""

from pywb.apps.wbrequestresponse import WbResponse

from some_replay import times
from some_replay.errors import UnavailableError, UserError
from some_replay.exports import FORMATS, is_installed
from some_replay.exports.job import Job
from some_replay.reading.searching import MAX_LIMIT, TOP
from some_replay.reading.statistics import KINDS, Figures
from some_replay.search import editing
from some_replay.web.downloads import Download, DownloadReport
from some_replay.web.site import STRICT_POLICY, Visit, explain

MOST_AT_ONCE = 2  # downloads, in one worker

_FIELDS = {"tags": "hashtag", "mentions": "mention", "domains": "domain", "languages": "lang"}


def figures(visit: Visit) -> Figures:
    kinds = visit.every("kind") or KINDS
    return visit.reader.statistics.of(
        visit.args.get("q", ""), kinds, visit.number("top", TOP, MAX_LIMIT)
    )


def stats(visit: Visit) -> WbResponse:
    query = visit.args.get("q", "").strip()
    try:
        found = figures(visit)
    except UserError as error:
        return visit.page("stats.html", explain(error)[0], query=query, error=str(error))

    def search(kind: str, value: str) -> str:
        """For the posts that the value was counted in, where the query language can say that."""
        if kind == "authors_by_replies":
            part = editing.operator("to", value)
        elif kind == "links":
            part = editing.operator("link", value)
        elif kind in _FIELDS or kind == "authors_by_tweets":
            part = editing.facet_filter(_FIELDS.get(kind, "author"), value)
        else:
            return visit.links.own("go", q=f"@{value}")
        return visit.links.search(editing.with_parts(query, "is:direct", part))

    return visit.page("stats.html", query=query, figures=found, search=search)


def offered(visit: Visit, total: int) -> dict[str, str]:
    """The formats that so many posts can be downloaded in, and what each is."""
    is_allowed = total and visit.reader.gate.allows_download(total)
    return {name: FORMATS[name].summary for name in FORMATS if is_allowed and is_installed(name)}


def job_of(visit: Visit, format_: str) -> Job:
    args = visit.args
    options = {name: args.get(name) for name in ("columns", "network")}
    job = Job(visit.reader, format_, args.get("q", ""), DownloadReport(visit.environ), **options)
    visit.reader.gate.check_download(job.total)
    return job


def export(visit: Visit) -> WbResponse:
    job, running = job_of(visit, visit.required("format")), visit.site.downloads
    if len(running) >= MOST_AT_ONCE:
        raise UnavailableError("Other downloads are under way. Try again in a little while.")
    name = f"{visit.name}-{times.timestamp(job.started)}.{job.format.suffix}"
    about = visit.links.own("api/export", format=job.name, q=job.query)
    headers = [
        ("Content-Disposition", f'attachment; filename="{name}"'),
        ("Link", f'<{about}>; rel="describedby"'),
        ("Content-Security-Policy", STRICT_POLICY),
        ("X-Content-Type-Options", "nosniff"),
        ("Cache-Control", "no-store"),
        ("X-Accel-Buffering", "no"),
    ]
    return WbResponse.bin_stream(Download(job, running), job.format.mime, "200 OK", headers)
