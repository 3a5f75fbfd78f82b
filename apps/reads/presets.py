"""Standard endpoints, whose scale is fixed: response criteria under their CDISC terms, and a measurement."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    title: str
    #: From the best response to the worst. A measurement has none.
    levels: tuple[str, ...]
    off_scale: tuple[str, ...]
    #: Other spellings of the levels. One that stands for "" is a missing read.
    names: Mapping[str, str]
    response_levels: tuple[str, ...] = ("CR", "PR")
    progression_levels: tuple[str, ...] = ("PD",)
    #: The level with which off-scale ones other than NE rank, for best response.
    stable: str = "SD"
    #: A level that is progression only once a later read confirms it.
    unconfirmed: str = ""

    @property
    def scale(self) -> str:
        return "ordinal" if self.levels else "continuous"


NOT_EVALUABLE = "NE"
_NAMES = {
    "Complete response": "CR",
    "Partial response": "PR",
    "Stable disease": "SD",
    "Progressive disease": "PD",
    "No evidence of disease": "NED",
    "Not evaluable": NOT_EVALUABLE,
    "Not done": "",
}
_RANO_NAMES = _NAMES | {"Pseudoprogression": "PSP"}

PRESETS = {
    "recist-1.1": Preset(
        title="RECIST 1.1",
        levels=("CR", "PR", "SD", "PD"),
        off_scale=("NON-CR/NON-PD", "NED", "NE"),
        names=_NAMES | {"Non-complete response/non-progressive disease": "NON-CR/NON-PD"},
    ),
    "recist-sod": Preset("RECIST sum of diameters", (), (), {}, response_levels=(), progression_levels=()),
    "irecist": Preset(
        title="iRECIST",
        levels=("iCR", "iPR", "iSD", "iUPD", "iCPD"),
        off_scale=("NON-iCR/NON-iUPD", "NED", "NE"),
        # Until the first progression the two criteria are the same, and transfers use either's terms.
        # A bare PD is refused, since it could be confirmed or not.
        names={
            **dict.fromkeys(("CR", "Complete response", "Immune complete response"), "iCR"),
            **dict.fromkeys(("PR", "Partial response", "Immune partial response"), "iPR"),
            **dict.fromkeys(("SD", "Stable disease", "Immune stable disease"), "iSD"),
            **dict.fromkeys(("Unconfirmed progressive disease", "Immune unconfirmed progressive disease"), "iUPD"),
            **dict.fromkeys(("Confirmed progressive disease", "Immune confirmed progressive disease"), "iCPD"),
            "NON-CR/NON-PD": "NON-iCR/NON-iUPD",
            **{name: level for name, level in _NAMES.items() if level in ("NED", "NE", "")},
        },
        response_levels=("iCR", "iPR"),
        progression_levels=("iCPD",),
        stable="iSD",
        unconfirmed="iUPD",
    ),
    "lugano": Preset(
        title="Lugano 2014",
        levels=("CR", "PR", "SD", "PD"),
        off_scale=("NED", "NE"),
        # The PET (metabolic) and CT (anatomic) terms name the same four steps.
        names={
            **_NAMES,
            **dict.fromkeys(("CMR", "Complete metabolic response", "CAR", "Complete anatomic response"), "CR"),
            **dict.fromkeys(("PMR", "Partial metabolic response", "PAR", "Partial anatomic response"), "PR"),
            **dict.fromkeys(("NMR", "No metabolic response", "SMD", "Stable metabolic disease"), "SD"),
            **dict.fromkeys(("SAD", "Stable anatomic disease"), "SD"),
            **dict.fromkeys(("PMD", "Progressive metabolic disease", "PAD", "Progressive anatomic disease"), "PD"),
            "ND": "",
        },
    ),
    "rano": Preset(title="RANO", levels=("CR", "PR", "SD", "PD"), off_scale=("PSP", "NED", "NE"), names=_RANO_NAMES),
    "rano-2.0": Preset(
        title="RANO 2.0",
        levels=("CR", "PR", "MR", "SD", "PD"),
        off_scale=("PSP", "NED", "NE"),
        names=_RANO_NAMES | {"Minor response": "MR"},
    ),
}
