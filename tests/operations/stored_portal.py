"""A small portal with every dataset filled, as a backup and as what its API showed.

`make stored-portal` adds this release's to tests/operations/stored/. Every later version must open each one there, so
a released one is never made again.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.servers import Portal

STORED = Path(__file__).with_name("stored")


def make(folder):
    """Fill a portal in the folder and back it up there. Return the portal, the backup and what the API showed."""
    portal = Portal(folder)
    env = portal.env | {"DJANGO_SETTINGS_MODULE": "metrics_portal.settings"}
    source = f"import django; django.setup(); from {__spec__.name} import fill; fill()"
    printed = subprocess.check_output([sys.executable, "-c", source], env=env, cwd=STORED.parents[2])
    portal.run("backup", folder / "portal.backup")
    return portal, folder / "portal.backup", json.loads(printed)


def fill():
    from django.core.management import call_command
    from django.test.utils import setup_test_environment

    from apps.jobs.runner import drain
    from apps.jobs.worker import sweep
    from apps.records.datasets import DATASETS
    from tests.access.markers import fill_all
    from tests.cast import Trial, partners, person

    setup_test_environment()
    call_command("migrate", verbosity=0)
    sponsor, cro = partners("Sponsor", "CRO")
    trial = Trial(person(cro, "admin"), sponsor)
    offered = fill_all(trial)
    trial.write(
        "amendments", [{"modality": "CT", "reference": "1.1", "summary": "Épaisseur\t≤ 5 mm \\ 😀"}], reason="Typo"
    )
    drain()
    sweep()
    drain()
    paths = [f"studies/{trial.id}/{name}/" for name in (*DATASETS, "batches", "imports", "cuts", "trail", "results")]
    paths += [f"cuts/{cut}/results/" for cut in offered["cut_id"]]
    shown = {path: trial.api.get(f"/api/v1/{path}").json()["results"] for path in paths}
    json.dump({"user": trial.editor.email, "study": trial.id, "shown": shown}, sys.stdout)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        _, backup, record = make(Path(name))
        release = STORED / version("metrics-portal")
        release.mkdir(parents=True, exist_ok=True)
        (release / "portal.backup").write_bytes(backup.read_bytes())
        (release / "shown.json.gz").write_bytes(gzip.compress(json.dumps(record).encode(), mtime=0))
        print(f"Wrote {os.path.relpath(release)}")
