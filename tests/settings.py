import atexit
import os
import shutil
import tempfile

os.environ["PORTAL_DATA_DIR"] = tempfile.mkdtemp(prefix="portal-tests-")
atexit.register(shutil.rmtree, os.environ["PORTAL_DATA_DIR"], ignore_errors=True)
# Tests only ever reach the servers that tests/servers.py started, never a developer's own.
for name in ("REDIS_URL", "PORTAL_URL", "EMAIL_URL", "PORTAL_DEMO"):
    os.environ.pop(name, None)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ["PORTAL_API_RATE"] = "100000/second"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `metrics-portal` does

from metrics_portal.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
