import gzip
from functools import partial

import pytest

from tests.files.making import aseg, labels, zipped

pytestmark = pytest.mark.one_database


@pytest.fixture
def volumes(load):
    return partial(load, dataset="volumes")


def test_aseg_gives_volumes_not_voxels_and_no_names(trial, volumes):
    assert volumes(aseg(), "subject structure side volume icv") == [
        ("s01", "cc-posterior", "total", 800, 1500000.25),
        ("s01", "hippocampus", "left", 4000.5, 1500000.25),
        ("s01", "hippocampus", "right", 4200.5, 1500000.25),
        ("s01", "thalamus", "left", 7000, 1500000.25),
    ]
    assert "private" not in str(trial.rows("volumes"))


@pytest.mark.parametrize(
    ("file", "method"),
    [
        (aseg(version="$Id: mri_segstats.c,v 1.75.2.9 2013/02/16 $", icv="IntraCranialVol, ICV"), "FreeSurfer 5.3"),
        (aseg(version="$Id: mri_segstats.c,v 1.121 2016/05/31 $"), "FreeSurfer 6.0"),
        (aseg(version="8.0.0"), "FreeSurfer 8.0.0"),
        (aseg("s01.long.base"), "FreeSurfer 7.4.1 longitudinal"),
    ],
    ids=["5.3", "6", "8", "longitudinal"],
)
def test_the_version_is_in_the_methods_name(volumes, file, method):
    assert set(volumes(file, "subject method icv")) == {("s01", method, 1500000.25)}


def test_a_pipelines_name_for_every_subject_is_no_subject(send, volumes):
    assert "“subject” is required" in send(aseg("output"), "volumes")["said"]
    assert set(volumes(aseg("output"), "subject", mapping={"constants": {"subject": "002"}})) == {"002"}


def test_a_zip_names_scans_by_their_folders(volumes):
    file = zipped(
        {
            "a/007/stats/aseg.stats": aseg("output"),
            "a/007/stats/wmparc.stats": b"",
            "sub-02_ses-m06_run-2/stats/aseg.stats": aseg(),
        }
    )
    assert set(volumes(file, "subject visit repeat")) == {("007", "", 1), ("sub-02", "m06", 2)}


def test_a_cut_file_in_a_zip_is_named(send):
    report = send(zipped({"1/aseg.stats": aseg(), "2/aseg.stats": aseg()[:-42]}), "volumes")
    assert "2/aseg.stats: This aseg.stats is cut short" in report["said"]


@pytest.mark.parametrize("separator", "\t, ;")
def test_asegstats2table(volumes, separator):
    text = (
        "Measure:volume|Left-Hippocampus|CC_Anterior|SurfaceHoles|EstimatedTotalIntraCranialVol\n"
        "/home/private-user/s01/stats/aseg.stats|4000.5|900.0|40|1500000.25\n"
    )
    stored = volumes(text.replace("|", separator), "subject method structure volume icv")
    assert stored == [
        ("s01", "FreeSurfer", "cc-anterior", 900, 1500000.25),
        ("s01", "FreeSurfer", "hippocampus", 4000.5, 1500000.25),
    ]


@pytest.mark.parametrize("image", [labels(), labels((-0.001, 0.001, 0.0012), "meter")], ids=["mm", "m"])
def test_a_label_image_is_measured_with_its_voxel_size(volumes, image):
    stored = volumes(gzip.compress(image), "subject method side volume", name="s01_all_fast_firstseg.nii.gz")
    assert stored == [
        ("s01", "FSL-FIRST", "left", pytest.approx(3600)),
        ("s01", "FSL-FIRST", "right", pytest.approx(2400)),
    ]


def test_a_zip_of_first_output_reads_only_the_label_images(volumes):
    files = {f"{n}/T1_all_fast_firstseg.nii.gz": gzip.compress(labels()) for n in "12"} | {
        "1/T1.nii": labels(right=900)
    }
    assert volumes(zipped(files), "subject") == ["1", "1", "2", "2"]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (labels(right=117), "FIRST's labels alone"),
        (labels()[:-10], "cut short"),
        (labels()[:80] + bytes(4) + labels()[84:], "voxel size"),
    ],
    ids=["uncorrected", "cut", "no voxel size"],
)
def test_another_image_is_refused(send, image, cause):
    assert cause in send(image, "volumes", "s01.nii")["said"]


def test_a_tools_output_is_only_for_volumes(send):
    assert "Import it as volumes" in send(aseg())["said"]


def test_left_and_right_columns_with_their_unit(volumes):
    text = "subject,method,Left (ml),R hippocampus (ml),amygdala_lh_ml,Left handed,ICV (ml)\n1,M,3.5,3.6,,yes,1500\n"
    assert volumes(text, "structure side volume icv") == [
        ("hippocampus", "left", 3500, 1.5e6),
        ("hippocampus", "right", 3600, 1.5e6),
    ]
