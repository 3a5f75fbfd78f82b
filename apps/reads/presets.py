"""Response criteria whose scale is fixed."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    title: str
    #: From the best response to the worst.
    levels: tuple[str, ...]
    off_scale: tuple[str, ...]
    #: Other spellings of the levels.
    names: Mapping[str, str]


PRESETS = {
    "recist-1.1": Preset(
        title="RECIST 1.1",
        levels=("CR", "PR", "SD", "PD"),
        off_scale=("NON-CR/NON-PD", "NED", "NE"),
        names={
            "Complete response": "CR",
            "Partial response": "PR",
            "Stable disease": "SD",
            "Progressive disease": "PD",
            "No evidence of disease": "NED",
            "Not evaluable": "NE",
        },
    ),
}
