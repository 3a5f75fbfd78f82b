"""Looking for changes that were made behind the portal's back."""

import hashlib
from collections.abc import Iterator
from itertools import islice

from django.db.models import Count, F, Max, OuterRef, Subquery
from django.db.models.functions import Coalesce

from apps.records.datasets import DATASETS
from apps.records.models import Batch, SourceFile
from apps.reports import hashing, protection, seals
from apps.reports.models import Cut, Seal, Signature
from apps.studies.models import Study


def faults(anchor: str = "") -> Iterator[str]:
    """Each sign of tampering, in words. `anchor` is a link that an earlier check printed."""
    yield from (f"The trigger {name} is missing. `migrate` puts it back." for name in protection.missing())
    yield from _chain(anchor)
    yield from _sealed_rows()
    yield from _stray_rows()
    yield from _files()
    yield from _cuts()


def _chain(anchor: str) -> Iterator[str]:
    previous = ""
    for seal in Seal.objects.order_by("id").iterator():
        if seal.link != seals.link(previous, seal):
            yield f"The chain is broken at seal {seal.pk}: it was changed, or the one before it was removed."
        previous = seal.link
    if anchor and not Seal.objects.filter(link=anchor).exists():
        yield "The anchor is not in the chain: the trail was rewritten or cut short, or this is another database."


def _sealed_rows() -> Iterator[str]:
    for model in protection.TRAIL:
        own = Seal.objects.filter(kind=seals.kind_of(model)).order_by("row_id")
        sealed = iter(own.values_list("row_id", "digest"))
        while some := dict(islice(sealed, seals.MOST_ENTRIES)):
            rows = model._default_manager.filter(pk__in=list(some))
            found = seals.digests(rows)
            for pk in [pk for pk, digest in some.items() if found.get(pk) != digest]:
                row = rows.filter(pk=pk).first()
                what = f"{str(model._meta.verbose_name).capitalize()} {pk}"
                if isinstance(row, Batch):
                    what += f" ({row.study}, version {row.version}, {row.dataset}) or one of its rows"
                yield f"{what} was {'changed' if row else 'deleted'}."


def _stray_rows() -> Iterator[str]:
    for name, dataset in DATASETS.items():
        known = set(Batch.objects.filter(dataset=name).values_list("study", "version"))
        written = dataset.model._default_manager.values_list("study", "batch").annotate(rows=Count("pk"))
        if count := sum(rows for study, version, rows in written if (study, version) not in known):
            yield f"Rows of {name} that belong to no batch: {count:,}."
    newest = Batch.objects.filter(study=OuterRef("pk")).values("study").annotate(newest=Max("version"))
    for study in Study.objects.exclude(version=Coalesce(Subquery(newest.values("newest")), 0)):
        yield f"Study {study} is at version {study.version}, which is not its newest batch."


def _files() -> Iterator[str]:
    for pk in SourceFile.objects.filter(pk__in=Batch.objects.values("file")).values_list("pk", flat=True):
        file = SourceFile.objects.get(pk=pk)
        if hashlib.sha256(file.content).hexdigest() != file.sha256:
            yield f"Uploaded file {pk} no longer matches its hash."


def _cuts() -> Iterator[str]:
    for cut in Cut.objects.select_related("study").iterator():
        if hashing.of_cut(cut) != cut.sha256:
            yield f"Cut “{cut}” of {cut.study} no longer matches its hash."
    for signature in Signature.objects.exclude(sha256=F("cut__sha256")):
        yield f"The signature of {signature.name} on cut “{signature.cut}” is for other content."
