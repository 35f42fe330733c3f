"""Every FMU of the test set for importers."""

from test_importer_set import assert_fmpy_ends_as_expected, write_set


def test_fmpy_agrees_on_every_fmu(tmp_path):
    cases = write_set(tmp_path)
    assert {"rudder/rudder-fmi2-me.fmu", "rdd2/rdd2-arrays.fmu", "ball/ball.fmu"} <= {case["fmu"] for case in cases}
    for case in cases:
        assert_fmpy_ends_as_expected(tmp_path, case)
