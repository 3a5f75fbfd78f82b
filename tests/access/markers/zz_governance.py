"""Named to come last, so that its cut holds every other module's data."""

from apps.findings import actions, reading
from apps.jobs.runner import drain
from apps.reports import cuts
from tests.access.markers import SECRET


def fill(trial):
    drain()
    finding_id = reading.flags_in(trial.access()).get(finding__metric="kappa", finding__endpoint="response").finding_id
    actions.act(access=trial.access(), finding_id=finding_id, status="acknowledged", note=f"{SECRET}-note")
    cut = cuts.take(access=trial.access(), name="Interim")
    cuts.sign(access=trial.access(), cut=cut, meaning="approved")
    trial.write("targets", [{"metric": "kappa", "target": 0.98}], reason=f"{SECRET}-reason")
    read = next(row for row in trial.rows("reads") if row["endpoint"] == "size")
    trial.write("reads", [{**read, "value": "500"}], reason=f"{SECRET}-reason")
    return {"finding_id": [finding_id], "cut_id": [cut.pk]}
