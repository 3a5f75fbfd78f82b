import json
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils.http import urlencode

from apps.imports import skipped, uploads
from apps.imports.forms import ConfirmForm, EndpointsForm, UploadForm
from apps.imports.mapping_form import MappingForm
from apps.imports.models import SkippedRow, Status, Submission, Upload
from apps.records import datasets, undoing
from apps.records.downloads import csv_response
from apps.records.problems import Problem, Rejected
from apps.studies.access import Access, study_view

ERRORS_SHOWN = 200
MOVED_ON = "This preview has changed since you opened it. Nothing was stored: check it again."


@study_view
def imports(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_editor()
    form = UploadForm(request, access)
    if form.is_valid():
        file, dataset = form.cleaned_data.pop("file"), datasets.named(form.cleaned_data.pop("dataset"))
        # The preview passes over bad rows so as to count the rest. Confirming it takes a tick if there are any.
        options = {**form.cleaned_data, "is_guided": True, "dry_run": True, "skip_invalid": True}
        try:
            upload = uploads.submit(access=access, dataset=dataset, name=file.name, content=file.read(), **options)
        except Rejected as rejected:
            form.add_error(None, rejected.problems[0].message)
        else:
            return redirect("import", access.study.pk, upload.pk)
    earlier = uploads.uploads_for(access).defer(*Upload.DETAILS)
    context = {
        "access": access,
        "form": form,
        "titles": {name: dataset.title for name, dataset in datasets.DATASETS.items()},
        "sources": earlier.exclude(source="").order_by("source").values_list("source", flat=True).distinct()[:50],
        "waiting": skipped.waiting(access).count(),
        "undone": undoing.undone(access.study.pk),
        "page": Paginator(earlier, 20).get_page(request.GET.get("page")),
    }
    return render(request, "imports/index.html", context)


@study_view
def report(request: HttpRequest, access: Access, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(uploads.uploads_for(access), pk=upload_id)
    dataset, guiding = datasets.named(upload.dataset), uploads.may_guide(access, upload)
    forms = {}
    if guiding and upload.dry_run and not upload.is_busy:
        forms = _preview_forms(request, access, upload)
    if request.method == "POST":
        if not guiding:
            raise PermissionDenied("Only the editor who uploaded a file can change or confirm its preview.")
        if not forms or _act(request, access, upload, forms):
            return redirect(request.path)
    error_columns = {error["column"] for error in upload.errors}
    context = {
        "access": access,
        "upload": upload,
        "dataset": dataset,
        "outcome": upload.outcome,
        "understood": upload.understood,
        "errors": upload.errors[:ERRORS_SHOWN],
        "error_columns": error_columns,
        "forms": forms,
        # An error on every row would only say again that the endpoints are missing.
        "endpoints_first": "endpoints" in forms
        and "confirm" not in forms
        and (upload.status == Status.DONE or error_columns == {"endpoint"}),
        "writable": dataset.writable(access),
        "is_undone": upload.batch in undoing.undone(access.study.pk),
        "mapping": json.dumps(upload.mapping, ensure_ascii=False) if upload.mapping else "",
        "saved": upload.mapping_from_id and uploads.uploads_for(access).filter(pk=upload.mapping_from_id).first(),
    }
    return render(request, "imports/report.html", context)


def _preview_forms(request: HttpRequest, access: Access, upload: Upload) -> dict[str, Any]:
    data = {request.POST.get("action"): request.POST}
    forms: dict[str, Any] = {"mapping": MappingForm(data.get("mapping"), access, upload)}
    if upload.understood.get("missing_endpoints"):
        forms["endpoints"] = EndpointsForm(data.get("endpoints"), upload)
    bad = upload.outcome["skipped_by_cause"].get("invalid", 0)
    if upload.status == Status.DONE and not (bad and upload.outcome["skipped"] == upload.outcome["rows"]):
        words = f"Import the good rows, and list the {bad:,} bad row{pluralize(bad)} on the study" if bad else ""
        forms["confirm"] = ConfirmForm(data.get("confirm"), upload.outcome["needs_reason"], words)
    return forms


def _act(request: HttpRequest, access: Access, upload: Upload, forms: dict[str, Any]) -> bool:
    """Do what the posted form asks. Return False if it has errors to show."""
    action = request.POST.get("action", "")
    # The forms' fields are numbered, so they only mean what the person meant on the preview that they saw.
    if request.POST.get("round") != str(upload.round):
        messages.error(request, MOVED_ON)
    elif action == "afresh":
        uploads.run_again(upload, mapping={}, mapping_from=None)
    elif action not in forms or not forms[action].is_valid():
        return False
    elif action == "mapping":
        uploads.run_again(upload, **forms[action].cleaned_data)
    elif action == "endpoints":
        if not forms[action].save(access):
            return False
        uploads.run_again(upload)
    else:
        uploads.run_again(upload, dry_run=False, reason=forms[action].cleaned_data["reason"])
    return True


@study_view
def errors_csv(request: HttpRequest, access: Access, upload_id: int) -> HttpResponse:
    return errors_file(get_object_or_404(uploads.uploads_for(access), pk=upload_id))


def errors_file(submission: Submission) -> HttpResponse:
    return csv_response("errors", Problem._fields, (Problem(**error) for error in submission.errors))


@study_view
def template(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    return csv_response(f"{name} template", datasets.named(name).columns, [])


@study_view
def skipped_rows(request: HttpRequest, access: Access) -> HttpResponse:
    rows = skipped.waiting(access)
    if request.method == "POST":
        ids = [pk for pk in request.POST.getlist("row") if pk.isascii() and pk.isdigit() and len(pk) < 18]
        count = skipped.dismiss(access, rows if "all" in request.POST else rows.filter(pk__in=ids))
        messages.success(request, f"Dismissed {count:,} row{pluralize(count)}.")
        return redirect(request.path)
    listed = rows.select_related("upload__file").only(
        "dataset", "row", "cells", "message", "upload__created_at", "upload__file__name"
    )
    if request.GET.get("format") == "csv":
        return _skipped_file(list(listed))
    page = Paginator(listed, 100).get_page(request.GET.get("page"))
    lines = ((row, datasets.DATASETS[row.dataset], urlencode({**row.cells, "next": request.path})) for row in page)
    return render(request, "imports/skipped.html", {"access": access, "page": page, "lines": lines})


def _skipped_file(rows: list[SkippedRow]) -> HttpResponse:
    """Their cells under the dataset's own column names, so that the mended file imports."""
    names = list(
        dict.fromkeys(name for row in rows for name in datasets.DATASETS[row.dataset].columns if name in row.cells)
    )
    lines = ([*map(row.cells.get, names), row.dataset, row.upload.file.name, row.row, row.message] for row in rows)
    return csv_response("skipped rows", [*names, "from dataset", "from file", "from row", "problem"], lines)
