"""The console entry point."""

import os
import sys

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "metrics_portal.settings")
    # The workers are the parallelism, and a BLAS thread pool would not survive their fork.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The demo has its own database, so the settings must know before any command parses its options.
    os.environ["PORTAL_DEMO"] = str(sys.argv[1:2] == ["serve"] and "--demo" in sys.argv)
    execute_from_command_line(sys.argv)
