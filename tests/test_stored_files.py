"""What the harness has stored still opens. Add to the pinned files; never change what is in them."""

import math
import shutil

import pytest
from support import ARRAYS, AUV, ROOT, RUDDER, harness, last

PINNED = ROOT / "tests/pinned"


def test_the_results_of_a_trim_and_a_fit_are_start_values():
    assert last(AUV, "r", "--start-value-file", PINNED / "auv-turn.v1.trim.json") == pytest.approx(0.1, abs=1e-3)
    assert last(RUDDER, "friction", "--start-value-file", PINNED / "rudder.v1.fit.json") == pytest.approx(3)


def test_a_result_file_is_a_reference(tmp_path):
    flags = ["--start-value=pwm_pct=80", "--start-value=friction=3", "--stop-time=2", "--output-variable=*"]
    harness("simulate", RUDDER, *flags, "--output-file", tmp_path / "new.csv")
    assert harness("compare", tmp_path / "new.csv", PINNED / "rudder.v1.csv").startswith("pass: 2 of 2")


def test_a_system_with_a_unit_conversion_an_index_and_bindings_runs(tmp_path):
    (tmp_path / "resources").mkdir()
    for fmu, name in [(RUDDER, "rudder"), (AUV, "auv"), (ARRAYS, "b")]:
        shutil.copy(fmu, tmp_path / f"resources/{name}.fmu")
    system = shutil.copy(PINNED / "indexed.v1.ssd", tmp_path)
    names = ["rudder.angle_deg", "auv.rudder_rad", "auv.u", "b.commands.motor[2]"]
    degrees, radians, speed, command = (last(system, it, "--stop-time=0.5") for it in names)
    assert degrees > 1 and radians == pytest.approx(math.radians(degrees))
    assert command == pytest.approx(speed) and 0.4 < speed < 0.5
