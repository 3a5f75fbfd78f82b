"""docker-compose.yml, without Docker: Compose checks the file, and its commands run as local processes."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from redis import Redis

from tests.deployments import REQUIRED_SECRETS, ROOT, Production, scratch
from tests.servers import eventually
from tests.stress import clients

pytestmark = pytest.mark.services
URL = "https://portal.example.org"


@pytest.fixture(scope="module")
def portal(tmp_path_factory):
    with scratch() as disk, Production(tmp_path_factory.mktemp("compose"), disk, PORTAL_URL=URL) as started:
        yield started


def through_proxy(token=None, address="192.0.2.1"):
    """A client whose requests look as a TLS proxy would pass them on. They go to loopback all the same."""
    client = clients.session(token)
    client.headers.update({"Host": "portal.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-For": address})
    return client


@pytest.mark.parametrize("missing", [None, "PORTAL_URL", *REQUIRED_SECRETS])
def test_compose_accepts_the_file_only_with_every_secret(tmp_path, missing):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    (tmp_path / ".env").write_text(
        "".join(f"{name}=x\n" for name in ("PORTAL_URL", *REQUIRED_SECRETS) if name != missing)
    )
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    env = {name: os.environ[name] for name in ("PATH", "HOME")}
    done = subprocess.run([*compose, "config", "--quiet"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert bool(done.returncode) == bool(missing), done.stderr
    assert not missing or f"Set {missing}" in done.stderr


def test_the_deployment_checks_are_clean(portal):
    assert "no issues (0 silenced)" in portal.run("check", "--deploy", "--fail-level", "WARNING")


def test_every_service_passes_its_health_check(portal):
    assert eventually(lambda: all(map(portal.is_healthy, portal.services)))


def test_plain_http_is_sent_to_https(portal):
    reply = clients.session().get(f"{portal.url}/accounts/login/", allow_redirects=False)
    assert reply.headers["Location"] == f"{URL}/accounts/login/"
    reply = through_proxy().get(f"{portal.url}/accounts/login/")
    assert "max-age=31536000" in reply.headers["Strict-Transport-Security"]
    assert "Secure" in reply.headers["Set-Cookie"]


def test_failed_sign_ins_count_against_the_client_and_not_the_proxy(portal):
    def is_locked_out(address, number):
        client, token = through_proxy(address=address), "a" * 32
        form = {"login": f"nobody-{number}@example.org", "password": "wrong", "csrfmiddlewaretoken": token}
        reply = client.post(
            f"{portal.url}/accounts/login/", form, headers={"Origin": URL}, cookies={"portal_csrf": token}
        )
        return "Too many failed" in reply.text

    # What stands left of the proxy's own entry is the client's claim, and must change nothing.
    assert any(is_locked_out(f"198.51.100.{number}, 192.0.2.7", number) for number in range(12))
    assert not is_locked_out("192.0.2.8", 99)


def test_a_file_goes_from_the_web_server_through_both_workers_to_results(portal):
    edc, api = through_proxy(portal.editor().token), f"{portal.url}/api/v1/"
    study = edc.post(f"{api}studies/", json={"code": "A", "title": "A", "sponsor": "Sponsor"}).json()["id"]
    file = b"event,date\ncharter_start_agreed,2024-01-01\ncharter_sent,2024-02-01\ncharter_signed,2024-03-11\n"
    reply = edc.post(f"{api}studies/{study}/imports/", {"dataset": "milestones"}, files={"file": ("a.csv", file)})
    results = eventually(lambda: edc.get(f"{api}studies/{study}/results/?metric=charter_weeks").json()["results"])
    assert results[0]["value"] == 10

    def processes():
        lines = re.findall(f".*{reply.headers['X-Request-ID']}.*", portal.log)
        return {json.loads(line)["pid"] for line in lines}

    assert eventually(lambda: len(processes()) >= 3)
    assert "cmdstat_lpush" in Redis.from_url(portal.env["REDIS_URL"]).info("commandstats")


def test_the_status_follows_the_parts_as_they_stop(portal):
    token = portal.python(
        "from apps.accounts import members, tokens\n"
        "user = members.add_user(actor=None, email='a@b.org', organization=None, role='admin', is_site_admin=True)\n"
        "print(tokens.add_token(actor=None, user=user, name='Monitor'))"
    )

    def problems():
        return through_proxy(token).get(f"{portal.url}/api/v1/status/").json()["problems"]

    assert eventually(lambda: problems() == [])
    assert all(line.startswith("{") for line in portal.log.splitlines())
    for name in ("imports-1", "imports-2", "scheduler", "redis"):
        assert portal.services[name].stop(signal.SIGTERM) == 0
    assert [problem.split()[:2] for problem in problems()] == [
        ["No", "worker"],
        ["The", "scheduler"],
        ["Redis", "isn't"],
    ]
    portal.services["postgres"].stop(signal.SIGINT)
    assert not portal.is_healthy("web")
    assert through_proxy(token).get(f"{portal.url}/api/v1/status/").status_code == 503
    assert clients.session().get(f"{portal.url}/livez").ok
