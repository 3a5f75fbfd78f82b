from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.imports import uploads
from apps.imports.forms import UploadForm
from apps.records import datasets
from apps.records.downloads import csv_response
from apps.records.problems import Problem, Rejected
from apps.studies.access import Access, study_view

ERRORS_SHOWN = 200


@study_view
def imports(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_editor()
    form = UploadForm(request, access)
    if form.is_valid():
        file, dataset = form.cleaned_data.pop("file"), datasets.named(form.cleaned_data.pop("dataset"))
        try:
            uploads.check_size(file.size)
        except Rejected as rejected:
            form.add_error("file", rejected.problems[0].message)
        else:
            upload = uploads.submit(
                access=access, dataset=dataset, name=file.name, content=file.read(), **form.cleaned_data
            )
            return redirect("import", access.study.pk, upload.pk)
    context = {
        "access": access,
        "form": form,
        "datasets": [dataset for dataset in datasets.DATASETS.values() if dataset.writable(access)],
        "page": Paginator(uploads.uploads_for(access).defer("errors"), 20).get_page(request.GET.get("page")),
    }
    return render(request, "imports/index.html", context)


@study_view
def report(request: HttpRequest, access: Access, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(uploads.uploads_for(access), pk=upload_id)
    context = {
        "access": access,
        "upload": upload,
        "dataset": datasets.named(upload.dataset),
        "counts": {name: upload.report.get(name, 0) for name in uploads.COUNTS},
        "errors": upload.errors[:ERRORS_SHOWN],
    }
    return render(request, "imports/report.html", context)


@study_view
def errors_csv(request: HttpRequest, access: Access, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(uploads.uploads_for(access), pk=upload_id)
    return csv_response("errors", Problem._fields, (Problem(**error) for error in upload.errors))
