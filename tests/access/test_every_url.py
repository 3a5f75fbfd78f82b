"""Walks every URL as every role. A new view is covered without being added here."""

import base64
import io
import re
import zipfile
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.staticfiles import finders
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from apps.accounts import invitations, tokens
from apps.accounts.models import Invitation, Token
from apps.imports.models import Upload
from apps.jobs.runner import drain
from apps.metrics.declarations import ANALYSES
from apps.records.datasets import DATASETS
from apps.records.models import Batch, Record
from apps.records.store import all_rows
from tests.access.markers import SECRET, fill_all
from tests.cast import Trial, api, browser, person

PLOTLY = Path(finders.find("plotly/plotly.min.js")).read_bytes()  # reports carry it, and it is slow to search
TENANT = "zztenant"
#: Parts of the URL that are secrets in themselves, or an outside library's.
UNGUESSABLE = {"secret": ["unknown"], "uidb36": ["0"], "provider_id": ["unknown"]}
PUBLIC = re.compile(r"/(accounts/|join/|api/v1/schema/)")


@pytest.fixture
def world(cast):
    trial = Trial(cast.cro_editor, cast.sponsor, f"{TENANT}-code", f"{TENANT}-title", indication=f"{TENANT}-indication")
    offered = fill_all(trial)
    drain()
    invitations.invite(actor=cast.cro_admin, organization=cast.cro, email=f"{TENANT}@example.org", role="viewer")
    tokens.add_token(actor=None, user=cast.cro_editor, name=f"{TENANT}-token")
    values = {
        **UNGUESSABLE,
        "study_id": [trial.id],
        "name": list(DATASETS),
        "version": list(Batch.objects.exclude(file=None).values_list("version", flat=True)[:2]),
        "upload_id": list(Upload.objects.values_list("pk", flat=True)[:3]),
        "member_id": [cast.cro_editor.pk],
        "organization_id": [cast.cro.pk],
        "invitation_id": [Invitation.objects.get().pk],
        "token_id": [Token.objects.get(name__contains=TENANT).pk],
        **offered,
    }
    return trial, sorted(set(urls(get_resolver().url_patterns, values, trial)))


def urls(patterns, values, trial, inherited=(), namespace=""):
    for pattern in patterns:
        names = (*inherited, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from urls(pattern.url_patterns, values, trial, names, inner)
            continue
        assert pattern.name, f"Name {pattern}, so that it can be walked"
        plain = [name for name in names if name != "row_id"]
        assert set(plain) <= set(values), f"Offer values for {pattern} from a module in markers/"
        for chosen in product(*(values[name] for name in plain)):
            kwargs = dict(zip(plain, chosen, strict=True))
            if "row_id" in names:
                kwargs["row_id"] = all_rows(DATASETS[kwargs["name"]], trial.id).first().pk
            yield reverse(namespace + pattern.name, kwargs=kwargs)


def unpacked(content):
    """The content, and whatever it holds as a zip or as base64."""
    found = content = content.replace(PLOTLY, b"")
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            found += b"".join(unpacked(archive.read(name)) for name in archive.namelist())
    for run in re.findall(rb"[A-Za-z0-9+/]{16,}={0,2}", content):
        with suppress(ValueError):
            found += base64.b64decode(run)
    return found


def queries(path):
    if re.search(r"/reports/cuts/\d+/$", path):
        return [f"?topic={key}" for key in ANALYSES]
    return ["", "?endpoint=size"] if "/studies/" in path else [""]


def walk(user, paths, method="get", **limits):
    """Yield each URL, its status, and everything in its reply, in lower case."""
    clients = (browser(user), api(user, **limits)) if user else (Client(), Client())
    for path, query in ((one, query) for one in paths for query in (queries(one) if method == "get" else [""])):
        if path == "/accounts/logout/" or (limits and not path.startswith("/api/v1/")):
            continue
        reply = getattr(clients[path.startswith("/api/v1/")], method)(path + query)
        text = unpacked(reply.getvalue()) + str(dict(reply.headers)).encode()
        yield path, reply.status_code, text.decode(errors="replace").lower()


def test_the_markers_fill_every_dataset_and_reach_those_who_may_see_them(cast, world):
    trial, paths = world
    assert set(trial.access().study.dataset_versions) == set(DATASETS)
    replies = list(walk(cast.cro_admin, paths))
    assert [path for path, status, _ in replies if status >= 500] == []
    everything = "".join(text for *_, text in replies)
    for kind in ("subject", "reader", "reason", "file", "value"):
        assert f"{SECRET}-{kind}" in everything
    assert all(f"{TENANT}{rest}" in everything for rest in ("-code", "-token", "@example.org"))


@pytest.mark.one_database
def test_blinded_users_receive_nothing_that_is_blinded(cast, world):
    trial, paths = world
    for user in (cast.sponsor_viewer, cast.sponsor_editor, cast.sponsor_admin):
        replies = list(walk(user, paths))
        assert [path for path, status, text in replies if SECRET in text or status >= 500] == []
        assert any(path == trial.url and status == 200 for path, status, _ in replies)


@pytest.mark.one_database
def test_a_managing_sponsors_editor_is_blinded_too(cast, world):
    trial, paths = world
    type(trial.access().study).objects.update(manager=cast.sponsor)
    for user in (cast.sponsor_editor, cast.cro_viewer):
        assert [path for path, status, text in walk(user, paths) if SECRET in text or status >= 500] == []


def test_outsiders_get_404_and_learn_nothing(cast, world):
    trial, paths = world
    unlisted = person(cast.cro, "editor", "unlisted", all_studies=False)
    other = Trial(cast.cro_editor, cast.sponsor, "OTHER")
    walks = [
        walk(user, paths, method) for user in (cast.rival, cast.site_admin, unlisted) for method in ("get", "post")
    ]
    for replies in (*walks, walk(cast.cro_editor, paths, study_id=other.id)):
        for path, status, text in replies:
            assert not re.search(f"{TENANT}|{SECRET}", text), path
            assert status == 404 or (status < 500 and str(trial.id) not in path), path


def test_only_a_few_pages_answer_without_signing_in(world):
    for path, status, text in walk(None, world[1]):
        assert TENANT not in text
        assert PUBLIC.match(path) or status in (302, 401), path


@pytest.mark.one_database
def test_those_who_may_not_write_change_nothing_by_posting(cast, world):
    trial, paths = world
    own = [path for path in paths if str(trial.id) in path]
    version = trial.access().study.version
    for user, limits in ((cast.cro_viewer, {}), (cast.sponsor_admin, {}), (cast.cro_editor, {"read_only": True})):
        with transaction.atomic():
            for path, status, _ in walk(user, own, "post", **limits):
                assert status < 500, path
                assert status in (403, 404, 405) or not path.startswith("/api/"), path
        assert trial.access().study.version == version


def test_every_model_of_rows_is_a_dataset():
    records = {model for model in apps.get_models() if issubclass(model, Record)}
    assert records == {dataset.model for dataset in DATASETS.values()}
