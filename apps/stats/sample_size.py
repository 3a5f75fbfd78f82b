"""Subjects needed to show that a treatment slows a decline."""

import math

from scipy import special


def per_arm(effect_size: float, slowing: float, power: float, alpha: float) -> int | None:
    """2(z₁₋α/₂ + z_power)² / (slowing × effect size)², rounded up. None where there is no decline to slow."""
    effect = abs(slowing * effect_size)
    if effect < 1e-6:
        return None
    return max(math.ceil(2 * ((special.ndtri(1 - alpha / 2) + special.ndtri(power)) / effect) ** 2), 1)
