"""Small files in each format, made from a header and rows. The benchmarks make large ones the same way."""

import csv
import gzip
import io
import json
import tempfile
import zipfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

import nibabel
import numpy as np
import pandas as pd
import pyreadstat
import xlsxwriter
import xlwt


def delimited(table, separator=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(table)
    return text.getvalue().encode(encoding)


def xlsx(table=None, change=lambda sheet: None, **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in (sheets or {"Sheet1": table}).items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            change(sheet)
    return file.getvalue()


def xls(table):
    file, book = io.BytesIO(), xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for number, row in enumerate(table):
        for position, cell in enumerate(row):
            sheet.write(number, position, cell)
    book.save(file)
    return file.getvalue()


def _sas(write, table, **options):
    with tempfile.TemporaryDirectory() as folder:
        write(pd.DataFrame(table[1:], columns=table[0]), f"{folder}/table", **options)
        return Path(folder, "table").read_bytes()


def xpt(table, version=8, **options):
    return _sas(pyreadstat.write_xport, table, file_format_version=version, **options)


def sas7bdat(table):
    return _sas(pyreadstat.write_sas7bdat, table)


def _about(table):
    return {"datasetJSONVersion": "1.1.0", "records": len(table) - 1, "columns": [{"name": n} for n in table[0]]}


def dataset_json(table):
    return json.dumps(_about(table) | {"rows": table[1:]}).encode()


def ndjson(table):
    return "\n".join(map(json.dumps, [_about(table), *table[1:]])).encode()


def dsjc(table):
    return gzip.compress(ndjson(table))


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def odm(*subjects, kind="Transactional", study="S1", design=""):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ODM xmlns="http://www.cdisc.org/ns/odm/v1.3" '
        f'xmlns:x="urn:example:vendor" FileType="{kind}">{design}<ClinicalData StudyOID="{study}">\n'
        + "\n".join(subjects)
        + "\n</ClinicalData></ODM>"
    ).encode()


def record(subject, line=1, visit="WEEK6", form="READ", group="LOG", action="Upsert", about="", **items):
    """One item group. An item that is None is removed."""
    data = "".join(
        f'<ItemData ItemOID="{oid}" ' + ('TransactionType="Remove"/>' if v is None else f"Value={quoteattr(str(v))}/>")
        for oid, v in items.items()
    )
    return (
        f'<SubjectData SubjectKey="{subject}" {about}><StudyEventData StudyEventOID="{visit}">'
        f'<FormData FormOID="{form}"><ItemGroupData ItemGroupOID="{group}" ItemGroupRepeatKey="{line}" '
        f'TransactionType="{action}">{data}'
        "</ItemGroupData></FormData></StudyEventData></SubjectData>"
    )


def odm_snapshot(table):
    """Of a table whose first two columns are the subject and the visit."""
    rows = enumerate(table[1:], 1)
    records = (record(s, n, v, **dict(zip(table[0][2:], rest, strict=True))) for n, (s, v, *rest) in rows)
    return odm(*records, kind="Snapshot")


FORMATS = {
    "csv": delimited,
    "unicode.txt": lambda table: delimited(table, "\t", "utf-16"),
    "csv.gz": lambda table: gzip.compress(delimited(table)),
    "zip": lambda table: zipped({"transfer/reads.csv": delimited(table), "__MACOSX/._reads.csv": b"\0"}),
    "xlsx": xlsx,
    "xls": xls,
    "xpt": xpt,
    "sas7bdat": sas7bdat,
    "json": dataset_json,
    "ndjson": ndjson,
    "dsjc": dsjc,
    "xml": odm_snapshot,
}


def aseg(subject="s01", version="7.4.1", left=4000.5, icv="EstimatedTotalIntraCranialVol, eTIV"):
    return f"""# Title Segmentation Statistics
# generating_program mri_segstats
# cvs_version {version}
# hostname private-host
# user     private-user
# SUBJECTS_DIR /home/private-user/subjects
# subjectname {subject}
# Measure BrainSegVol-to-eTIV, BrainSegVol-to-eTIV, Ratio of BrainSegVol to eTIV, 0.8, unitless
# Measure {icv}, Intracranial Volume, 1500000.250000, mm^3
# NRows 4
# ColHeaders  Index SegId NVoxels Volume_mm3 StructName normMean
  1  10  7100  7000.0  Left-Thalamus-Proper  80.1
  2  17  4100  {left}  Left-Hippocampus  65.6
  3  53  4300  4200.5  Right-Hippocampus  66.0
  4 251   900   800.0  CC_Posterior  90.2
""".encode()


def labels(voxel=(1.0, 1.0, 1.2), unit="mm", right=53):
    """A label image with 3,000 voxels of left hippocampus and 2,000 of the label `right`."""
    voxels = np.zeros((20, 20, 20), dtype=np.int16)
    voxels[:15, :10], voxels[:10, 10:] = 17, right
    image = nibabel.Nifti1Image(voxels, np.diag([*voxel, 1]))
    image.header.set_xyzt_units(unit)
    image.header["descrip"] = b"private-user"
    return image.to_bytes()
