from datetime import date

import numpy as np
import pytest

from apps.demo.scene import Scene
from apps.demo.volumetry import ATLAS, SHAPE, cohort
from tests.volumetry.study import Analysed


def test_the_simulated_cohort_has_the_papers_design_and_noise():
    rows = cohort(Scene(None, date(2020, 1, 1), date(2026, 1, 1), np.random.default_rng(1)))
    volumes = [row | {"field_strength": f"{row['field_strength']:g}"} for row in rows["volumes"]]
    found = Analysed("reproducibility", volumes=volumes)
    for method, n, printed in ((ATLAS, 153, (1.51, 1.52, 2.68)), (SHAPE, 146, (1.96, 2.38, 4.30))):
        for basis, unsigned in zip(("retest:1.5", "retest:3", "field:3-1.5"), printed, strict=True):
            result = found("unsigned_diff_pct", basis, endpoint=f"{method.name}/hippocampus/total")
            assert (result.n, result.value) == (n, pytest.approx(unsigned, rel=0.25))
