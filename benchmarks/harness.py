"""Runs programs and servers, and times them."""

import http.client
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

PROGRAMS = Path(sys.executable).parent
CONNECTIONS = 32


def timed(program: str, *arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([PROGRAMS / program, *map(str, arguments)], check=True)
    return time.perf_counter() - started


@contextmanager
def serving(root: Path, program: str, *arguments: str) -> Iterator[int]:
    """Gives its port, once that is open."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [str(PROGRAMS / program), *arguments, "--port", str(port)]
    with (root / f"{program}.log").open("w") as log:
        server = subprocess.Popen(command, cwd=root, stdout=log, stderr=log)
    try:
        while not _is_open(port):
            if server.poll() is not None:
                raise RuntimeError((root / f"{program}.log").read_text())
            time.sleep(0.2)
        yield port
    finally:
        server.terminate()
        server.wait()


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def requests_per_second(port: int, paths: list[str], seconds: float, seed: str) -> float:
    """For random ones of the paths. Every answer must be a 200 with a body."""
    started = time.perf_counter()

    def ask(number: int) -> int:
        choose, count = random.Random(f"{seed} {number}").choice, 0
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
            while time.perf_counter() < started + seconds:
                connection.request("GET", path := choose(paths))
                response = connection.getresponse()
                if not response.read() or response.status != 200:
                    raise RuntimeError(f"{path} gave {response.status}, or nothing")
                count += 1
        return count

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return sum(pool.map(ask, range(CONNECTIONS))) / (time.perf_counter() - started)
