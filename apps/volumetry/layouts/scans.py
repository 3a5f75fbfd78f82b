"""Whose scan a tool's file or row describes."""

import re

_ENTITY = re.compile(r"(?<![a-z0-9])(sub|ses|run)-([a-z0-9]+)", re.IGNORECASE)
#: What pipelines call every subject or its folders, such as T1_first and first_results.
_GENERIC = re.compile(
    r"(?:(?:output|out|subject|freesurfer|fs|recon|stats|first|results|fast|t1w?|brain|biascorr|struct|structural|"
    r"anat|aseg|mprage)(?:[_.-]|$))*",
    re.IGNORECASE,
)


def identify(name: str, path: str = "") -> dict[str, str]:
    """The subject and, from a BIDS name such as sub-01_ses-02_run-1, the visit and the repeat."""
    entities = {key.lower(): value for key, value in _ENTITY.findall(f"{path} {name}")}
    if "sub" not in entities:
        return {} if _GENERIC.fullmatch(name) else {"subject": name.removesuffix(".anat")}
    found = {"subject": f"sub-{entities['sub']}", "visit": entities.get("ses", ""), "repeat": entities.get("run", "")}
    return {column: value for column, value in found.items() if value}
