"""A system that `fmu-harness connect` wrote, in libcosim."""

import fmpy
import pytest
from libcosimpy.CosimExecution import CosimExecution
from libcosimpy.CosimObserver import CosimObserver
from support import ROOT, connect, harness, numbers


def test_libcosim_gets_the_same_result(tmp_path):
    rudder, auv = (ROOT / f"target/masters/{name}-fmi2.fmu" for name in ("rudder", "auv"))
    values = "auv.propeller_rpm=3000 rudder.pwm_pct=60 rudder.friction=3"
    system = connect(tmp_path / "boat.ssp", [rudder, auv], "rudder.angle_deg=auv.rudder_rad", values)
    execution, observer = (
        CosimExecution.from_ssp_file(str(system), step_size=50_000_000),
        CosimObserver.create_last_value(),
    )
    execution.add_observer(observer)
    assert execution.step(200)
    reference = next(it.valueReference for it in fmpy.read_model_description(auv).modelVariables if it.name == "psi")
    [theirs] = observer.last_real_values(execution.slave_index_from_instance_name("auv"), [reference])
    ours = numbers(harness("simulate", system, "--stop-time=10", "--output-interval=0.05"), "auv.psi")[-1]
    assert theirs > 1
    assert ours == pytest.approx(theirs, abs=1e-9)
