"""An EDC and a browser, as seen from outside the portal."""

import csv
import io
import json
import math
import random
import threading
import uuid
from collections import Counter

import requests

PASSWORD = "a password for a throwaway portal"
ENDPOINTS = ({"key": "response", "preset": "recist-1.1"}, {"key": "size", "scale": "continuous", "tolerance_pct": 20})
LEVELS = ("CR", "PR", "SD", "PD")
#: Every subject's id starts with it, and no log may hold it.
SUBJECT = "zzsubject"
ROWS_PER_SUBJECT = 4

SIGN_IN = """
import json
from django.conf import settings
from django.test import Client
from apps.accounts import members, tokens
from apps.accounts.models import Organization

editor = members.with_email("editor@example.org")
editor.set_password({password!r})
editor.save()
cookies, secrets = [], []
for number in range({browsers} + {feeds}):
    is_feed = number >= {browsers}
    home = Organization.objects.get(name="CRO" if is_feed or number % 2 else "Sponsor")
    user = members.add_user(actor=None, email=f"user-{{number}}@example.org", organization=home, role="editor")
    if is_feed:
        secrets.append(tokens.add_token(actor=None, user=user, name="EDC"))
    else:
        client = Client()
        client.force_login(user)
        cookies.append({{settings.SESSION_COOKIE_NAME: client.session.session_key}})
print(json.dumps([cookies, secrets]))
"""


def accounts(portal, browsers=0, feeds=0):
    """Give the editor a password. Return signed-in browsers, every other one blinded, and API tokens."""
    cookies, tokens = json.loads(portal.python(SIGN_IN.format(password=PASSWORD, browsers=browsers, feeds=feeds)))
    sessions = [session() for _ in cookies]
    for one, own in zip(sessions, cookies, strict=True):
        one.cookies.update(own)
    return sessions, tokens


def session(token=None):
    made = requests.Session()
    made.trust_env = False
    made.headers.update(Connection="close", Authorization=token and f"Bearer {token}")
    return made


def new_study(api, code="study", endpoints=ENDPOINTS):
    study = api.call("studies/", {"code": f"{code}-{uuid.uuid4().hex[:8]}", "title": "Trial", "sponsor": "Sponsor"})
    for endpoint in endpoints:
        api.call(f"studies/{study['id']}/endpoints/", endpoint)
    return study["id"]


def reads(write, subjects, seed=""):
    """Two readers' reads of some subjects, whose ids say which write they came in."""
    chance, rows = random.Random(f"{write}{seed}"), []
    for number in range(subjects):
        level, size = chance.choice(LEVELS), chance.uniform(10, 90)
        for reader in ("R1", "R2"):
            case = {"subject": f"{SUBJECT}-{write}-{number}", "visit": "Week 8", "reader": reader}
            rows.append({**case, "endpoint": "response", "value": chance.choice((*[level] * 12, *LEVELS))})
            rows.append({**case, "endpoint": "size", "value": f"{size * chance.uniform(0.9, 1.1):.1f}"})
    return rows


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def stored_rows(portal, study):
    """Rows by write, from the table itself: the API would show a row that was stored twice only once."""
    rows = portal.query(f"SELECT subject FROM reads_read WHERE study_id = {study}")
    return Counter(subject.split("-")[1] for (subject,) in rows)


def matches_a_fresh_study(api, study):
    """Whether a new study, given the current rows in one file, comes to the same results."""
    rows, path = [], f"studies/{study}/reads/"
    while path:
        page = api.call(path)
        rows += [{name: row[name] for name in reads(0, 1)[0]} for row in page["results"]]
        path = page["next"] and page["next"].partition("/api/v1/")[2]
    fresh = new_study(api, "fresh")
    assert api.upload(fresh, "reads", as_csv(rows))["added"] == len(rows)
    return same_results(api.results(study), api.results(fresh))


class Crowd:
    """Threads that each repeat a step until told to stop. A step's error is kept, and ends only that thread."""

    def __init__(self):
        self.done, self.threads, self.errors = threading.Event(), [], []

    def repeat(self, step, pause, limit=20_000):
        def loop():
            try:
                for _ in range(limit):
                    if self.done.wait(pause * random.uniform(0.5, 1.5)):
                        return
                    step()
            except Exception as error:
                self.errors.append(repr(error))

        self.threads.append(threading.Thread(target=loop, daemon=True))
        self.threads[-1].start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.done.set()
        for thread in self.threads:
            thread.join()


def same_results(first, second):
    def cells(results):
        labels = ("metric", "endpoint", "basis", "by", "group")
        return {(*(row[label] for label in labels), name): value for row in results for name, value in row.items()}

    one, other = cells(first), cells(second)
    return one.keys() == other.keys() and all(
        value == other[key] or math.isclose(value, other[key], rel_tol=1e-9, abs_tol=1e-12)
        for key, value in one.items()
    )
