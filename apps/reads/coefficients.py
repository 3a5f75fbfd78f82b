"""Which coefficients a scale gets, for two reads of each case or for a panel."""

from typing import Any

import numpy as np

from apps.reads.cases import Reads
from apps.reads.models import Scale
from apps.reads.scales import Spec
from apps.stats import concordance, differences, icc, kappa, krippendorff, raw_agreement
from apps.stats.estimate import Estimate, Ints, undefined


def of_two(spec: Spec, first: Any, second: Any, subjects: Ints) -> dict[str, Estimate]:
    table = np.column_stack([first, second])
    case = np.arange(table.size) // 2
    if spec.is_continuous:
        limits = differences.limits_of_agreement(first, second, subjects)
        components = concordance.components(first, second, subjects)
        return {
            **_measured(icc.of_table(table, subjects), case, table.ravel(), subjects),
            "ccc": concordance.lin(first, second, subjects),
            **dict(zip(("pearson_r", "scale_shift", "location_shift"), components, strict=True)),
            **dict(zip(("bias", "loa_low", "loa_high"), limits, strict=True)),
        }
    panel = kappa.Panel(case, table.ravel(), len(spec.categories), subjects)
    found = {"kappa": kappa.cohen(first, second, np.eye(panel.levels), subjects)}
    if spec.scale != Scale.ORDINAL:
        return found | _classified(panel)
    on = np.maximum(first, second) < len(spec.levels)
    found["weighted_kappa"] = kappa.cohen(first[on], second[on], spec.weight_matrix, subjects[on])
    return found | _classified(panel, kappa.Panel(case[: 2 * on.sum()], table[on].ravel(), panel.levels, subjects[on]))


def of_panel(spec: Spec, reads: Reads) -> dict[str, Estimate]:
    if spec.is_continuous:
        size = max(len(reads.readers), 2)
        complete = reads.read_by(size)
        twoway = icc.twoway(complete.value.reshape(-1, size), complete.subjects)
        if len(complete.starts) < 2 <= len(reads.starts):
            twoway = icc.TwoWay(
                *[undefined("It needs cases that every reader read. For a pool, use the one-way ICC.")] * 2
            )
        forms = icc.Forms(icc.oneway(reads.case, reads.value, reads.subjects), *twoway)
        return {
            **_measured(forms, reads.case, reads.value, reads.subjects),
            "ccc": concordance.overall(reads.case, reads.reader, reads.value, reads.subjects),
        }
    panel = kappa.Panel(reads.case, reads.value, len(spec.categories), reads.subjects)
    found = {"kappa": kappa.fleiss(reads.case, reads.value, np.eye(panel.levels), reads.subjects)}
    if spec.scale != Scale.ORDINAL:
        return found | _classified(panel)
    on = reads.take(reads.value < len(spec.levels)).read_by(2)
    found["weighted_kappa"] = kappa.fleiss(on.case, on.value, spec.weight_matrix, on.subjects)
    return found | _classified(panel, kappa.Panel(on.case, on.value, panel.levels, on.subjects))


def _measured(forms: icc.Forms, case: Ints, values: Any, subjects: Ints) -> dict[str, Estimate]:
    iccs = {f"icc_{form}": found for form, found in forms._asdict().items()}
    return iccs | {"krippendorff_alpha": krippendorff.measured(case, values, subjects)}


def _classified(panel: kappa.Panel, on_scale: kappa.Panel | None = None) -> dict[str, Estimate]:
    return {
        "percent_agreement": raw_agreement.percent(panel),
        "gwet_ac1": raw_agreement.gwet_ac1(panel),
        "krippendorff_alpha": krippendorff.categorical(on_scale or panel, ordinal=on_scale is not None),
    }
