"""Taking a file, and what a person can do with its preview. `importing` is the worker's half."""

import hashlib
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.imports import limits, mappings
from apps.imports.models import Upload
from apps.jobs.queue import enqueue
from apps.records import cells, datasets, sql
from apps.records.datasets import Dataset
from apps.records.models import SourceFile
from apps.records.problems import Rejected, problem, storable
from apps.studies.access import Access


def uploads_for(access: Access) -> QuerySet[Upload]:
    """A blinded user sees only their own uploads, since a file's name or errors could unblind them.

    A file that was never stored stays within its sender's organization: it may be another sponsor's, by mistake.
    """
    uploads = Upload.objects.filter(study=access.study).select_related("user", "file").defer("file__content")
    if access.unblinded:
        return uploads.filter(Q(version__isnull=False) | Q(user__organization=access.user.organization_id))
    return uploads.filter(user=access.user, dataset__in=[n for n, d in datasets.DATASETS.items() if not d.is_blinded])


def check_size(size: int) -> None:
    if size > limits.MAX_BYTES:
        raise Rejected(problem(f"The file is larger than {limits.MAX_BYTES // 2**20} MB. Split it.", column="file"))


def keep_file(name: str, content: bytes) -> SourceFile:
    check_size(len(content))
    digest = hashlib.sha256(content).hexdigest()
    with transaction.atomic():
        file = SourceFile.objects.create(name=storable(name[-255:]), sha256=digest, content=b"")
        sql.set_bytes(file, "content", content)
    return file


@transaction.atomic
def submit(
    *,
    access: Access,
    dataset: Dataset,
    name: str,
    content: bytes,
    mapping: Any = None,
    mapping_of: int | None = None,
    source: str = "",
    **options: Any,
) -> Upload:
    dataset.require_writer(access)
    upload = Upload(study=access.study, user=access.user, dataset=dataset.name, **options)
    try:
        upload.source = cells.text(source.strip(), 100)
    except ValueError as error:
        raise Rejected(problem(str(error), column="source")) from None
    if mapping_of is not None:
        upload.mapping_from = uploads_for(access).filter(pk=mapping_of, dataset=dataset.name).first()
        if upload.mapping_from is None or mapping is not None:
            advice = "Give either `mapping`, or the id of an import into this dataset of this study."
            raise Rejected(problem(advice, column="mapping_of"))
        upload.mapping = upload.mapping_from.mapping or {}
    elif mapping is not None:
        upload.mapping = storable(mappings.validate(mapping, dataset))
    upload.file = keep_file(name, content)
    upload.save(force_insert=True)
    enqueue("import", access.study.pk, str(upload.pk))
    return upload


def may_guide(access: Access, upload: Upload) -> bool:
    """The batch will bear the uploader's name, so only they change or confirm a preview."""
    return upload.is_guided and upload.user_id == access.user.pk and datasets.named(upload.dataset).writable(access)


@transaction.atomic
def run_again(upload: Upload, **fields: Any) -> None:
    """Preview the file again with other options or, with `dry_run=False`, confirm its preview."""
    if upload.reopen(**fields):
        enqueue("import", upload.study_id, str(upload.pk))
