import io

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.accounts.forms import posted
from apps.accounts.permissions import signed_in
from apps.acquisition.datasets import AMENDMENTS
from apps.imports.forms import ConfirmForm
from apps.imports.models import Status
from apps.imports.views import ERRORS_SHOWN, MOVED_ON, errors_file
from apps.records.downloads import attachment
from apps.studies.details import creator_organization
from apps.trackers import importing, titles
from apps.trackers.forms import ColumnsForm, TrackerForm
from apps.trackers.models import Tracker

ACTIONS = {"new": "New studies", "updated": "Updated", "unchanged": "Unchanged", "errors": "With errors"}


def _own(request: HttpRequest) -> QuerySet[Tracker]:
    return Tracker.objects.filter(user=signed_in(request)).select_related("file").defer("file__content")


def trackers(request: HttpRequest) -> HttpResponse:
    organization = creator_organization(signed_in(request))
    form = TrackerForm(posted(request), request.FILES or None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        return redirect("tracker", importing.submit(signed_in(request), file.name, file.read()).pk)
    page = Paginator(_own(request).defer("errors", "report"), 20).get_page(request.GET.get("page"))
    return render(request, "trackers/index.html", {"form": form, "page": page, "kind": organization.other_kind.label})


def tracker(request: HttpRequest, tracker_id: int) -> HttpResponse:
    upload = get_object_or_404(_own(request), pk=tracker_id)
    organization = creator_organization(signed_in(request))
    data, columns, confirm = {request.POST.get("action"): request.POST}, None, None
    counts = upload.report.get("counts", {})
    if upload.dry_run and not upload.is_busy:
        columns = ColumnsForm(data.get("mapping"), upload, organization)
        if upload.status == Status.DONE:
            leaving_out = "Import the studies without errors, and leave the others as they are" if upload.errors else ""
            confirm = ConfirmForm(data.get("confirm"), upload.report["needs_reason"], leaving_out)
            confirm.fields["reason"].help_text = "Kept in each changed study's history, so name no other study."
    if request.method == "POST":
        if request.POST.get("round") != str(upload.round):
            if columns:
                messages.error(request, MOVED_ON)
            return redirect(request.path)
        if columns and columns.is_valid():
            importing.run_again(upload, mapping=columns.mapping())
            return redirect(request.path)
        if confirm and confirm.is_valid():
            importing.run_again(upload, dry_run=False, reason=confirm.cleaned_data["reason"])
            return redirect(request.path)
    context = {
        "upload": upload,
        "errors": upload.errors[:ERRORS_SHOWN],
        "counts": {words: counts.get(name, 0) for name, words in ACTIONS.items()},
        "changes": counts.get("new", 0) + counts.get("updated", 0),
        "columns": columns,
        "confirm": confirm,
    }
    return render(request, "trackers/tracker.html", context)


def errors_csv(request: HttpRequest, tracker_id: int) -> HttpResponse:
    return errors_file(get_object_or_404(_own(request), pk=tracker_id))


def template(request: HttpRequest) -> HttpResponse:
    import xlsxwriter

    labels = titles.labels(creator_organization(signed_in(request)).other_kind.label)
    amendments = [labels[titles.CODE], *(column.label for column in AMENDMENTS.columns.values())]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, header in {"Studies": list(labels.values()), "Amendments": amendments}.items():
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, header, book.add_format({"bold": True}))
            sheet.set_column(0, len(header) - 1, 22)
            sheet.freeze_panes(1, 1)
    content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
    return attachment("Portfolio tracker.xlsx", content_type, content.getvalue())
