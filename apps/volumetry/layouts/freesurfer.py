"""FreeSurfer's aseg.stats, and the table that asegstats2table makes of many."""

import re
from pathlib import PurePosixPath

from apps.imports import grids, limits
from apps.imports.drafts import Draft
from apps.imports.separated import decode
from apps.records.sheet import objects
from apps.volumetry.layouts import scans
from apps.volumetry.layouts.wide import structure

#: Not aseg+DKT.stats or aseg.presurf.hypos.stats, which FastSurfer puts beside it.
MEMBER = re.compile(r"(?<![a-z])aseg(?!\+|\.presurf)[^/]*\.stats$", re.IGNORECASE)
CORNER = "Measure:volume"
METHOD = "FreeSurfer"
_LARGEST = 2**20
#: Before version 7, a file names only the revision of the program that wrote it.
_REVISIONS = {"1.75.2.2": "5.1", "1.75.2.9": "5.3", "1.121": "6.0"}
_ICV = re.compile(
    r"^# Measure (?:EstimatedTotal)?IntraCranialVol,[^,]*,[^,]*, *([^,\s]+)", re.IGNORECASE | re.MULTILINE
)
#: The columns of the table that are structures. The rest are ratios, counts of holes, and sums of these.
_STRUCTURE = re.compile(r"(left|right|\d\w\w|cc)[-_.].+|brain.stem|csf|optic.chiasm|(non.)?wm.hypointensities", re.I)


def is_stats(content: bytes) -> bool:
    start = content[:2000].replace(b"\0", b"")
    return b"Title Segmentation Statistics" in start or b"generating_program mri_segstats" in start


def rows(path: str, content: bytes) -> list[dict[str, str]]:
    """Of the header, only the subject, the version and the ICV are read. It also names a user and a host."""
    if len(content) > _LARGEST:
        raise limits.refusal("This is far larger than an aseg.stats. To send many, zip them.")
    lines = [" ".join(line.split()) for line in decode(content).splitlines()]
    about = {words[1]: words[2] for line in lines if line.startswith("# ") and len(words := line.split(" ", 2)) > 2}
    titles = about.get("ColHeaders", "").split()
    table = [line.split() for line in lines if line and not line.startswith("#")]
    if (
        not {"Volume_mm3", "StructName"} <= set(titles)
        or any(len(row) != len(titles) for row in table)
        or about.get("NRows", str(len(table))) != str(len(table))
    ):
        raise limits.refusal("This aseg.stats is cut short or has been edited: its table doesn't match its header.")
    volumes = {row[titles.index("StructName")]: row[titles.index("Volume_mm3")] for row in table}
    if "Left-Hippocampus" not in volumes and "Right-Hippocampus" not in volumes:
        raise limits.refusal("These statistics have no hippocampus, so they are not aseg.stats. Send that file.")
    name, _, base = about.get("subjectname", "").partition(".long.")
    scan = _scan(name, PurePosixPath(path)) | {"method": _method(about.get("cvs_version", ""), bool(base))}
    if icv := _ICV.search("\n".join(lines)):
        scan["icv"] = icv[1]
    return [scan | {"side": "total"} | structure(name) | {"volume": volume} for name, volume in volumes.items()]


def _scan(name: str, path: PurePosixPath) -> dict[str, str]:
    """A subject's folder may have been renamed since the run, so it comes before the name in the header."""
    folders = [folder.partition(".long.")[0] for folder in reversed(path.parts[:-1])]
    own = folders[1:2] if folders[:1] == ["stats"] else []
    candidates = [*own, name, *folders]
    return next(filter(None, (scans.identify(candidate, str(path)) for candidate in candidates)), {})


def _method(declared: str, is_longitudinal: bool) -> str:
    if revision := re.search(r"mri_segstats\.c,v ([\d.]+)", declared):
        version = _REVISIONS.get(revision[1], f"(revision {revision[1]})")
    else:
        version = found[0] if (found := re.search(r"\d+\.\d+(\.\d+)?", declared)) else ""
    return " ".join(filter(None, [METHOD, version, "longitudinal" * is_longitudinal]))


def convert_table(draft: Draft) -> None:
    names = draft.theirs(CORNER)
    found = grids.each(names, _scan_of_row)
    for column in ("subject", "visit", "repeat"):
        if column not in draft.cells and any(column in scan for scan in found):
            draft.derive(column, objects(scan.get(column, "") for scan in found))
    if "method" not in draft.cells:
        draft.derive("method", grids.each(names, lambda name: _method("", ".long." in name)))
        draft.notes.append("The table doesn't say which version of FreeSurfer made it. Give the method as a constant.")
    if "wide" not in draft.mapping and "volume" not in draft.cells:
        for at, title in enumerate(draft.grid.header):
            if _STRUCTURE.fullmatch(title):
                draft.wide[title], draft.spread[title] = {"side": "total"} | structure(title), draft.at(at)


def _scan_of_row(name: str) -> dict[str, str]:
    """A row is named by its subject, or by the path of its file, of which no more than the subject is kept."""
    path = PurePosixPath(name)
    if path.suffix == ".stats":
        return _scan("", path)
    return scans.identify((path.name if path.is_absolute() else name.rstrip("/")).partition(".long.")[0], name)
