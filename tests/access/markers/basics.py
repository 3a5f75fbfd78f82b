from tests.access.markers import SECRET
from tests.cast import RESPONSE, SIZE


def fill(trial):
    trial.write("endpoints", [RESPONSE, SIZE])
    trial.write("modalities", [{"modality": "CT"}])
    trial.write("targets", [{"metric": "kappa", "target": 0.99}])
    trial.write("amendments", [{"modality": "CT", "reference": "1.1", "date": "2024-06-01", "technical": "yes"}])
    milestones = "event,date\ncharter_start_agreed,2024-01-01\ncharter_sent,2024-02-01\ncharter_signed,2024-03-01\n"
    trial.upload("milestones", milestones, f"{SECRET}-file.csv", reason=f"{SECRET}-reason", source=f"{SECRET}-source")
    lines = ["subject,visit,endpoint,reader,value"]
    for subject in range(12):
        for reader in range(3):
            case = f"{SECRET}-subject-{subject},{SECRET}-visit"
            lines.append(
                f"{case},response,{SECRET}-reader-{reader},{['PR', 'SD', 'PD'][subject * (reader + 1) // 2 % 3]}"
            )
            lines.append(f"{case},size,{SECRET}-reader-{reader},{20 + subject * (3 + reader)}")
    assert trial.upload("reads", "\n".join(lines), f"{SECRET}-reads.csv")["status"] == "done"
    assert trial.upload("reads", f"{lines[0]}\n1,,response,R1,{SECRET}-value", "bad.csv")["status"] == "rejected"
    return {"key": ["response"]}
