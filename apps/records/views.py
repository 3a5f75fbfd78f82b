"""The pages that every dataset gets."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from apps.accounts.forms import posted
from apps.records import datasets, listing, store, undoing
from apps.records.datasets import DATASETS, Dataset
from apps.records.downloads import attachment
from apps.records.forms import RecordForm, WriteForm
from apps.records.keys import key_words
from apps.records.planning import Write
from apps.records.problems import Rejected
from apps.records.table import Table
from apps.studies.access import Access, study_view

PAGE_SIZE = 100


@study_view
def index(request: HttpRequest, access: Access) -> HttpResponse:
    counts = store.row_counts(access)
    listed = [(d, counts.get(d.name, 0), d.readable(access), d.writable(access)) for d in DATASETS.values()]
    context = {
        "access": access,
        "groups": {
            "Data": [entry for entry in listed if not entry[0].is_setting],
            "Settings": [entry for entry in listed if entry[0].is_setting],
        },
        "titles": {name: dataset.title for name, dataset in DATASETS.items()},
        "writable": [name for name, dataset in DATASETS.items() if dataset.writable(access)],
        "undone": undoing.undone(access.study.pk),
        "page": Paginator(store.batches_for(access), 25).get_page(request.GET.get("page")),
    }
    return render(request, "records/index.html", context)


@study_view
def rows(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    dataset = datasets.named(name)
    try:
        page = listing.page(access, dataset, request.GET, PAGE_SIZE)
    except Rejected:
        return redirect(request.path)
    used = [c for c in dataset.columns.values() if any(row[c.name] not in ("", None) for row in page.rows)]
    context = {
        "access": access,
        "dataset": dataset,
        "writable": dataset.writable(access),
        "total": store.row_counts(access).get(name, 0),
        "filters": [(dataset.columns[key], request.GET.get(key, "")) for key in dataset.key],
        "columns": used,
        "rows": [(row["id"], [column.to_words(row[column.name]) for column in used]) for row in page.rows],
        "cursor": page.cursor,
    }
    return render(request, "records/rows.html", context)


@study_view
def export(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    try:
        return listing.as_csv(access, datasets.named(name), request.GET)
    except Rejected:
        return redirect("dataset", access.study.pk, name)


@study_view
def add(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    dataset = datasets.named(name)
    dataset.require_writer(access)
    form = RecordForm(posted(request), access, dataset, request.GET.dict(), correcting=False)
    if form.save():
        return _done(request, access, dataset, f"Saved the {dataset.noun}.")
    context = {"access": access, "form": form, "title": f"New {dataset.noun}", "lead": dataset.about, "submit": "Save"}
    return render(request, "form_page.html", context)


@study_view
def record(request: HttpRequest, access: Access, name: str, row_id: int) -> HttpResponse:
    """A record's history and, for editors, the forms that correct or withdraw it."""
    dataset = datasets.named(name)
    dataset.require_reader(access)
    all_rows = store.all_rows(dataset, access.study.pk)
    asked = get_object_or_404(all_rows, pk=row_id)
    key = {column: getattr(asked, column) for column in dataset.key}
    versions = list(all_rows.filter(**key).order_by("-batch").values())
    latest = versions[0]
    if latest["id"] != row_id:
        if request.method == "POST":
            messages.error(
                request, f"Someone changed this {dataset.noun} meanwhile. Nothing was saved: check it first."
            )
        return redirect("record", access.study.pk, name, latest["id"])
    cells = {column.name: column.to_cell(latest[column.name]) for column in dataset.columns.values()}
    withdrawing = "withdraw" in request.POST
    correction = RecordForm(None if withdrawing else posted(request), access, dataset, cells, correcting=True)
    withdrawal = WriteForm(request.POST if withdrawing else None, prefix="withdrawal")
    if request.method == "POST":
        dataset.require_writer(access)
    if correction.save():
        return _done(request, access, dataset, f"Saved the {dataset.noun}.")
    if withdrawal.is_valid():
        write = Write(access, dataset, withdraw=Table.of([key]), reason=withdrawal.cleaned_data["reason"])
        if withdrawal.store(write):
            return _done(request, access, dataset, f"Withdrew the {dataset.noun}.")
    context = {
        "access": access,
        "dataset": dataset,
        "name": key_words(dataset, key.values()),
        "withdrawn": latest["withdrawn"],
        "columns": [dataset.columns[column] for column in dataset.values],
        "history": _history(access, dataset, versions),
        "correction": correction if dataset.writable(access) else None,
        "withdrawal": withdrawal,
    }
    return render(request, "records/record.html", context)


def _history(access: Access, dataset: Dataset, versions: list[dict[str, Any]]) -> list[dict[str, Any]]:
    batches = store.batches_for(access).filter(version__in=[row["batch"] for row in versions])
    history = []
    for batch, row, before in zip(batches, versions, [*versions[1:], None], strict=True):
        fresh = before is None or before["withdrawn"]
        cells = [
            (dataset.columns[name].to_words(row[name]), before is not None and row[name] != before[name])
            for name in dataset.values
        ]
        action = "Withdrawn" if row["withdrawn"] else "Added" if fresh else "Corrected"
        history.append({"batch": batch, "action": action, "cells": cells})
    return history


@study_view
def undo(request: HttpRequest, access: Access, version: int) -> HttpResponse:
    batch = get_object_or_404(store.batches_for(access), version=version)
    dataset = datasets.named(batch.dataset)
    dataset.require_writer(access)
    form = WriteForm(posted(request))
    if form.is_valid():
        try:
            done, kept = undoing.undo(access, batch, form.cleaned_data["reason"])
        except Rejected as rejected:
            form.show(rejected)
        else:
            counts = done.counts
            words = f"{counts['withdrawn']:,} withdrawn, {counts['added'] + counts['changed']:,} put back"
            rest = f", {kept:,} left as a later change made them" if kept else ""
            messages.success(request, f"Undid version {version}: {words}{rest}.")
            return redirect("datasets", access.study.pk)
    return render(request, "records/undo.html", {"access": access, "batch": batch, "dataset": dataset, "form": form})


@study_view
def source_file(request: HttpRequest, access: Access, version: int) -> HttpResponse:
    """A file may hold more than this study's rows, such as another sponsor's, so it stays with those who sent it."""
    access.require_unblinded()
    batch = get_object_or_404(store.batches_for(access), version=version)
    if batch.file is None:
        raise Http404("That batch came from no file.")
    if batch.user.organization_id != access.user.organization_id:
        raise PermissionDenied(f"Only {batch.user.organization}, which uploaded this file, can download it.")
    return attachment(batch.file.name, "application/octet-stream", bytes(batch.file.content))


def _done(request: HttpRequest, access: Access, dataset: Dataset, message: str) -> HttpResponse:
    messages.success(request, message)
    back = request.GET.get("next", "")
    if back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None):
        return redirect(back)
    return redirect("dataset", access.study.pk, dataset.name)
