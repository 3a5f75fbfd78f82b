from django.core.files.uploadedfile import SimpleUploadedFile

from apps.jobs.runner import drain
from apps.trackers import importing
from tests.access.markers import SECRET


def fill(trial):
    bad = f"event,date\n{SECRET}-value,2024-01-01\n"
    assert trial.upload("milestones", bad, f"{SECRET}-skipped.csv", skip_invalid=True)["skipped"] == 1
    file = SimpleUploadedFile(f"{SECRET}-preview.csv", f"event,date,{SECRET}-title\nfirst_read,x,{SECRET}\n".encode())
    trial.browser.post(f"{trial.url}imports/", {"dataset": "milestones", "file": file, "source": f"{SECRET}-source"})
    tracker = importing.submit(trial.editor, f"{SECRET}-tracker.csv", f"Study code,FPI\n{SECRET}-other,x\n".encode())
    drain("imports")
    return {"tracker_id": [tracker.pk]}
