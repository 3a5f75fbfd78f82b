"""An upload in each format, against its library's bare read plus the upload of the same rows as CSV."""

import csv
import gzip
import io
import json
from collections.abc import Callable, Iterator
from functools import partial

import pyreadstat
from defusedxml import ElementTree
from python_calamine import CalamineWorkbook

from bench.measure import line, span, timed, times
from bench.memory import peak_megabytes
from bench.trials import COLUMNS, DATABASES, portal_on, reads
from bench.uploads import upload
from tests.files.making import FORMATS
from tests.servers import Api

#: Rows, and how often each upload is repeated.
SIZES = {1_000: 3, 100_000: 1}
_TITLES = [f"{count:,} reads, {database}" for database in DATABASES for count in SIZES]
HEADER = f"{line('Format', *_TITLES)}\n|---|{'--:|' * len(_TITLES)}"
#: An xls sheet holds no more.
XLS_ROWS = 65_535


def workbook(content: bytes) -> object:
    sheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(0, load_merged_cells=False)
    return sheet.to_python()


BARE: dict[str, Callable[[bytes], object]] = {
    "unicode.txt": lambda content: list(csv.reader(io.StringIO(content.decode("utf-16")), delimiter="\t")),
    "xlsx": workbook,
    "xls": workbook,
    "xpt": lambda content: pyreadstat.read_xport(io.BytesIO(content), output_format="dict"),
    "sas7bdat": lambda content: pyreadstat.read_sas7bdat(io.BytesIO(content), output_format="dict"),
    "json": json.loads,
    "ndjson": lambda content: list(map(json.loads, content.splitlines())),
    "dsjc": lambda content: list(map(json.loads, gzip.decompress(content).splitlines())),
    "xml": ElementTree.fromstring,
}


def ratios(api: Api, count: int, repeats: int) -> dict[str, str]:
    table, found = [COLUMNS, *reads(count, seed=count)], {}
    plain = min(upload(api, FORMATS["csv"](table))[0] for _ in range(repeats + 1))
    for kind, bare in BARE.items():
        if kind != "xls" or count <= XLS_ROWS:
            content = FORMATS[kind](table)
            peak_megabytes()
            ours = min(upload(api, content)[0] for _ in range(repeats))
            ratio = ours / (timed(partial(bare, content), repeats) + plain)
            found[kind] = f"{span(ours)}, {times(ratio, 2)}, {peak_megabytes():,.0f} MB"
    return found


def run() -> Iterator[str]:
    columns = []
    for database in DATABASES:
        with portal_on(database) as (_, api):
            columns += [ratios(api, count, repeats) for count, repeats in SIZES.items()]
    return (line(kind, *(column.get(kind, "") for column in columns)) for kind in BARE)
