"""The two ways to run the portal, as local processes that come back when they die, as under systemd or Docker."""

import os
import re
import secrets
import signal
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg
import yaml

from tests.servers import COMMAND, OPENER, POSTGRES_OWNER, Portal, eventually, free_port, init_postgres, program

ROOT = Path(__file__).parent.parent


def parents():
    """The parent of every living process."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                found[int(stat.parent.name)] = int(parent)
    return found


def children(pid):
    return [child for child, parent in parents().items() if parent == pid]


def family(*pids):
    found, every = list(pids), parents()
    for pid in found:
        found += [child for child, parent in every.items() if parent == pid]
    return found


def send(pids, number=signal.SIGKILL):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


class Service:
    def __init__(self, command, log, **options):
        self.command, self.log, self.options = command, log, options
        self.wanted, self.process, self.lock = True, None, threading.Lock()
        self.tend()

    def tend(self):
        with self.lock:
            if self.wanted and (self.process is None or self.process.poll() is not None):
                with self.log.open("a") as log:
                    self.process = subprocess.Popen(
                        self.command, stdout=log, stderr=log, start_new_session=True, **self.options
                    )

    @property
    def pids(self):
        """Its process, and then that one's descendants."""
        return family(self.process.pid) if self.process.poll() is None else []

    def stop(self, number=signal.SIGKILL):
        with self.lock:
            self.wanted = False
        send(self.pids if number == signal.SIGKILL else self.pids[:1], number)
        return self.process.wait(60)

    def start(self):
        self.wanted = True
        self.tend()


class Deployment(Portal):
    """Logs go in `folder`, and whatever the portal and its database store goes in `disk`."""

    def __init__(self, folder, disk, **env):
        super().__init__(folder, **env)
        self.disk, self.services, self.ended = Path(disk), {}, threading.Event()
        self.env |= {"PORTAL_DATA_DIR": str(self.disk / "data"), "TMPDIR": str(self.disk)}

    def __enter__(self):
        try:
            threading.Thread(target=self._tend, daemon=True).start()
            self.launch()
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.ended.set()
        for name, service in reversed(self.services.items()):
            send(service.pids, signal.SIGCONT)
            # Killed outright, PostgreSQL would leave its shared memory behind.
            service.stop(signal.SIGQUIT if name == "postgres" else signal.SIGKILL)

    def _tend(self):
        while not self.ended.wait(0.2):
            for service in list(self.services.values()):
                service.tend()

    def wait_until_ready(self):
        eventually(lambda: OPENER.open(f"{self.url}/healthz", timeout=5).read(), 120)

    def pids(self):
        return [pid for service in self.services.values() for pid in service.pids]


class Embedded(Deployment):
    """`metrics-portal serve` on SQLite."""

    title = "SQLite, `serve`"

    def launch(self):
        start = [COMMAND, "serve", "--port", str(self.port)]
        self.services["serve"] = Service(start, self.folder / "server.log", env=self.env, cwd=self.folder)

    def query(self, statement):
        with closing(sqlite3.connect(f"file:{self.disk}/data/portal.sqlite3?mode=ro", uri=True)) as connection:
            return connection.execute(statement).fetchall()

    def web(self):
        """Gunicorn's master, which is the one part with children, and then its workers."""
        parts = [family(pid) for pid in children(self.services["serve"].process.pid)]
        return next((pids for pids in parts if len(pids) > 1), [])

    def workers(self, queue):
        beating = self.query(f"SELECT process FROM jobs_heartbeat WHERE role = '{queue}'")
        return list({int(process.rpartition(":")[2]) for (process,) in beating} & set(self.pids()))


class Production(Deployment):
    """The commands and variables of docker-compose.yml, with loopback ports for its host names."""

    title = "PostgreSQL and Redis, the compose file's commands"

    def __init__(self, folder, disk, **dotenv):
        super().__init__(folder, disk)
        self.ports = {"postgres": free_port(), "redis": free_port()}
        self.dotenv = {name: secrets.token_hex(32) for name in REQUIRED_SECRETS} | {"PORTAL_URL": self.url} | dotenv
        self.compose = yaml.safe_load(self._as_local((ROOT / "docker-compose.yml").read_text()))["services"]
        self.base_env = self.env | {"PORTAL_LISTEN": f"127.0.0.1:{self.port}", "PGPORT": str(self.ports["postgres"])}
        self.env = self.env_of("migrate")

    def _as_local(self, text):
        text = re.sub(r"(?<!\$)\$\{(\w+):[?-]([^}]*)\}", lambda found: self.dotenv.get(found[1], found[2]), text)
        for written, local in {
            "$$": "$",
            "postgres:5432": f"127.0.0.1:{self.ports['postgres']}",
            "redis:6379": f"127.0.0.1:{self.ports['redis']}",
            "redis-cli": f"redis-cli -p {self.ports['redis']}",
            "127.0.0.1:8000": f"127.0.0.1:{self.port}",
        }.items():
            text = text.replace(written, local)
        return text

    def env_of(self, container):
        """Each container has a data folder of its own, so none can rely on another's files."""
        service = self.compose[container.partition("-")[0]]
        path = os.pathsep.join([str(COMMAND.parent), str(Path(program("initdb")).parent), os.environ["PATH"]])
        own = {"PATH": path, "PORTAL_DATA_DIR": str(self.disk / container)}
        return self.base_env | (self.dotenv if "env_file" in service else {}) | service["environment"] | own

    def _start(self, container, *arguments, log="server.log", **options):
        command = [*self.compose[container.partition("-")[0]]["command"], *arguments]
        options = {"env": self.env_of(container), "cwd": self.folder, **options}
        self.services[container] = Service(command, self.folder / log, **options)

    def launch(self):
        self._start_postgres()
        self._start("redis", "--bind", "127.0.0.1", "--port", str(self.ports["redis"]), log="redis.log")
        migrate = self.compose["migrate"]["command"]
        subprocess.run(migrate, env=self.env, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        for name, service in self.compose.items():
            if "migrate" in service.get("depends_on", {}):
                replicas = service.get("deploy", {}).get("replicas")
                for container in [f"{name}-{number + 1}" for number in range(replicas)] if replicas else [name]:
                    self._start(container)

    def _start_postgres(self):
        """What the image's entry point does on a first start."""
        given = self.compose["postgres"]["environment"]
        user, cluster, password = given["POSTGRES_USER"], self.disk / "postgres", self.disk / "password"
        cluster.mkdir()
        password.write_text(given["POSTGRES_PASSWORD"])
        place = init_postgres(cluster, self.ports["postgres"], "-U", user, "-A", "scram-sha-256", "--pwfile", password)
        self._start("postgres", *place, log="postgres.log", **POSTGRES_OWNER)
        first = self.env["DATABASE_URL"].rpartition("/")[0] + "/postgres"
        with eventually(lambda: psycopg.connect(first, autocommit=True)) as connection:
            connection.execute(f"CREATE DATABASE {user}")

    def is_healthy(self, container):
        form, *words = self.compose[container.partition("-")[0]]["healthcheck"]["test"]
        command = ["sh", "-c", *words] if form == "CMD-SHELL" else words
        return subprocess.run(command, env=self.env_of(container), capture_output=True).returncode == 0

    def query(self, statement):
        with psycopg.connect(self.env["DATABASE_URL"], connect_timeout=5) as connection:
            return connection.execute(statement).fetchall()

    def web(self):
        pids = self.services["web"].pids
        return pids if len(pids) > 1 else []

    def workers(self, queue):
        return [pid for name, service in self.services.items() if name.startswith(queue) for pid in service.pids]


REQUIRED_SECRETS = ("PORTAL_SECRET_KEY", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
MODES = {"embedded": Embedded, "production": Production}


@contextmanager
def scratch():
    """A folder that PostgreSQL's user can enter, which pytest's own are not."""
    with tempfile.TemporaryDirectory(prefix="portal-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)
