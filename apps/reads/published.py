"""Published rates of discordance between two central readers, from the papers' abstracts."""

from typing import NamedTuple

from apps.reads.presets import PRESETS


class Published(NamedTuple):
    rate: float
    source: str


FORD = "Ford 2016"
BEAUMONT_2021, BEAUMONT_2023 = "Beaumont 2021", "Beaumont 2023"
#: By basis, where "" is each charter's own trigger.
PUBLISHED = {
    "": [Published(0.42, FORD)],
    "subject": [Published(0.592, BEAUMONT_2021)],
    "timepoint": [Published(0.343, BEAUMONT_2021)],
    "progression": [Published(0.329, BEAUMONT_2021), Published(0.21, BEAUMONT_2023)],
    "progression_date": [Published(0.41, BEAUMONT_2023)],
    "best_response": [Published(0.288, BEAUMONT_2023)],
    "response_date": [Published(0.488, BEAUMONT_2023)],
}
#: All but Ford's are of trials read under this preset.
PRESET = "recist-1.1"


def beside(comparison: str, basis: str, is_trigger: bool) -> list[Published]:
    """The figures that are like a result with this comparison key."""
    preset, *settings = comparison.split("|")
    if "2 reads per case" not in settings or not PRESETS[preset].levels:
        return []
    return [*(PUBLISHED.get(basis, []) if preset == PRESET else []), *(PUBLISHED[""] if is_trigger else [])]
