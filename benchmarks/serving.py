"""Measures of the server: cards and CDX, pages, and a mixed load."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

import psutil
from warcio import StatusAndHeaders, WARCWriter

from benchmarks import trouble
from benchmarks.harness import Server, command, memory, ours, report, stock_pywb
from benchmarks.material import NAME, PARTS, Material
from benchmarks.tweets import Stream
from benchmarks.visitors import connect, latency, replay_paths, requests_per_second, visit

SECONDS_OF_LOAD = 4
HOURLY_WARCS, HOURS_PER_ADD = 3000, 100
SITE_CAPTURES = 20_000
WITHHELD = 10_000
PROLIFIC = 300_000  # the rank of an account that no other tweet has


def _compare(title: str, root: Path, base: Server, server: Server, rounds: int) -> None:
    for measure, paths in replay_paths(root).items():
        pairs = []
        for number in range(rounds + 1):  # the first warms them up
            load = (paths, SECONDS_OF_LOAD, f"{measure} {number}")
            pairs.append((requests_per_second(base, *load), requests_per_second(server, *load)))
        report(f"{measure}{title}", "/s", pairs[1:], "times")


def replay(material: Material, rounds: int) -> None:
    for title, root in (("", material.medium()), (" with pictures", material.illustrated())):
        with stock_pywb(root) as theirs, ours(root) as server:
            _compare(f"{title} / stock pywb", root, theirs, server, rounds)
    _whole_sites(material, rounds)


def _whole_sites(material: Material, rounds: int) -> None:
    """Lists the HTML of a site of tweets, a mixed site and one of pages only, in CPU seconds."""
    root = material.copy(material.medium())
    sites = {"twitter.com": (10, 1), "mixed.example": (SITE_CAPTURES, 4)}
    sites["pages.example"] = (SITE_CAPTURES, 1)
    with (root / "sites.warc.gz").open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for host, (captures, per_page) in sites.items():
            for n in range(captures):
                mime = "image/png" if n % per_page else "text/html"
                http = StatusAndHeaders("200 OK", [("Content-Type", mime)], "HTTP/1.1")
                url, body = f"https://{host}/files/{n}", io.BytesIO(b"content")
                writer.write_record(
                    writer.create_warc_record(url, "response", body, http_headers=http)
                )
    command("--root", root, "add", NAME, root / "sites.warc.gz")
    with stock_pywb(root) as theirs, ours(root) as server:
        for host in sites:
            path = f"/{NAME}/cdx?url={host}/*&filter=mime:text/html"
            pairs = [(_cpu(theirs, path), _cpu(server, path)) for _ in range(rounds + 1)]
            report(f"CDX, HTML of {host} / stock pywb", "CPU s", pairs[1:], "times")


def _cpu(server: Server, path: str) -> float:
    """Returns the CPU seconds that a server's processes spend on a request."""
    parent = psutil.Process(server.pid)

    def used() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children(recursive=True)))

    before = used()
    latency(server, [path])
    return used() - before


def hourly(material: Material, rounds: int) -> None:
    warcs, one, many = (
        material.small_warcs(HOURLY_WARCS),
        material.medium(),
        material.scratch("out"),
    )
    for start in range(0, HOURLY_WARCS, HOURS_PER_ADD):
        command("--root", many, "add", NAME, "--in-place", *warcs[start : start + HOURS_PER_ADD])
    with ours(one) as base, ours(many) as server:
        _compare(f", {HOURLY_WARCS:,} WARCs / one", one, base, server, rounds)


def pages(material: Material, rounds: int) -> None:
    small, large = material.small(), material.copy(material.large())
    prolific = material.tweets((PARTS + 1) * material.unit, material.unit, PROLIFIC)
    command("--root", large, "add", NAME, prolific)
    cards = replay_paths(small)["cards"]
    profile = f"/{NAME}/mp_/https://twitter.com/user"
    shown = cards[1 :: len(cards) // 100]
    urls = [path.partition("mp_/")[2] for path in shown]
    kinds = {
        "home page": [f"/{NAME}/"] * 20,
        "profiles": [f"{profile}{rank}" for rank in range(20)],
        "threads": [f"/{NAME}/_/api/thread?url={url}" for url in urls],
        "cards": shown,
    }

    def times(root: Path, most_posts: int) -> dict[str, float]:
        started = time.perf_counter()
        with ours(root) as server:
            latency(server, shown[:1])
            took = {"start and first card": 1000 * (time.perf_counter() - started)}
            took["first home page"] = latency(server, [f"/{NAME}/"])
            took["largest profile"] = latency(server, [f"{profile}{most_posts}"] * 20)
            return took | {kind: latency(server, paths) for kind, paths in kinds.items()}

    def compare(title: str) -> None:
        runs = [(times(small, 0), times(large, PROLIFIC)) for _ in range(rounds)]
        for kind in runs[0][0]:
            pairs = [(base[kind], other[kind]) for base, other in runs]
            report(f"{kind}, {title} / small", "ms", pairs, "times")

    compare("large")
    later = set(replay_paths(large)["cards"]) - set(cards)
    doomed = [path.partition("mp_/")[2] for path in sorted(later, key=lambda path: path[-9:])]
    (large / "urls.txt").write_text("\n".join(doomed[: min(WITHHELD, len(doomed) // 10)]))
    command("--root", large, "withhold", NAME, "--file", large / "urls.txt")
    compare("withheld")


def load(material: Material, rounds: int) -> None:
    """For a minute: 48 connections ask for cards, 8 for CDX and 8 search, while `add` runs.

    One more downloads small sets, and the visitors of `trouble` do their worst.
    """
    root, paths = material.copy(material.large()), replay_paths(material.small())
    trouble.write_heavy_pages(root / "heavy.warc.gz")
    command("--root", root, "add", NAME, root / "heavy.warc.gz")
    words = Stream(range(0)).words[:2000]
    searches = [f"/{NAME}/_/api/search?q={word}" for word in words if word.isascii()]
    heavy = [f"/{NAME}/_/api/search?q=is:direct", f"/{NAME}/_/api/search?q=a*"]
    lots = [material.tweets(PARTS * material.unit + n * 5000, 5000) for n in range(20)]
    mix = [paths["cards"]] * 48 + [paths["CDX exact"], paths["CDX prefix"]] * 4 + [searches] * 8
    mix.append([path.replace("api/search?", "export?format=csv&") for path in searches[-500:]])

    def keep_adding(ends: float) -> None:
        while lots and time.perf_counter() < ends:
            command("--root", root, "add", NAME, lots.pop(0))

    def download(server: Server, ends: float) -> None:
        with connect(server) as connection:
            connection.request("GET", f"/{NAME}/_/export?format=csv&q=is:direct+-is:reply")
            response = connection.getresponse()
            while time.perf_counter() < ends:
                if not response.read(2**16) or response.status != 200:
                    raise RuntimeError(f"The download ended early, with status {response.status}")

    with ours(root) as server, ThreadPoolExecutor(len(mix) + 4) as pool:
        latency(server, heavy)
        alone = visit(server, paths["cards"], 5, "alone")
        searching = pool.submit(visit, server, heavy, 5, "heavy")
        _report_delay("a heavy search", alone, visit(server, paths["cards"], 5, "search"))
        searching.result()
        exporting = pool.submit(download, server, time.perf_counter() + 5)
        _report_delay("an export", alone, visit(server, paths["cards"], 5, "export"))
        exporting.result()
        with memory(server.pid, with_files=False) as samples:
            ends = time.perf_counter() + 60
            adding = pool.submit(keep_adding, ends)
            troubles = {
                "heavy pages": pool.submit(trouble.open_heavy_pages, server, ends),
                "stalled downloads": pool.submit(trouble.stall_downloads, server, ends),
                "abandoned requests": pool.submit(trouble.abandon_searches, server, words, ends),
            }
            took = list(pool.map(lambda n: visit(server, mix[n], 60, str(n)), range(len(mix))))
        adding.result()
        beside = ", ".join(f"{done.result()} {kind}" for kind, done in troubles.items())
    print(f"mixed load: {sum(map(len, took)):,} requests, none failed; {20 - len(lots)} adds")
    print(f"  beside {beside}")
    for kind, connections in {"card": took[:48], "search": took[56:64]}.items():
        times = [each for connection in connections for each in connection]
        print(f"  a {kind} took {median(times):.0f} ms, and 99% under {_slow(times):.0f} ms")
    quarter = len(samples) // 4
    pair = median(samples[quarter : 2 * quarter]), median(samples[-quarter:])
    report("  memory, last quarter / second", "MB", [pair], "times")


def _slow(milliseconds: list[float]) -> float:
    return quantiles(milliseconds, n=100, method="inclusive")[-1]


def _report_delay(beside: str, alone: list[float], took: list[float]) -> None:
    report(
        f"slowest 1% of cards, beside {beside} / alone",
        "ms",
        [(_slow(alone), _slow(took))],
        "times",
    )
