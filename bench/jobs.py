"""The other long work on a study, against a bare read of its reads."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.commands import command
from bench.measure import SizedRow, sized_heading, timed
from bench.memory import peak_megabytes
from bench.studies import SIZES, settle
from bench.trials import EDITOR, ENDPOINTS, READS_PER_SUBJECT, as_csv, bare_read, reads
from tests.servers import Api, Portal, eventually


def steps(api: Api, study: int, content: bytes) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each is done once, in this order, on a study that has just imported the content."""
    yield "The same file again", partial(api.upload, study, "reads", content)

    def enter_milestone() -> None:
        api.call(f"studies/{study}/milestones/", {"rows": [{"event": "charter_start_agreed", "date": "2024-01-01"}]})
        api.results(study, "metric=none")

    version = api.call(f"studies/{study}/batches/")["results"][0]["version"]
    yield "A milestone, to current results", enter_milestone
    yield "Taking a cut", partial(api.call, f"studies/{study}/cuts/", {"name": "Final"})
    cut = f"cuts/{api.call(f'studies/{study}/cuts/')['results'][0]['id']}/"

    def recompute() -> None:
        api.call(f"{cut}recompute/", {})
        eventually(lambda: api.call(cut)["recomputations"][0]["outcome"] == "same")

    yield "Recomputing it", recompute
    yield "Undoing the import", partial(api.call, f"studies/{study}/batches/{version}/undo/", {"reason": "Benchmark"})


def table(database: str, portal: Portal, api: Api) -> Iterator[str]:
    measured: dict[str, list[tuple[float, float]]] = defaultdict(list)
    floors = []
    for subjects in SIZES:
        study, content = api.study(*ENDPOINTS), as_csv(reads(subjects * READS_PER_SUBJECT, seed=subjects + 2))
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            Path(file.name).write_bytes(content)
            peak_megabytes()
            seconds, megabytes = command(portal, "import_file", study, "reads", file.name, "--user", EDITOR)
            # The server's worker may have taken the job.
            measured["`import_file`"].append((seconds, max(megabytes, peak_megabytes())))
        settle(portal)
        floors.append(bare_read(portal, study))
        for name, step in steps(api, study, content):
            peak_megabytes()
            measured[name].append((timed(step, 1), peak_megabytes()))
        settle(portal)
    yield sized_heading(f"Other work on a study, {database}")
    for name, sizes in measured.items():
        row = SizedRow(name)
        for seconds, megabytes in sizes:
            row.add(seconds, megabytes)
        yield row.against(floors[1])
