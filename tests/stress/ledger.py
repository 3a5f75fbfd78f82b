"""One study's writer and witness: what the portal acknowledged, and what it may therefore show."""

import itertools
import sqlite3
import time
from contextlib import suppress

import psycopg
import requests

from tests.servers import eventually
from tests.stress import clients


class Ledger:
    """Every write has the same number of new subjects, so part of one shows as a remainder."""

    def __init__(self, portal, api, breaches, by_file, size=5):
        self.portal, self.breaches, self.by_file = portal, breaches, by_file
        self.study, self.token = clients.new_study(api), api.token
        self.size = size
        self.numbers = map(str, itertools.count())
        self.number = next(self.numbers)
        #: Writes that the portal said it had stored, and files that it said it would import.
        self.stored, self.promised = set(), {}
        self.highest_n = 0

    def ask(self, method, path, **options):
        """The answer, or None if the portal was away."""
        with suppress(requests.RequestException), clients.session(self.token) as session:
            reply = session.request(
                method, f"{self.portal.url}/api/v1/studies/{self.study}/{path}", timeout=60, **options
            )
            if reply.ok:
                return reply.json()
            self.expect(reply.status_code == 503, f"{method} {path} answered {reply.status_code}")
        return None

    def expect(self, holds, otherwise):
        if not holds:
            self.breaches.append(f"Study {self.study}: {otherwise}")

    def write(self):
        if not self.by_file:
            # Like an EDC, it sends the same rows until it has an answer.
            if self.ask("POST", "reads/", json={"rows": clients.reads(self.number, self.size)}):
                self.stored.add(self.number)
                self.number = next(self.numbers)
        elif len(self.promised) < 2:
            number = next(self.numbers)
            file = ("reads.csv", clients.as_csv(clients.reads(number, self.size)))
            if upload := self.ask("POST", "imports/", data={"dataset": "reads"}, files={"file": file}):
                self.promised[upload["id"]] = number

    def watch(self):
        """Check what the portal shows now. Return whether it has caught up."""
        self._watch_imports()
        with suppress(sqlite3.OperationalError, psycopg.OperationalError):
            [(rows,)] = self.portal.query(f"SELECT count(*) FROM reads_read WHERE study_id = {self.study}")
            self.expect(rows % (self.size * clients.ROWS_PER_SUBJECT) == 0, f"part of a write was visible: {rows} rows")
        owed, idle = len(self.stored) * self.size, not self.promised
        if not (reply := self.ask("GET", "results/?metric=kappa&endpoint=response")):
            return False
        n = max((row["n"] for row in reply["results"]), default=0)
        self.expect(n % self.size == 0, f"results covered part of a write: n = {n}")
        self.expect(n >= self.highest_n, f"results went back from n = {self.highest_n} to {n}")
        self.expect(reply["status"] != "current" or n >= owed, f"results with n = {n} of {owed} passed as current")
        self.expect(reply["status"] != "failed", "a sound analysis failed")
        self.highest_n = n
        return idle and reply["status"] == "current"

    def _watch_imports(self):
        for upload, number in list(self.promised.items()):
            report = self.ask("GET", f"imports/{upload}/")
            if report and report["status"] not in ("queued", "running"):
                outcome = report["status"], report["added"]
                self.expect(outcome == ("done", self.size * clients.ROWS_PER_SUBJECT), f"an import ended as {outcome}")
                self.stored.add(number)
                del self.promised[upload]

    def go_through(self):
        """Make one write, and wait until it shows in current results."""
        eventually(lambda: self.write() or self.promised or self.stored)
        eventually(lambda: time.sleep(0.1) or self.watch())

    def audit(self):
        found, whole = clients.stored_rows(self.portal, self.study), self.size * clients.ROWS_PER_SUBJECT
        self.expect(self.stored <= set(found), f"acknowledged writes were lost: {self.stored - set(found)}")
        self.expect(set(found.values()) <= {whole}, f"writes were cut or doubled: {found}")
