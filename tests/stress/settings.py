"""The portal's own settings, and the hooks that inject faults from inside."""

from metrics_portal.settings import *  # noqa: F403

INSTALLED_APPS = [*INSTALLED_APPS, "tests.stress.hooks.Hooks"]  # noqa: F405
