"""Makes a write safe to send twice, however late the second copy arrives."""

import hashlib
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from apps.api.models import Receipt
from apps.records.conflicts import refuse_replay
from apps.records.ingest import accept, apply, locked, renewed
from apps.records.planning import Plan, Write, plan
from apps.records.problems import Conflict, Rejected, problem
from apps.studies.access import Access

HEADER = "Idempotency-Key"
PARAMETER = OpenApiParameter(
    HEADER,
    location=OpenApiParameter.HEADER,
    description="Your own name for this write, such as a UUID. A retry with it gets the first answer and does nothing.",
)


@dataclass(frozen=True)
class Attempt:
    access: Access
    key: str
    digest: str

    @classmethod
    def of(cls, request: Request, access: Access, content: bytes) -> "Attempt":
        key = request.headers.get(HEADER, "").strip()
        if len(key) > 200 or not key.isprintable():
            raise Rejected(problem("Use at most 200 printable characters.", column=HEADER))
        return cls(access, key, hashlib.sha256(request.path.encode() + content).hexdigest())

    def earlier_answer(self) -> dict[str, Any] | None:
        receipts = Receipt.objects.filter(study=self.access.study, user=self.access.user, key=self.key)
        receipt = (receipts if self.key else receipts.filter(digest=self.digest)).first()
        if receipt and receipt.digest != self.digest:
            raise Conflict(problem("This key named a different request. Use a new one.", None, HEADER, self.key))
        return receipt.answer if receipt else None

    def keep(self, answer: dict[str, Any]) -> None:
        Receipt.objects.create(
            study=self.access.study, user=self.access.user, key=self.key, digest=self.digest, answer=answer
        )


def write_once(request: Request, write: Write, *, dry_run: bool = False) -> dict[str, Any]:
    """Ingest the write, and return its counts.

    A retry with a key gets the first answer. With no key there is no telling a retry from a wish to go back, so the
    same body is planned again, and refused if it would undo a change made since it first came.
    """
    attempt = Attempt.of(request, write.access, request.parser_context.get("body", b""))
    earlier = None if dry_run else attempt.earlier_answer()
    if earlier and attempt.key:
        return earlier
    planned = plan(write)
    if not earlier:
        accept(planned, dry_run=dry_run)
    if dry_run:
        return {**answer_of(planned), "version": planned.version}
    with transaction.atomic():
        planned = renewed(planned, locked(write.access.study.pk))
        if earlier:
            refuse_replay(planned, earlier["version"])
        elif attempt.earlier_answer():  # its twin got in while this one was being planned
            return write_once(request, write)
        answer = answer_of(apply(planned))
        if not earlier:
            attempt.keep(answer)
        return answer


def answer_of(planned: Plan) -> dict[str, Any]:
    return {**planned.counts, "needs_reason": planned.needs_reason, "version": planned.applied_version}
