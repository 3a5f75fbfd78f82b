"""Prints each module's table, from a process of its own. A module with its own `HEADER` may yield lines of text."""

import importlib
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import django

from bench.measure import HEADER, Row
from bench.memory import peak_megabytes

FOLDER = Path(__file__).parent


def main(names: list[str]) -> None:
    if len(names) != 1:
        found = (m.name for m in pkgutil.iter_modules([str(FOLDER)]) if not m.ispkg)
        for name in names or [name for name in found if "\ndef run(" in (FOLDER / f"{name}.py").read_text()]:
            subprocess.run([sys.executable, "-m", "bench", name], check=True)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    module = importlib.import_module(f"bench.{names[0]}")
    print(f"\n## {names[0]}\n\n{getattr(module, 'HEADER', HEADER)}")
    for row in module.run():
        print(f"{row} {peak_megabytes():,.0f} MB |" if isinstance(row, Row) else row, flush=True)


main(sys.argv[1:])
