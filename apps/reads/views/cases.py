"""The cases behind the figures, which only the unblinded get."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from apps.reads.adjudication import LISTED
from apps.reads.timelines import timelines
from apps.reads.views.frame import Frame
from apps.records.terms import reader_names
from apps.studies.access import Access, study_view

PER_PAGE = 10


@study_view
def discordant(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_unblinded()
    frame = Frame(request, access)
    names = reader_names([access.study.pk])[access.study.pk]
    person = request.GET["person"] if request.GET.get("person") in names else ""
    subject = request.GET.get("subject", "").replace("\x00", "").strip()
    subjects = [subject] if subject else [row["subject"] for row in frame.rows("discordant", person)]
    page = Paginator(subjects, PER_PAGE).get_page(request.GET.get("page"))
    people = frame.figures(
        by__in=("reader", "adjudicator"), metric__in=("adjudication_rate", "neither_rate"), basis__in=("", "subject")
    )
    return frame.render(
        "cases",
        people or subject,
        people={figure.group_key: figure.group for figure in people},
        person=person,
        subject=subject,
        page=page,
        is_cut=len(subjects) == LISTED,
        timelines=timelines(access, frame.spec, list(page)) if frame.spec and subjects else [],
    )


@study_view
def site_reads(request: HttpRequest, access: Access) -> HttpResponse:
    access.require_unblinded()
    frame = Frame(request, access)
    cards = frame.figures(metric__in=("early_discrepancy_rate", "late_discrepancy_rate"))
    return frame.render(
        "site", cards, cards=cards, counts=frame.rows("discrepancy_counts"), cases=frame.rows("discrepancies")
    )
