from apps.accounts.models import AuditEvent, Organization, User


def record(
    actor: User | None,
    action: str,
    summary: str,
    *,
    organization: Organization | None = None,
    study_id: int | None = None,
) -> None:
    """Add an audit event, inside the transaction of what it describes. No actor means the command line.

    Both parties of a study read its events, blinded or not, so a summary names no subject or reader.
    """
    AuditEvent.objects.create(actor=actor, action=action, summary=summary, organization=organization, study_id=study_id)
