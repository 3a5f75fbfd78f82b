"""The files that reads come in: SDTM's RS and TR, and tables with a column for each reader or endpoint."""

from apps.imports.registry import Layout, Shape, register
from apps.reads.layouts import sdtm, tumours, values, wide

register(
    sdtm.layout("RS", "disease response", sdtm.convert_responses),
    sdtm.layout("TR", "tumour measurements", tumours.convert),
    Layout(
        "SDTM TU (the list of tumours)", "", tumours.TU, {}, advice="Zip it with its TR, to tell nodes from others."
    ),
    Shape(
        "reads", "value", ("reader", "endpoint", "visit", "role", "occasion"), wide.detect, "endpoint", values.finish
    ),
)
