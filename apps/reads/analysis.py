from datetime import date

from apps.metrics.results import Output
from apps.metrics.snapshot import Snapshot
from apps.reads.adjudication import add_adjudication_rates
from apps.reads.agreement import add_agreement
from apps.reads.cases import Reads
from apps.reads.models import Role
from apps.reads.scales import specs


def compute(snapshot: Snapshot, today: date) -> Output:
    output, everything = Output(), snapshot["reads"]
    first_reads = (everything["role"].to_numpy() == Role.PRIMARY.value) & (everything["occasion"].to_numpy() == 1)
    for key, spec in specs(snapshot["endpoints"]).items():
        reads = Reads.of(everything[first_reads & (everything["endpoint"].to_numpy() == key)], spec)
        add_agreement(output, spec, reads)
        add_adjudication_rates(output, spec, reads)
    return output
