"""The test set for importers, held against another importer."""

import csv

import fmpy
import numpy
import pytest
from fmpy.util import read_csv
from support import ROOT, columns, run


def write_set(folder, *packages):
    run(ROOT / "scripts/importer-set", folder, *packages)
    return list(csv.DictReader((folder / "index.csv").read_text().splitlines()))


def assert_fmpy_ends_as_expected(folder, case):
    expected = columns((folder / case["result"]).read_text())
    result = fmpy.simulate_fmu(
        str(folder / case["fmu"]),
        input=read_csv(folder / case["input"]) if case["input"] else None,
        stop_time=float(case["stop_time"]),
        output_interval=float(case["step"]),
        relative_tolerance=float(case["tolerance"]),
    )
    for name, cells in expected.items():
        rows = numpy.array([cell.split() for cell in cells], dtype=float)
        allowed = 1e-5 * max(1, numpy.abs(rows).max())
        assert numpy.ravel(result[name][-1]).astype(float) == pytest.approx(rows[-1], abs=allowed), (case["fmu"], name)


def test_each_variant_has_its_files_and_features_and_fmpy_agrees(tmp_path):
    cases = write_set(tmp_path, "battery", "rigid-body")
    features = {case["fmu"]: case["features"].split("; ") for case in cases}
    assert len(features) == 12 and "resources" in features["battery/battery-fmi2-me.fmu"]
    assert [name for name in features if "arrays" in features[name]] == [
        "rigid-body/rigid-body-arrays.fmu",
        "rigid-body/rigid-body-arrays-me.fmu",
    ]
    for case in cases:
        assert_fmpy_ends_as_expected(tmp_path, case)
