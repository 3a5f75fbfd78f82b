"""Fills a study with marked data for the walk over every URL. Each module here has a `fill(trial)` for one topic.

Whatever a blinded user must never receive contains SECRET.
"""

import importlib
import pkgutil

SECRET = "zzsecret"


def fill_all(trial):
    """Return the values that the modules offer for URL parameters, as lists by parameter name."""
    parameters = {}
    for module in pkgutil.iter_modules(__path__):
        parameters |= importlib.import_module(f"{__name__}.{module.name}").fill(trial) or {}
    return parameters
