"""The files that volumes come in: FreeSurfer's and FSL-FIRST's output, and tables with a column for each side."""

from apps.imports.registry import Layout, Shape, Tool, register
from apps.volumetry.layouts import first, freesurfer, wide

register(
    Tool("freesurfer", "FreeSurfer's aseg.stats", "volumes", freesurfer.is_stats, freesurfer.MEMBER, freesurfer.rows),
    Tool("nifti", "FSL-FIRST's label image", "volumes", first.is_nifti, first.MEMBER, first.rows),
    Layout("FreeSurfer's asegstats2table", "volumes", (freesurfer.CORNER,), {}, freesurfer.convert_table, is_open=True),
    *(
        Layout(f"FreeSurfer's table of {what}", "", (f"Measure:{measure}",), {}, advice="Make it with --meas volume.")
        for measure, what in (("mean", "mean intensities"), ("std", "intensities' deviations"))
    ),
    Shape("volumes", "volume", ("side", "structure", "method", "repeat", "visit"), wide.detect, finish=wide.finish),
)
