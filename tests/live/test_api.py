"""The API as an integrator meets it, on a real server."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from tests.cast import SIZE, reads_of
from tests.servers import Portal, new_database

pytestmark = pytest.mark.services
MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.fixture(scope="module", params=["SQLite", "PostgreSQL"])
def edc(request, tmp_path_factory):
    env = {"DATABASE_URL": new_database(os.environ["TEST_DATABASE_URL"])} if request.param == "PostgreSQL" else {}
    with Portal(tmp_path_factory.mktemp("api"), **env) as portal:
        yield portal.editor()


def test_the_manuals_integration_prints_what_the_manual_says(edc):
    script, output = (
        re.search(f"```{kind}\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1] for kind in ("python", "text")
    )
    env = {"PORTAL_URL": edc.url, "PORTAL_TOKEN": edc.token}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == (output, "")


def test_concurrent_posts_to_one_study_lose_nothing_and_twins_count_once(edc):
    study = edc.study(SIZE)

    def post(number):
        """Each write comes twice. All of them also bring the same new visit, in different spellings."""
        rows = [
            {**row, "visit": "Week" + " " * number + "8"} for row in reads_of("size", **{f"R{number}": range(1, 21)})
        ]
        headers = {"Authorization": f"Bearer {edc.token}", "Idempotency-Key": str(number)}
        with requests.Session() as session:
            session.trust_env = False
            reply = session.post(f"{edc.url}/api/v1/studies/{study}/reads/", json={"rows": rows}, headers=headers)
        return reply.status_code, reply.json()

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(post, [number // 2 for number in range(24)]))
    assert {(status, body.get("added")) for status, body in replies} == {(200, 20)}
    assert replies[::2] == replies[1::2]
    assert sorted(body["version"] for _, body in replies[::2]) == list(range(2, 14))
    rows = edc.call(f"studies/{study}/reads/")["results"]
    assert (len(rows), len({row["visit"] for row in rows})) == (240, 1)
