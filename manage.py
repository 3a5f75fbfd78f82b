#!/usr/bin/env python3
"""The `metrics-portal` command, for a checkout."""

from metrics_portal.cli import main

if __name__ == "__main__":
    main()
