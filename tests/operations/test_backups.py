"""Through the real commands, since a restore begins with no database at all."""

import gzip
import json
import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command

from tests.operations import stored_portal
from tests.servers import Api, Portal, new_database


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return stored_portal.make(tmp_path_factory.mktemp("original"))


def tables(portal):
    """Every row of a portal's SQLite file, read without the code under test."""

    def comparable(cell):
        return json.loads(cell) if isinstance(cell, str) and cell.startswith(("{", "[")) else cell

    with closing(sqlite3.connect(portal.folder / "data/portal.sqlite3")) as database:
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {
            name: [list(map(comparable, row)) for row in database.execute(f"SELECT * FROM {name} ORDER BY 1")]
            for name in names
            if not name.startswith(("sqlite_", "django_", "auth_", "portal_cache"))
        }


def attempt(portal, *words, given=b""):
    return subprocess.run([portal.command, *words], env=portal.env, input=given, capture_output=True)


def holds(now, then):
    """Whether nothing has gone or changed. A later version may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def use(portal, record):
    """See that the portal shows the same rows, trail and signatures, and takes new writes. Return its results."""
    api = Api(portal.url, portal.run("add_token", record["user"]).split()[-1])
    study = record["study"]
    with portal:
        for path, then in record["shown"].items():
            now = api.call(path)["results"]
            # Live results may follow a better method, and text may sort differently in another database.
            if path != f"studies/{study}/results/":
                assert len(now) == len(then), path
                assert [row for row in then if not any(holds(other, row) for other in now)] == [], path
        results = api.results(study)
        assert api.upload(study, "milestones", b"event,version,date\ncharter_sent,9.0,2024-09-01\n")["added"] == 1
        assert api.results(study)
    return results


def test_a_restore_is_all_or_nothing_and_only_into_an_empty_database(original, tmp_path):
    source, backup, _ = original
    copy, whole = Portal(tmp_path), backup.read_bytes()
    assert backup.stat().st_mode & 0o077 == 0
    assert b"cut short" in attempt(copy, "restore", "-", given=whole[:-20]).stderr
    unfinished = gzip.compress(b"".join(gzip.decompress(whole).splitlines(keepends=True)[:-1]))
    assert b"incomplete" in attempt(copy, "restore", "-", given=unfinished).stderr
    assert not any(tables(copy).values())
    assert "No sign of tampering" in copy.run("restore", backup)
    assert b"already holds data" in attempt(copy, "restore", backup).stderr
    assert tables(copy) == tables(source)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"subject,value\n", "not a backup"),
        (gzip.compress(b"[]\n"), "not a file that `backup` wrote"),
        (gzip.compress(b'{"format": "metrics-portal backup 1", "migrations": [["jobs", "9999"]]}\n'), "newer version"),
    ],
    ids=["csv", "other json", "newer"],
)
def test_other_files_are_refused(db, tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(CommandError, match=message):
        call_command("restore", str(tmp_path / "file"))


def test_a_backup_never_replaces_a_file(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CommandError, match="exists"):
        call_command("backup", str(tmp_path / "file"))


@pytest.mark.services
def test_a_portal_moves_to_postgresql_and_back_unchanged(original, tmp_path_factory):
    source, backup, record = original
    moved = Portal(tmp_path_factory.mktemp("moved"), DATABASE_URL=new_database(os.environ["TEST_DATABASE_URL"]))
    moved.run("migrate")  # as the compose file does
    moved.run("restore", backup)
    back = Portal(tmp_path_factory.mktemp("back"))
    assert attempt(back, "restore", "-", given=attempt(moved, "backup", "-").stdout).returncode == 0
    assert tables(back) == tables(source)
    assert use(moved, record) == record["shown"][f"studies/{record['study']}/results/"]


@pytest.mark.parametrize("release", sorted(path.name for path in stored_portal.STORED.iterdir()))
def test_this_version_opens_the_portal_of_each_release(release, tmp_path):
    folder, portal = stored_portal.STORED / release, Portal(tmp_path)
    assert "No sign of tampering" in portal.run("restore", folder / "portal.backup")
    assert use(portal, json.loads(gzip.decompress((folder / "shown.json.gz").read_bytes())))
