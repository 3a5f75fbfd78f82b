"""`make packaging`: install the portal in each supported way, outside the checkout, and use its demo."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.deployments import ROOT
from tests.servers import Portal, eventually
from tests.stress.clients import session


def from_a_wheel(uv, folder):
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    install(uv, folder, *folder.glob("*.whl"))


def from_git(uv, folder):
    install(uv, folder, f"git+file://{ROOT}")


def as_the_dockerfile_does(uv, folder):
    """The COPY lines and the install command of its first stage."""
    stage, source = (ROOT / "Dockerfile").read_text().split("\nFROM ")[0], folder / "source"
    source.mkdir()
    for line in re.findall(r"^COPY (.+)", stage, re.MULTILINE):
        *names, target = line.split()
        for name in names:
            assert f"!{name}" in (ROOT / ".dockerignore").read_text().split(), f".dockerignore hides {name}"
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / target)
    words = shlex.split(re.search(r"^RUN uv (.+)", stage, re.MULTILINE)[1])
    env = {**os.environ, "UV_PROJECT_ENVIRONMENT": str(folder / "env"), "UV_PYTHON": sys.executable}
    subprocess.run([uv, "--quiet", *words], cwd=source, env=env, check=True)
    shutil.rmtree(source)


def install(uv, folder, what):
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, "env"], cwd=folder, check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", "env/bin/python", what], cwd=folder, check=True)


def use_the_demo(folder):
    with Portal(folder, "--demo", command=folder / "env/bin/metrics-portal", PYTHONPATH="") as portal:
        browser = session()

        def get(path):
            reply = browser.get(portal.url + path, allow_redirects=False)
            assert reply.status_code == 200, f"{path}: {reply.status_code}\n{portal.log}"
            return reply.text

        get("/accounts/login/")
        browser.post(f"{portal.url}/demo/sign-in/", {"as": "cro", "csrfmiddlewaretoken": browser.cookies["demo_csrf"]})
        study = re.search(r'href="(/studies/\d+/)"', get("/"))[1]
        eventually(lambda: "Results as of" in get(study))
        pages = [get(path) for path in {"/api/docs/", *re.findall(rf'href="({study}[\w-]+/)"', get(study))}]
        assets = set(re.findall(r'"(/static/[^"]+)"', "".join(pages)))
        assert any("plotly" in asset for asset in assets)
        for asset in assets:
            get(asset)
        return f"{len(pages)} pages and {len(assets)} static files"


if __name__ == "__main__":
    for way in (from_a_wheel, from_git, as_the_dockerfile_does):
        with tempfile.TemporaryDirectory() as name:
            way(Path(sys.argv[1]).absolute(), Path(name))
            print(f"Installed {way.__name__.replace('_', ' ')}: {use_the_demo(Path(name))} answer", flush=True)
