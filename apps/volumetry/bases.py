"""The names of what is compared, and the field's words for them."""

RETEST, FIELD, SCANNER = "retest", "field", "scanner"


def kind(basis: str) -> str:
    return basis.partition(":")[0]


def fields(basis: str) -> list[str]:
    """Its field strengths, the first scan's first."""
    named = basis.partition(":")[2]
    return named.split("-") if named else []


def order(basis: str) -> tuple[int, list[float]]:
    """Retests by rising field, then between fields, then between scanners."""
    return (RETEST, FIELD, SCANNER).index(kind(basis)), [float(tesla) for tesla in fields(basis)]


def label(basis: str) -> str:
    teslas = [f"{tesla} T" for tesla in fields(basis)]
    if kind(basis) == FIELD:
        return " against ".join(teslas)
    return "Between scanners" if basis == SCANNER else " at ".join(["Test–retest", *teslas])


USUAL = ("retest", "retest:1.5", "retest:3", "retest:7", "field:3-1.5", "field:7-1.5", "field:7-3", SCANNER)
LABELS = {basis: label(basis) for basis in USUAL}
