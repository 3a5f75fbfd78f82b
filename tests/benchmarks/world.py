"""Many small studies between many organizations."""

from datetime import timedelta
from itertools import count

from django.utils import timezone

from apps.accounts import organizations
from apps.jobs.runner import drain
from tests.cast import Trial, api, browser, person


class World:
    def __init__(self):
        self.admins, self.codes = {}, count(1)

    def admin(self, name):
        """Names that begin with “CRO” are CROs, and all but those that end in “private” have opted in."""
        if name not in self.admins:
            kind, share = "cro" if name.startswith("CRO") else "sponsor", not name.endswith("private")
            home = organizations.add_organization(actor=None, name=name, kind=kind, share_benchmarks=share)
            self.admins[name] = person(home, "admin")
        return self.admins[name]

    def study(self, sponsor, cro, weeks=None, *, with_cro=None, unsigned=False, ago=400, **details):
        """A charter that took `weeks`, the first `with_cro` of them with the CRO. Or it has waited so long."""
        editor, partner = self.admin(cro), self.admin(sponsor).organization
        organizations.set_partnership(actor=None, first=partner, second=editor.organization)
        trial = Trial(editor, partner, f"{sponsor}-study-{next(self.codes)}", **details)
        if weeks:
            start = timezone.localdate() - timedelta(round(7 * weeks) if unsigned else ago)
            steps = [("charter_start_agreed", "", 0), ("charter_sent", "0.1", with_cro)]
            steps.append(("charter_signed", "1.0", None if unsigned else weeks))
            rows = [
                {"event": event, "version": version, "date": start + timedelta(round(7 * after))}
                for event, version, after in steps
                if after is not None
            ]
            trial.write("milestones", rows)
        return trial

    def peers(self, *weeks, **details):
        """Studies of three sponsors in turn, all with one CRO."""
        return [self.study(f"Peer{at % 3}", "CRO-peer", each, **details) for at, each in enumerate(weeks)]

    def rows(self, name, **query):
        drain()
        return api(self.admin(name)).get("/api/v1/benchmarks/", query).json()["results"]

    def signing(self, name):
        rows = self.rows(name, metric="charter_weeks")
        return {row["cohort"]: (row["n"], row["q1"], row["median"], row["q3"]) for row in rows}

    def page(self, name, path="", **query):
        drain()
        reply = browser(self.admin(name)).get(f"/benchmarks/{path}", query)
        assert reply.status_code == 200
        return reply
