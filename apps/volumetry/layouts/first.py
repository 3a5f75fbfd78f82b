"""FSL-FIRST's label image. A structure's volume is its count of voxels times the volume of one."""

import io
import math
import re
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from apps.imports import limits
from apps.volumetry.layouts import scans

MEMBER = re.compile(r"firstseg\.nii(\.gz)?$", re.IGNORECASE)
METHOD = "FSL-FIRST"
_PAIRED = {
    "thalamus": (10, 49),
    "caudate": (11, 50),
    "putamen": (12, 51),
    "pallidum": (13, 52),
    "hippocampus": (17, 53),
    "amygdala": (18, 54),
    "accumbens": (26, 58),
}
#: FIRST's brain stem includes the fourth ventricle.
LABELS = {16: ("brain-stem", "total")} | {
    label: (name, side)
    for name, labels in _PAIRED.items()
    for side, label in zip(("left", "right"), labels, strict=True)
}
_MM = {"mm": 1.0, "unknown": 1.0, "meter": 1000.0, "micron": 0.001}
_SUFFIX = re.compile(r"([_-]?all_[a-z]+)?[_-]?(firstseg)?(\.nii)?(\.gz)?$", re.IGNORECASE)
_DAMAGED = "This NIfTI image is damaged or cut short."


def is_nifti(content: bytes) -> bool:
    return content[344:348] == b"n+1\0" or content[4:8] == b"n+2\0"


def rows(path: str, content: bytes) -> list[dict[str, str]]:
    voxels, voxel_mm3 = _load(content)
    labels, counts = np.unique(voxels[voxels != 0], return_counts=True)
    if not len(labels) or not np.isin(labels, list(LABELS)).all():
        raise limits.refusal(
            "This image doesn't hold FIRST's labels alone. Send the file that ends in _firstseg.nii.gz, "
            "which has them after boundary correction."
        )
    file = PurePosixPath(path)
    names = [_SUFFIX.sub("", file.name), *reversed(file.parts[:-1])]
    scan = next(filter(None, (scans.identify(name, path) for name in names)), {}) | {"method": METHOD}
    return [
        scan
        | dict(zip(("structure", "side"), LABELS[int(label)], strict=True))
        | {"volume": f"{count * voxel_mm3:.4f}"}
        for label, count in zip(labels, counts, strict=True)
    ]


def _load(content: bytes) -> tuple[np.ndarray, float]:
    import nibabel
    from nibabel.spatialimages import HeaderDataError
    from nibabel.wrapstruct import WrapStructError

    kind: Any = nibabel.Nifti1Header if content[344:348] == b"n+1\0" else nibabel.Nifti2Header
    try:
        # Unchecked, because the check would repair a voxel size of 0 to 1 mm.
        header = kind(content[: kind.sizeof_hdr], check=False)
        shape, dtype, start = header.get_data_shape(), header.get_data_dtype(), header.get_data_offset()
        if len(shape) < 3 or math.prod(shape[3:]) != 1 or dtype.kind not in "iuf":
            raise limits.refusal("This is not one three-dimensional label image. Send FIRST's _firstseg file.")
        if min(shape) < 1 or not kind.sizeof_hdr <= start <= len(content) - math.prod(shape) * dtype.itemsize:
            raise limits.refusal(_DAMAGED)
        sizes = [abs(float(size)) * _MM[header.get_xyzt_units()[0]] for size in header.get_zooms()[:3]]
        with np.errstate(all="ignore"):
            voxels = header.data_from_fileobj(io.BytesIO(content)).ravel("K")
    except (HeaderDataError, WrapStructError, KeyError, ValueError, OverflowError, OSError):
        raise limits.refusal(_DAMAGED) from None
    if not all(0.01 <= size <= 20 for size in sizes):
        raise limits.refusal("The image's header gives no plausible voxel size, so it can't be measured.")
    return voxels, math.prod(sizes)
