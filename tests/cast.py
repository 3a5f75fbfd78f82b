"""The cast of every test: a sponsor and a CRO that share a study, and a rival pair that has no part in it."""

from functools import cached_property

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from rest_framework.test import APIClient

from apps.accounts import members, organizations, tokens
from apps.jobs.runner import drain
from apps.metrics import presenter
from apps.metrics.figures import first
from apps.records import store
from apps.records.datasets import DATASETS
from apps.records.ingest import ingest
from apps.records.planning import Write
from apps.records.table import Table
from apps.studies.access import open_study
from apps.studies.details import create_study

RESPONSE = {"key": "response", "preset": "recist-1.1"}
SIZE = {"key": "size", "scale": "continuous", "tolerance_pct": 20}


def partners(sponsor_name, cro_name):
    sponsor = organizations.add_organization(actor=None, name=sponsor_name, kind="sponsor")
    cro = organizations.add_organization(actor=None, name=cro_name, kind="cro")
    organizations.set_partnership(actor=None, first=sponsor, second=cro)
    return sponsor, cro


def person(organization, role, name="", **fields):
    name = name or f"{organization}-{role}".lower().replace(" ", "-")
    return members.add_user(actor=None, email=f"{name}@example.org", organization=organization, role=role, **fields)


def browser(user):
    client = Client()
    client.force_login(user)
    return client


def api(user, **limits):
    token = tokens.add_token(actor=None, user=user, name="Test", **limits)
    client = APIClient(headers={"Authorization": f"Bearer {token}"})
    client.default_format = "json"
    return client


def reads_of(endpoint, **by_reader):
    """`reads_of("size", R1=[10, 12], R2=[11, None])`: a subject for each position, and no read for None."""
    return [
        {"subject": f"{number:03}", "endpoint": endpoint, "reader": reader, "value": value}
        for reader, values in by_reader.items()
        for number, value in enumerate(values, 1)
        if value is not None
    ]


class Trial:
    """A study, as the editor who created it handles it."""

    def __init__(self, editor, partner, code="TRIAL-1", title="A trial", **details):
        self.editor = editor
        self.id = create_study(actor=editor, partner=partner.name, code=code, title=title, **details).study.pk
        self.url, self.api_url = f"/studies/{self.id}/", f"/api/v1/studies/{self.id}/"

    def access(self, user=None):
        return open_study(user or self.editor, self.id)

    @cached_property
    def api(self):
        return api(self.editor)

    @cached_property
    def browser(self):
        return browser(self.editor)

    def write(self, dataset, rows=(), withdraw=(), user=None, dry_run=False, **options):
        write = Write(self.access(user), DATASETS[dataset], Table.of(rows), Table.of(withdraw), **options)
        return ingest(write, dry_run=dry_run)

    def upload(self, dataset, content, name="file.csv", **options):
        """Upload over the API, run the workers, and return the import's report."""
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        reply = self.api.post(f"{self.api_url}imports/", {"dataset": dataset, "file": file, **options}, "multipart")
        assert reply.status_code == 202, reply.json()
        drain()
        return self.api.get(f"{self.api_url}imports/{reply.json()['id']}/").json()

    def rows(self, dataset, version=None):
        declared = DATASETS[dataset]
        return list(store.rows_for(self.access(), declared, version).order_by(*declared.key).values(*declared.columns))

    def figures(self, user=None, **filters):
        drain()
        return presenter.figures(self.access(user), **filters)

    def figure(self, metric, user=None, **labels):
        return first(self.figures(user), metric, **labels)
