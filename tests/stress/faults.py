"""`make faults`: break the portal again and again while it imports and computes, and check that nothing is lost."""

import argparse
import random
import re
import statistics
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from tests.deployments import MODES, ROOT, Production
from tests.servers import eventually
from tests.stress import clients
from tests.stress.command import for_each_mode
from tests.stress.disk import small_disk
from tests.stress.injector import Injector
from tests.stress.ledger import Ledger

RESUME_SECONDS = 30
ANSWER_SECONDS = 1


@dataclass
class Outcome:
    injected: Counter = field(default_factory=Counter)
    breaches: list = field(default_factory=list)
    ledgers: list = field(default_factory=list)
    #: For each round, from its last fault's repair until every import is done and every result current.
    recoveries: list = field(default_factory=list)
    #: For each fault, from its repair until a file sent afterwards shows in current results.
    resumptions: list = field(default_factory=list)
    slowest: dict = field(default_factory=dict)
    interrupted: int = 0


def run(mode, folder, count=None, per_round=7, lease=20, seed=0, only=""):
    """With no count, each kind of fault is injected once."""
    hooks = {"DJANGO_SETTINGS_MODULE": "tests.stress.settings", "PYTHONPATH": str(ROOT)}
    hooks |= {"DUPLICATES_FLAG": str(folder / "duplicates"), "PORTAL_LEASE_SECONDS": str(lease)}
    outcome, chance = Outcome(), random.Random(seed)
    with small_disk() as disk, MODES[mode](folder, disk, **hooks) as portal:
        api = portal.editor()
        clients.accounts(portal)
        injector = Injector(portal, api, chance)
        kinds = [fault for fault in injector.faults() if re.search(only, fault.__name__)]
        assert kinds, f"No fault of this mode has {only} in its name"
        # This one comes first, since it takes several leases to give up.
        plan = [] if only else [injector.run_a_task_that_kills_its_worker]
        while len(plan) < (count or len(kinds)):
            plan += chance.sample(kinds, len(kinds))
        plan = plan[:count]
        for first in range(0, len(plan), per_round):
            play_round(portal, api, plan[first : first + per_round], outcome)
        check_the_end(portal, api, injector, outcome)
    return outcome


def play_round(portal, api, faults, outcome):
    ledger_of = partial(Ledger, portal, api, outcome.breaches)
    ledgers = [ledger_of(by_file, 250 if by_file else 5) for by_file in (True, True, False, False)]
    # Each has a study of its own, where no dead worker's lease is in the way.
    newcomers = [ledger_of(by_file=True) for _ in faults]
    with clients.Crowd() as witnesses, clients.Crowd() as writers:
        for ledger in ledgers:
            writers.repeat(ledger.write, 0.4)
            witnesses.repeat(ledger.watch, 0.4)
        time.sleep(1)
        for fault, newcomer in zip(faults, newcomers, strict=True):
            fault()
            repaired = time.monotonic()
            newcomer.go_through()  # before the next fault, whose restarts could hide a worker that is stuck
            outcome.resumptions.append(time.monotonic() - repaired)
            outcome.injected[fault.__name__.replace("_", " ")] += 1
    eventually(lambda: time.sleep(0.2) or all(ledger.watch() for ledger in ledgers), 120)
    outcome.recoveries.append(time.monotonic() - repaired)
    outcome.breaches += writers.errors + witnesses.errors
    outcome.ledgers += ledgers
    print(f"{outcome.injected.total()} faults; caught up in {outcome.recoveries[-1]:.1f} s", file=sys.stderr)


def check_the_end(portal, api, injector, outcome):
    for path in injector.doomed:
        status = api.settled(path, ("queued", "running", "computing"))["status"]
        if status != "failed":
            outcome.breaches.append(f"A task that always crashes ended as {status}")
    for ledger in outcome.ledgers:
        ledger.audit()
        same = not ledger.stored or clients.matches_a_fresh_study(api, ledger.study)
        ledger.expect(same, "results differ from a recomputation")
    if isinstance(portal, Production):
        # The workers would get by without Redis, so see that each is back to waiting for messages.
        workers = len(portal.workers("imports") + portal.workers("metrics"))
        eventually(lambda: sum(client["cmd"] == "brpop" for client in injector.redis().client_list()) >= workers)
    elif portal.query("PRAGMA integrity_check") != [("ok",)]:
        outcome.breaches.append("SQLite's integrity check failed")
    portal.run("verify")
    logs = "".join(path.read_text() for path in portal.folder.glob("*.log"))
    if clients.SUBJECT in logs or api.token in logs:
        outcome.breaches.append("A log holds a subject or a token")
    retried = [line for line in logs.splitlines() if '"Job done"' in line and '"attempt": 1,' not in line]
    outcome.interrupted = len(retried) + logs.count("An outage interrupted the job")
    outcome.slowest = injector.slowest


def report(title, outcome):
    """Print the figures, and return whether they keep the promises."""
    if "kill everything" in outcome.injected and not outcome.interrupted:
        outcome.breaches.append("No fault struck a running job, so the run shows nothing")
    files = sum(len(ledger.stored) for ledger in outcome.ledgers if ledger.by_file)
    writes = sum(len(ledger.stored) for ledger in outcome.ledgers) - files
    print(f"\n{title}: {outcome.injected.total()} faults in {len(outcome.recoveries)} rounds")
    for name, count in sorted(outcome.injected.items()):
        print(f"  {count:4} × {name}")
    print(f"  Acknowledged: {writes:,} API writes and {files:,} imports. Jobs cut short: {outcome.interrupted}")
    print(f"  Caught up in: median {statistics.median(outcome.recoveries):.1f} s, most {max(outcome.recoveries):.1f} s")
    print(f"  New work went through in at most {max(outcome.resumptions):.1f} s")
    for what, seconds in outcome.slowest.items():
        print(f"  Slowest {what} without Redis: {seconds:.2f} s")
    print(f"  Breaches: {len(outcome.breaches)}", *outcome.breaches[:20], sep="\n    ", flush=True)
    in_time = max(outcome.recoveries + outcome.resumptions) <= RESUME_SECONDS
    in_time &= max(outcome.slowest.values(), default=0) <= ANSWER_SECONDS
    return in_time and not outcome.breaches


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=105, help="faults in each mode")
    parser.add_argument("--lease", type=float, default=20, help="seconds; a shorter lease makes a quicker run")
    parser.add_argument("--only", default="", help="only faults whose name matches, such as redis or disk|twice")
    parser.add_argument("--seed", type=int, default=0)
    for_each_mode("faults", parser, run, report)


if __name__ == "__main__":
    main()
