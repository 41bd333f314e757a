"""Runs real Solr nodes and warc-indexer, from where `make solr warc-indexer` installs them."""

import base64
import hashlib
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import requests

from tests.conftest import need
from tests.driving import PROJECT, http

PREFIX = Path(os.environ.get("SOLR_PREFIX", PROJECT / ".solr"))
INDEXER = PROJECT / ".warc-indexer/run"
USER, PASSWORD = "librarian", "s3cret/p@ss"
# Solr's defaults suit a server that runs for months, and these one that runs for a minute.
_THRIFTY = {
    "GC_TUNE": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote",
    "SOLR_LOG_LEVEL": "WARN",
    "SOLR_REQUESTLOG_ENABLED": "false",
}


def _free_port():
    """One whose neighbours for ZooKeeper and for stopping are free too."""
    while True:
        port = random.SystemRandom().randrange(12_000, 30_000)
        with suppress(OSError), ExitStack() as stack:
            for offset in (-1000, 0, 1000):
                stack.enter_context(socket.create_server(("127.0.0.1", port + offset)))
            return port


class Node:
    def __init__(self, folder, *options, environment=None, scheme="http"):
        self.home, self.port = folder / "home", _free_port()
        self.url = f"{scheme}://127.0.0.1:{self.port}/solr"
        self.request_options = {}
        self.home.mkdir(parents=True, exist_ok=True)
        program = need(str(PREFIX / "bin/solr"))
        for name in ("solr.xml", "zoo.cfg"):
            shutil.copy(PREFIX / "libexec/apache-solr/server/solr" / name, self.home)
        settings = {
            "JAVA_HOME": PREFIX / "lib/jvm",
            "SOLR_JETTY_HOST": "127.0.0.1",
            "SOLR_HOST": "127.0.0.1",
            "SOLR_PID_DIR": folder,
            "SOLR_LOGS_DIR": folder,
            "SOLR_ULIMIT_CHECKS": "false",
            "SOLR_OPTS": "-Dsolr.max.booleanClauses=100000",  # as docs/solr.md asks
            **_THRIFTY,
            **(environment or {}),
        }
        command = [program, "start", "-f", "--force", "-p", self.port, "--solr-home", self.home]
        self.log = folder / "console.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, [*command, "-m", "768m", *options])),
                env={**os.environ, **{name: str(value) for name, value in settings.items()}},
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def request(self, path, body=None, **parameters):
        method = "GET" if body is None else "POST"
        options = {"params": parameters, "json": body, "timeout": 120, **self.request_options}
        response = http.request(method, f"{self.url}/{path}", **options)
        response.raise_for_status()
        return response.json()

    def wait(self):
        deadline = time.monotonic() + 180
        while True:
            with suppress(requests.RequestException):
                return self.request("admin/info/system")
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.3)

    def signal(self, number):
        os.killpg(self.process.pid, number)

    def stop(self):
        if self.process.poll() is None:
            self.signal(signal.SIGKILL)
            self.process.wait()


@contextmanager
def guarded_solr(folder):
    """Standalone, behind TLS and a password."""
    key, certificate, store = (folder / name for name in ("key.pem", "ca.pem", "store.p12"))
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    for command in (
        f"req -x509 -newkey rsa:2048 -nodes {names} -keyout {key} -out {certificate}",
        f"pkcs12 -export -inkey {key} -in {certificate} -out {store} -passout pass:secret",
    ):
        subprocess.run([need("openssl"), *command.split()], check=True, capture_output=True)
    salt = b"salt"
    hashed = hashlib.sha256(hashlib.sha256(salt + PASSWORD.encode()).digest()).digest()
    credentials = {USER: " ".join(base64.b64encode(part).decode() for part in (hashed, salt))}
    security = {"class": "solr.BasicAuthPlugin", "blockUnknown": True, "credentials": credentials}
    (folder / "home").mkdir()
    (folder / "home/security.json").write_text(json.dumps({"authentication": security}))
    tls = {
        f"SOLR_SSL_{kind}_STORE{suffix}": value
        for kind in ("KEY", "TRUST")
        for suffix, value in (("", store), ("_PASSWORD", "secret"))
    }
    node = Node(folder, environment={"SOLR_SSL_ENABLED": "true", **tls}, scheme="https")
    node.request_options = {"auth": (USER, PASSWORD), "verify": str(certificate)}
    try:
        node.wait()
        yield node
    finally:
        node.stop()


@contextmanager
def solr_cloud(folder):
    """Two nodes. The first also runs ZooKeeper."""
    with ExitStack() as stack:
        first = Node(folder / "1", "-c")
        stack.callback(first.stop)
        first.wait()
        second = Node(folder / "2", "-c", "-z", f"127.0.0.1:{first.port + 1000}")
        stack.callback(second.stop)
        second.wait()
        yield first, second


def configure(root, urls, **settings):
    root.mkdir(exist_ok=True)
    (root / "config.yaml").write_text(json.dumps({"some_replay": {"solr_url": urls, **settings}}))


def configure_guarded(root, node, core, password=PASSWORD, **settings):
    url = node.url.replace("://", f"://{USER}:{quote(password, safe='')}@")
    settings = {"solr_ca_file": node.request_options["verify"], **settings}
    configure(root, f"{url}/{core}", **settings)


def run_warc_indexer(solr_url, collection, *warcs):
    """The real program with our configuration, as docs/solr.md runs it."""
    command = [need(str(INDEXER)), "-s", solr_url, "--collection", collection, *warcs]
    # Bytecode is verified here, since that loads classes which the POM might have left out.
    environment = {**os.environ, "JDK_JAVA_OPTIONS": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
