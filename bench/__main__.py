"""Prints each module's table, from a process of its own. A module with its own `HEADER` may yield lines of text.

One that sets `USES_OWN_DATABASE` runs twice, the second time on a PostgreSQL that is started for it.
"""

import importlib
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import django

from bench.measure import HEADER
from tests.servers import postgres

FOLDER = Path(__file__).parent
COMMAND = (sys.executable, "-m", "bench")


def main(names: list[str]) -> None:
    if len(names) != 1:
        found = (m.name for m in pkgutil.iter_modules([str(FOLDER)]) if not m.ispkg)
        for name in names or [name for name in found if "\ndef run(" in (FOLDER / f"{name}.py").read_text()]:
            subprocess.run([*COMMAND, name], check=True)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    module, is_first = importlib.import_module(f"bench.{names[0]}"), "TEST_DATABASE_URL" not in os.environ
    if is_first:
        print(f"\n## {names[0]}\n\n{getattr(module, 'HEADER', HEADER)}")
    for row in module.run():
        print(row, flush=True)
    if is_first and getattr(module, "USES_OWN_DATABASE", False):
        with postgres(durable=True) as url:
            subprocess.run([*COMMAND, *names], env=os.environ | {"TEST_DATABASE_URL": url}, check=True)


main(sys.argv[1:])
