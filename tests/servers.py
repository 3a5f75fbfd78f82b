"""PostgreSQL, Redis and the portal itself, as throwaway processes on loopback.

`python -m tests.servers COMMAND...` runs the command with TEST_DATABASE_URL pointing at a fresh PostgreSQL.
"""

import glob
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psycopg

COMMAND = Path(sys.executable).with_name("metrics-portal")
OPENER = build_opener(ProxyHandler({}))
# PostgreSQL refuses to run as root.
POSTGRES_OWNER = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}
SET_UP = """
from django.core.management import call_command
call_command("add_organization", "Sponsor", "--kind", "sponsor")
call_command("add_organization", "CRO", "--kind", "cro", "--partner", "Sponsor")
call_command("add_user", "editor@example.org", "--organization", "CRO", "--role", "editor")
call_command("add_token", "editor@example.org")
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(name):
    found = sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))[-1:] or [shutil.which(name)]
    if not found[0]:
        raise RuntimeError(f"This needs {name}. `.ci/run` shows what to install.")
    return found[0]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, psycopg.OperationalError):
            if outcome := condition():
                return outcome
        time.sleep(0.03)
    raise TimeoutError(f"Still not so after {seconds} s")


def init_postgres(folder, port, *options):
    """Make a cluster in an empty folder. Return the arguments that serve it on loopback alone."""
    if POSTGRES_OWNER:
        shutil.chown(folder, POSTGRES_OWNER["user"])
    setup = [program("initdb"), "-D", folder, "-E", "UTF8", "--no-locale", "--no-sync", *options]
    subprocess.run(setup, check=True, capture_output=True, **POSTGRES_OWNER)
    return ["-D", str(folder), "-p", str(port), "-h", "127.0.0.1", "-k", ""]


@contextmanager
def postgres(durable=False):
    """Yield the URL of a new server's first database."""
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        place = init_postgres(folder, port, "-U", "portal", "-A", "trust")
        start = [program("postgres"), *place, *([] if durable else ["-F", "--autovacuum=off"])]
        with subprocess.Popen(start, stderr=subprocess.DEVNULL, **POSTGRES_OWNER) as server:
            try:
                url = f"postgres://portal@127.0.0.1:{port}/postgres"
                eventually(lambda: psycopg.connect(url).close() is None)
                yield url
            finally:
                server.send_signal(signal.SIGQUIT)


def new_database(server_url):
    name = f"portal_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


@contextmanager
def redis():
    port = free_port()
    start = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(start, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()


class Portal:
    """`metrics-portal serve` with an empty data folder, for a `with` block."""

    def __init__(self, folder, *options, command=COMMAND, **env):
        self.folder, self.options, self.command, self.port = Path(folder), options, command, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith(("DJANGO_", "PORTAL_", "DATABASE_", "REDIS_", "EMAIL_"))
        }
        self.env = {**inherited, "PORTAL_DATA_DIR": str(self.folder / "data"), **env}

    def __enter__(self):
        with (self.folder / "server.log").open("a") as log:
            start = [self.command, "serve", "--port", str(self.port), *self.options]
            self.process = subprocess.Popen(
                start, env=self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        try:
            eventually(
                lambda: self.process.poll() is not None or OPENER.open(f"{self.url}/healthz", timeout=5).read(), 120
            )
            assert self.process.poll() is None, self.log
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def run(self, *words):
        done = subprocess.run(
            [self.command, *map(str, words)], env=self.env, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def python(self, source):
        """Run code inside the portal, and return the last line that it prints."""
        return self.run("shell", "--no-imports", "--command", source).rstrip().rpartition("\n")[2]

    def editor(self):
        """Set up a sponsor and a CRO with the portal's commands, and return the API as the CRO's editor."""
        return Api(self.url, self.python(SET_UP).split()[-1])


class Api:
    """A client that, like an EDC, has only HTTP."""

    def __init__(self, url, token):
        self.url, self.token = url, token

    def send(self, path, body=None, content_type="application/json"):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        try:
            with OPENER.open(Request(f"{self.url}/api/v1/{path}", body, headers), timeout=120) as reply:
                return json.load(reply)
        except HTTPError as error:
            raise AssertionError(f"{path}: {error.code} {error.read()[:500]}") from None

    def call(self, path, payload=None):
        return self.send(path, None if payload is None else json.dumps(payload).encode())

    def study(self, *endpoints):
        study = self.call("studies/", {"code": uuid.uuid4().hex[:8], "title": "Trial", "sponsor": "Sponsor"})["id"]
        for endpoint in endpoints:
            self.call(f"studies/{study}/endpoints/", endpoint)
        return study

    def upload(self, study, dataset, content, name="file.csv"):
        """Upload a file, and wait for its report."""
        edge = uuid.uuid4().hex
        part = f'--{edge}\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n'
        head = part % ("dataset", "") + dataset + "\r\n" + part % ("file", f'; filename="{name}"')
        body = head.encode() + content + f"\r\n--{edge}--\r\n".encode()
        upload = self.send(f"studies/{study}/imports/", body, f"multipart/form-data; boundary={edge}")["id"]
        return self.settled(f"studies/{study}/imports/{upload}/", ("queued", "running"))

    def results(self, study, query=""):
        reply = self.settled(f"studies/{study}/results/?{query}", ("computing",))
        assert reply["status"] == "current"
        return reply["results"]

    def settled(self, path, busy):
        return eventually(lambda: (reply := self.call(path))["status"] not in busy and reply, 300)


if __name__ == "__main__":
    with postgres() as database_url:
        sys.exit(subprocess.run(sys.argv[1:], env={**os.environ, "TEST_DATABASE_URL": database_url}).returncode)
