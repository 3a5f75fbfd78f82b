"""`make load`: dashboard users and EDC writers at once, then a check of every write and result."""

import argparse
import itertools
import random
import re
import statistics
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tests.deployments import MODES, scratch
from tests.servers import eventually
from tests.stress import clients
from tests.stress.command import for_each_mode

FIRST_SUBJECTS = 300
#: Between the middle and the last fifth of the run.
MAX_GROWTH = 1.1


@dataclass
class Outcome:
    seconds: dict = field(default_factory=lambda: defaultdict(list))
    megabytes: list = field(default_factory=list)
    breaches: list = field(default_factory=list)
    settled_in: float = 0

    def timed(self, what, send, *arguments, **options):
        began = time.monotonic()
        reply = send(*arguments, timeout=60, allow_redirects=False, **options)
        self.seconds[what].append(time.monotonic() - began)
        if reply.status_code not in (200, 202):
            self.breaches.append(f"{reply.url} answered {reply.status_code}")
        return reply


class Edc:
    """Mostly sends a new subject. Every tenth write corrects an earlier one, and every fiftieth is a file."""

    def __init__(self, name, url, study, token, outcome):
        self.name, self.study, self.outcome = name, study, outcome
        self.url, self.session = f"{url}/api/v1/studies/{study}/", clients.session(token)
        self.numbers, self.added, self.last = itertools.count(1), Counter(), []

    def write(self):
        number = next(self.numbers)
        write = f"{self.name}x{number}"
        if number % 50 == 25:
            rows = clients.reads(write, 50)
            file = {"file": ("reads.csv", clients.as_csv(rows))}
            self.outcome.timed("upload", self.session.post, f"{self.url}imports/", {"dataset": "reads"}, files=file)
            self.added[write] = len(rows)
            return
        if number % 10 == 0:
            write = f"{self.name}x{number - 1}"
        body = {"rows": clients.reads(write, 1, seed=number), "reason": "Corrected at the source"}
        counts = self.outcome.timed("write", self.session.post, f"{self.url}reads/", json=body).json()
        same = [row for row in body["rows"] if row in self.last]
        expected = (0, len(body["rows"]) - len(same)) if number % 10 == 0 else (len(body["rows"]), 0)
        assert (counts["added"], counts["changed"]) == expected, f"Write {write} was counted as {counts}"
        self.added[write] += sum(expected)
        self.last = body["rows"]


def tabs(browser, url, study):
    """The pages that this user's overview of the study offers."""
    bars = re.findall(r'<nav class="tabs.*?</nav>', browser.get(f"{url}/studies/{study}/").text, re.DOTALL)
    assert bars, "The overview has no tabs"
    return re.findall(r'href="([^"]+)"', "".join(bars))


def megabytes(pids):
    """Proportional set size, which counts a shared page once."""
    total = 0
    for pid in pids:
        with suppress(OSError, TypeError):
            total += int(re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)[1])
    return total / 1024


def run(mode, folder, seconds=300, users=50, writers=8):
    outcome = Outcome()
    with scratch() as disk, MODES[mode](folder, disk) as portal:
        api = portal.editor()
        browsers, tokens = clients.accounts(portal, users, writers)
        studies = [clients.new_study(api) for _ in range(writers // 2 + 1)]
        for study in studies:
            api.upload(study, "reads", clients.as_csv(clients.reads("first", FIRST_SUBJECTS)))
            api.results(study)
        # Half of the writers share the first study.
        shared = itertools.chain(studies[1:], itertools.repeat(studies[0]))
        edcs = [Edc(number, portal.url, next(shared), token, outcome) for number, token in enumerate(tokens)]
        pages = [["/", *(tab for study in studies for tab in tabs(one, portal.url, study))] for one in browsers[:2]]

        def look(browser, paths):
            outcome.timed("page", browser.get, portal.url + random.choice(paths))

        with clients.Crowd() as crowd:
            for browser, paths in zip(browsers, itertools.cycle(pages)):
                crowd.repeat(partial(look, browser, paths), 2)
            for edc in edcs:
                crowd.repeat(edc.write, 0.5)
            crowd.repeat(lambda: outcome.megabytes.append(megabytes(portal.pids())), seconds / 100)
            time.sleep(seconds)
        outcome.breaches += crowd.errors
        check_the_end(portal, api, studies, edcs, outcome)
    return outcome


def check_the_end(portal, api, studies, edcs, outcome):
    stopped = time.monotonic()
    eventually(lambda: portal.query("SELECT count(*) FROM jobs_job WHERE study_id IS NOT NULL") == [(0,)], 120)
    outcome.settled_in = time.monotonic() - stopped
    for study in studies:
        first = Counter(first=FIRST_SUBJECTS * clients.ROWS_PER_SUBJECT)
        if clients.stored_rows(portal, study) != sum((edc.added for edc in edcs if edc.study == study), first):
            outcome.breaches.append(f"Study {study}: the stored rows aren't those that were acknowledged")
        if not clients.matches_a_fresh_study(api, study):
            outcome.breaches.append(f"Study {study}: results differ from a recomputation")
    # A locked database is logged as a warning or an error, wherever it strikes.
    outcome.breaches += [line for line in portal.log.splitlines() if re.search('"level": "(?!INFO)', line)]


def report(title, outcome):
    """Print the figures, and return whether they keep the promises."""
    print(f"\n{title}")
    for what, seconds in sorted(outcome.seconds.items()):
        median, high, most = (1000 * sorted(seconds)[round((len(seconds) - 1) * share)] for share in (0.5, 0.95, 1))
        print(f"  {len(seconds):6,} × {what}: median {median:.0f} ms, 95% {high:.0f} ms, most {most:.0f} ms")
    size = len(outcome.megabytes) // 5
    fifths = [statistics.mean(outcome.megabytes[part * size : (part + 1) * size]) for part in range(5)]
    print(f"  Memory by fifths of the run: {', '.join(f'{mean:.0f}' for mean in fifths)} MB")
    print(f"  Results were current {outcome.settled_in:.1f} s after the last write")
    print(f"  Breaches: {len(outcome.breaches)}", *outcome.breaches[:20], sep="\n    ", flush=True)
    return not outcome.breaches and fifths[4] <= fifths[2] * MAX_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300, help="for each mode")
    parser.add_argument("--users", type=int, default=50)
    parser.add_argument("--writers", type=int, default=8)
    for_each_mode("load", parser, run, report)


if __name__ == "__main__":
    main()
