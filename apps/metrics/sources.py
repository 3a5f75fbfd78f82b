"""Citations that several topics share."""

YOUNG_CONKLIN = (
    "Young H, Conklin JJ. Clinical working group on metrics characterising central image acquisition and analysis. "
    "DIA Medical Imaging Continuum, Bethesda, 2008."
)
