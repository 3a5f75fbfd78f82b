"""The faults. Each method breaks something, and returns once the broken part is back or on its way."""

import os
import signal
import time
from contextlib import contextmanager

from redis import Redis

from tests.deployments import Production, parents, send
from tests.servers import eventually
from tests.stress import clients
from tests.stress.disk import filled

MILESTONE = {"event": "protocol_received", "date": "2024-01-08"}


class Injector:
    def __init__(self, portal, api, chance):
        self.portal, self.api, self.chance = portal, api, chance
        #: The API paths whose status must come to say `failed`.
        self.doomed = []
        #: The slowest answer of each kind while Redis was away.
        self.slowest = {}
        self.probed_study = clients.new_study(api)

    def faults(self):
        anywhere = [
            self.kill_an_import_worker,
            self.kill_a_metrics_worker,
            self.kill_the_web_server,
            self.kill_a_web_worker,
            self.kill_everything,
            self.fill_the_disk,
            self.deliver_each_message_twice,
            self.run_a_task_that_raises,
        ]
        if not isinstance(self.portal, Production):
            return [*anywhere, self.kill_the_supervisor]
        redis = [self.stop_redis, self.freeze_redis, self.flush_redis]
        return [*anywhere, *redis, self.restart_postgresql, self.kill_postgresql]

    def kill_an_import_worker(self):
        self._kill_one(lambda: self.portal.workers("imports"))

    def kill_a_metrics_worker(self):
        self._kill_one(lambda: self.portal.workers("metrics"))

    def kill_a_web_worker(self):
        self._kill_one(lambda: self.portal.web()[1:])

    def _kill_one(self, pids):
        send([self.chance.choice(eventually(pids))])

    def kill_the_web_server(self):
        send(eventually(self.portal.web))

    def kill_the_supervisor(self):
        """Its orphans must stop by themselves, or the next `serve` finds the port taken."""
        supervisor = self.portal.services["serve"]
        first, *orphans = supervisor.pids
        supervisor.wanted = False
        send([first])
        eventually(lambda: not set(orphans) & set(parents()))
        supervisor.start()

    def kill_everything(self):
        send(self.portal.pids())

    def fill_the_disk(self):
        with filled(self.portal):
            # A database reuses space that it already has, so write until it truly has none.
            filler = {"dataset": "milestones", "dry_run": True}
            replies = (self._upload(self.probed_study, os.urandom(2**20), **filler) for _ in range(200))
            assert any(reply.status_code == 503 for reply in replies), "The full disk refused no write"
            time.sleep(1.5)

    def deliver_each_message_twice(self):
        flag = self.portal.folder / "duplicates"
        flag.touch()
        time.sleep(1.5)
        flag.unlink()

    def run_a_task_that_raises(self):
        self._doom("raise", "analysis")
        self._doom("raise", "import")

    def run_a_task_that_kills_its_worker(self):
        self._doom("die", "import")

    def _doom(self, how, kind):
        study = clients.new_study(self.api, f"{how}-{kind}", endpoints=())
        if kind == "analysis":
            self.api.call(f"studies/{study}/milestones/", {"rows": [MILESTONE]})
            self.doomed.append(f"studies/{study}/results/")
            return
        upload = self._upload(study, clients.as_csv([MILESTONE]), dataset="milestones").json()["id"]
        self.doomed.append(f"studies/{study}/imports/{upload}/")

    def _upload(self, study, content, **options):
        with clients.session(self.api.token) as edc:
            url = f"{self.portal.url}/api/v1/studies/{study}/imports/"
            return edc.post(url, options, files={"file": ("file.csv", content)})

    def stop_redis(self):
        self.portal.services["redis"].stop(signal.SIGTERM)
        self._use_the_portal()
        self.portal.services["redis"].start()

    def freeze_redis(self):
        pids = eventually(lambda: self.portal.services["redis"].pids)
        send(pids, signal.SIGSTOP)
        self._use_the_portal()
        send(pids, signal.SIGCONT)

    def flush_redis(self):
        eventually(lambda: self.portal.is_healthy("redis"))
        self.redis().flushall()

    def redis(self):
        return Redis.from_url(self.portal.env["REDIS_URL"], socket_timeout=5)

    def restart_postgresql(self):
        self.portal.services["postgres"].stop(signal.SIGINT)
        time.sleep(1)
        self.portal.services["postgres"].start()

    def kill_postgresql(self):
        send(self.portal.services["postgres"].pids)

    def _use_the_portal(self):
        time.sleep(2.5)  # past the time-out of the broker's sockets
        url, browser = self.portal.url, clients.session()
        browser.get(f"{url}/accounts/login/")
        form = {"login": "editor@example.org", "password": clients.PASSWORD}
        with self._timed("sign-in"):
            token = {"csrfmiddlewaretoken": browser.cookies["portal_csrf"]}
            assert browser.post(f"{url}/accounts/login/", form | token, allow_redirects=False).status_code == 302
        with self._timed("page"):
            assert browser.get(f"{url}/studies/{self.probed_study}/", allow_redirects=False).status_code == 200
        with self._timed("small write"):
            self.api.call(f"studies/{self.probed_study}/reads/", {"rows": clients.reads(self.chance.random(), 1)})

    @contextmanager
    def _timed(self, what):
        began = time.monotonic()
        yield
        self.slowest[what] = max(self.slowest.get(what, 0), time.monotonic() - began)
