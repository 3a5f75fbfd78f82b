"""Wrong, cut, damaged and oversized files are refused with a message, and never crash or exhaust the portal."""

import gzip
import os
import random
import struct
from contextlib import suppress

import pytest

from apps.imports import containers, limits, reading
from apps.imports.isolation import isolated
from apps.records.datasets import DATASETS
from apps.records.planning import Write, plan
from apps.records.problems import Rejected
from tests.files import making
from tests.files.test_sdtm import rs, tr
from tests.files.test_spreadsheets import TABLE

LONG = [TABLE[0], *([f"{n:04}", *TABLE[1][1:]] for n in range(200))]
MEGABYTE = gzip.compress(bytes(2**20))


def refusal(content):
    with pytest.raises(Rejected) as refused:
        [page.grid(bool) for page in containers.open_file("file", content).sheets]
    return refused.value.problems[0].message


@pytest.mark.parametrize("kind", making.FORMATS)
def test_a_file_that_was_cut_short_stores_nothing(trial, send, kind):
    content = making.FORMATS[kind](LONG)
    cut = {"csv": -25, "unicode.txt": -50, "xpt": -160, "ndjson": content.rfind(b"\n")}.get(kind, len(content) * 2 // 3)
    report = send(content[:cut], skip_invalid=True)
    assert (report["status"], trial.rows("reads")) == ("rejected", [])
    assert "cut short" in report["said"] or "declares 200 records" in report["said"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"%PDF-1.7", "a PDF"),
        (bytes(range(256)), "not a text file"),
        (b'a,b\n"1,2\n3,4\n', "quotes"),
        (b"<html><table/></html>", "not CDISC ODM"),
        (b"<ODM/>", "no ClinicalData"),
        (b'<!DOCTYPE ODM [<!ENTITY a "aaaa">]><ODM>&a;</ODM>', "DOCTYPE"),
        (b'[{"subject": 1}]', "not CDISC Dataset-JSON"),
        (making.zipped({"scan.dcm": b"x"}), "must hold"),
        (making.zipped({"a.csv": making.zipped({"b.csv": b"x"})}), "another zip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named_as_such(content, cause):
    assert cause in refusal(content)


def declaring(size):
    """A zip whose directory gives its file this size."""
    content = bytearray(making.zipped({"a.csv": bytes(2**20)}))
    struct.pack_into("<I", content, content.rfind(b"PK\x01\x02") + 24, size)
    return bytes(content)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"a\n" * (limits.MAX_ROWS + 100), "2,000,000 rows"),
        (lambda: b"a," * 20_000 + b"\n1", "10,000 columns"),
        (lambda: b"a," * 9_000 + b"\n" + b"1\n" * 9_000, "40,000,000 cells"),
        (lambda: b"a" * 2**21, "not a text file"),
        (lambda: MEGABYTE * 400, "unpacks to more"),
        (lambda: declaring(2**31), "unpacks to more"),
        (lambda: declaring(10), "damaged"),
        (lambda: b"<ODM>" + b"<a>" * 10**6, "nested"),
        (lambda: b"[" * 10**6, "nested"),
        (lambda: making.xlsx(TABLE, lambda sheet: sheet.write(1_048_575, 16_383, "x")), "stray cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused_under_a_cap_on_memory_and_time(monkeypatch, make, cause):
    monkeypatch.setattr(limits, "MAX_MEMORY", 300 * 2**20)
    monkeypatch.setattr(limits, "MAX_MEMBER", 350 * 2**20)
    monkeypatch.setattr(limits, "MAX_SECONDS", 60)
    content = make()
    assert cause in isolated(lambda: refusal(content), "It went past a cap.")


@pytest.mark.parametrize("text", ["\ud800", "a\0b"])
@pytest.mark.parametrize("column", [0, 4])
def test_text_that_no_database_can_store_is_an_error_on_its_row(send, text, column):
    bad = [text if at == column else cell for at, cell in enumerate(TABLE[2])]
    assert [error["row"] for error in send(making.dataset_json([*TABLE[:2], bad]))["errors"]] == [2]


def test_a_parser_that_dies_refuses_the_file():
    with pytest.raises(Rejected) as refused:
        isolated(lambda: os._exit(9), "Damaged.")
    assert refused.value.problems[0].message == "Damaged."


SEEDS = {
    **{kind: ("reads", lambda make=make: make(TABLE)) for kind, make in making.FORMATS.items()},
    "rs": ("reads", lambda: rs({}, {"RSDTC": "2026-05-04"}, {"RSCAT": "iRECIST"})),
    "tr": ("reads", lambda: tr(("T1", "LDIAM", 2), ("T2", "SAXIS", 3), ("T2", "LDIAM", 4, {"VISIT": "2"}))),
    "wide": ("reads", lambda: b"case;1_size;2_size;scan date\n1;1,234;2,5;13/02/2026\n2;1;2;03/02/2026\n"),
    "feed": (
        "subjects",
        lambda: making.odm(making.record("1", age=3), making.record("1", form="F", sex="F", age=None)),
    ),
    "redcap": ("exams", lambda: b"id,redcap_event_name,redcap_repeat_instrument,modality,qc\n1,a,,CT,\n1,a,q,,pass\n"),
    "aseg": ("volumes", making.aseg),
    "table": ("volumes", lambda: b"Measure:volume\tLeft-Hippocampus\teTIV\nsub-1_run-2\t4000.5\t1500000\n"),
    "nifti": ("volumes", making.labels),
}
TOKENS = [b"", b"\0", b"\n", b",", b";", b'"', b"<", b"[", b"NA", b"-1", b"\xff\xff\xff\x7f", b"9" * 30, b"\\ud800"]


def damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(min(len(content), chance.choice([400, 10**6])) + 1)
        other = chance.randrange(len(content) + 1)
        new = chance.choice([chance.choice(TOKENS), chance.randbytes(1), content[other : other + chance.randrange(60)]])
        content[at : at + chance.choice([0, len(new), len(new), chance.randrange(30)])] = new
    return bytes(content)


@pytest.mark.parametrize("kind", SEEDS)
def test_a_damaged_file_is_read_or_refused(trial, kind):
    """Set FUZZ_ROUNDS for a longer search."""
    trial.write("endpoints", [{"key": "OVRLRESP", "preset": "recist-1.1"}, {"key": "SUMDIAM", "scale": "continuous"}])
    name, make = SEEDS[kind]
    access, dataset, content = trial.access(), DATASETS[name], make()
    assert len(reading.read("s01", content, dataset, {}, access).table.rows)
    for seed in range(int(os.environ.get("FUZZ_ROUNDS", "6"))):
        with suppress(Rejected):
            read = reading.read("s01", damaged(content, random.Random(seed)), dataset, {}, access)
            assert {len(column) for column in read.table.cells.values()} <= {len(read.table.rows)}
            plan(Write(access, dataset, read.table))
