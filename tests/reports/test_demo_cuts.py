from apps.demo import cast, governance, portfolio
from apps.findings import reading
from apps.jobs import queue
from apps.jobs.runner import drain
from apps.reports import changes, verification
from apps.reports.models import Cut
from apps.studies.access import open_studies


def test_the_demo_has_a_signed_cut_a_correction_after_it_and_an_open_finding(db, monkeypatch):
    monkeypatch.setitem(queue.KINDS, governance.JOB, None)  # so that the kind is forgotten after the test
    governance.register()
    cast.create()
    study = next(study for study in portfolio.STUDIES if study.code == governance.SHOWCASE)
    portfolio.simulate(study)
    governance.schedule()
    drain()
    [access], (later, earlier) = open_studies(cast.coordinator(study.cro)), Cut.objects.all()
    assert [signature.blinded for signature in earlier.signatures.all()] == [False, True]
    assert [batch.changed for found in changes.between(access, earlier, later) for batch in found.batches] == [3]
    assert reading.flags_in(access).filter(reading.WAITING).exists()
    assert list(verification.faults()) == []
