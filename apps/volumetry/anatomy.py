"""Names and usual sizes of structures, for telling a unit slip from a small or large one."""

from apps.records import cells
from apps.volumetry.models import HIPPOCAMPUS

#: One side of an adult's, in mm³. Only the order of magnitude matters.
PAIRED = {
    HIPPOCAMPUS: 3_500,
    "amygdala": 1_500,
    "thalamus": 7_000,
    "thalamus-proper": 7_000,
    "caudate": 3_500,
    "putamen": 5_000,
    "pallidum": 1_800,
    "accumbens": 500,
    "accumbens-area": 500,
    "entorhinal": 1_800,
    "lateral-ventricle": 12_000,
    "cerebellum-cortex": 50_000,
    "cerebellum-white-matter": 14_000,
}
#: The same, with half of each structure that is measured whole.
USUAL = PAIRED | {"ventricles": 15_000, "brain-stem": 10_000, "brain": 550_000, "whole-brain": 550_000}
USUAL_ICV = 1_500_000
#: A unit slip is a thousandfold, and no disease a hundredfold.
TOLERATED = 100
LARGEST = 1e8
_SPELLINGS = dict.fromkeys(["hippocampi", "hippocampal", "hippo"], HIPPOCAMPUS)


def structure_name(cell: str) -> str:
    """The one spelling of a structure: lower case, with hyphens between its words."""
    name = "-".join(cells.text(cell, 100).lower().replace("_", " ").split())
    if "/" in name or not name:
        raise ValueError("Name the structure, without a slash.")
    return cells.text(_SPELLINGS.get(name, name), 100)
