"""Runs one FMU in one master, as that master's users would. Usage: drivers.py DRIVER FMU RUN.json RESULT.json

Each driver imports its own master, since no one environment has them all.
"""

import json
import sys
import tempfile
import xml.etree.ElementTree as ET
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOLVER_TOLERANCE = 1e-9

Rows = list[list[float]]


@dataclass
class Run:
    """Inputs are constant. The result has a row of outputs after each step."""

    step: float
    steps: int
    inputs: dict[str, float]
    outputs: list[str]
    fmu: str = ""

    @property
    def times(self) -> list[float]:
        return [self.step * (index + 1) for index in range(self.steps)]

    def rows_at_steps(self, result: Any) -> Rows:
        """Leaves out the rows that a master adds at events, and takes the later of two at one time."""
        by_time = {round(float(time), 9): index for index, time in enumerate(result["time"])}
        return [[float(result[name][by_time[round(time, 9)]]) for name in self.outputs] for time in self.times]


def fmpy(run: Run, **options: Any) -> Rows:
    from fmpy import simulate_fmu

    if "-me" in Path(run.fmu).name:
        options["relative_tolerance"] = SOLVER_TOLERANCE
    grid = {"stop_time": run.times[-1], "output_interval": run.step}
    return run.rows_at_steps(simulate_fmu(run.fmu, start_values=run.inputs, output=run.outputs, **grid, **options))


def fmpy_with_events(run: Run) -> Rows:
    return fmpy(run, use_event_mode=True, early_return_allowed=True)


def ecos(run: Run) -> Rows:
    from ecospy import EcosSimulation, EcosSimulationStructure

    with EcosSimulationStructure() as structure:
        structure.add_model("plant", run.fmu)
        with EcosSimulation(structure=structure, step_size=run.step) as simulation:
            simulation.init()
            for name, value in run.inputs.items():
                simulation.set_real(f"plant::{name}", value)
            rows = []
            for _ in run.times:
                simulation.step()
                rows.append([simulation.get_real(f"plant::{name}") for name in run.outputs])
            return rows


def pyfmi(run: Run) -> Rows:
    from pyfmi import load_fmu

    model = load_fmu(run.fmu)
    for name, value in run.inputs.items():
        model.set(name, value)
    options = model.simulate_options()
    options["ncp"] = run.steps
    if "CVode_options" in options:
        options["CVode_options"].update(rtol=SOLVER_TOLERANCE, atol=SOLVER_TOLERANCE)
    return run.rows_at_steps(model.simulate(final_time=run.times[-1], options=options))


def casadi(run: Run) -> Rows:
    from casadi import DaeBuilder, integrator

    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(run.fmu).extractall(folder)
        dae = DaeBuilder("plant", folder)
        inputs = [run.inputs.get(name, 0.0) for name in dae.u()]
        tolerances = {"reltol": SOLVER_TOLERANCE, "abstol": SOLVER_TOLERANCE}
        simulate = integrator("simulate", "cvodes", dae.create("rates"), 0, run.times, tolerances)
        states = simulate(x0=dae.get(dae.x()), u=inputs, p=dae.get(dae.p()))["xf"]
        read = dae.create("read", ["x", "u", "p"], ["y"])
        rows = []
        for index in range(run.steps):
            state = states[:, index]
            values = dict(zip(dae.x(), state.elements(), strict=True))
            values.update(zip(dae.y(), read(state, inputs, dae.get(dae.p())).elements(), strict=True))
            rows.append([values[name] for name in run.outputs])
        return rows


def libcosim(run: Run) -> Rows:
    from libcosimpy.CosimExecution import CosimExecution
    from libcosimpy.CosimObserver import CosimObserver
    from libcosimpy.CosimSlave import CosimLocalSlave

    root = ET.fromstring(zipfile.ZipFile(run.fmu).read("modelDescription.xml"))
    references = {it.attrib["name"]: int(it.attrib["valueReference"]) for it in root.iter("ScalarVariable")}
    execution, observer = CosimExecution.from_step_size(round(run.step * 1e9)), CosimObserver.create_last_value()
    slave = CosimLocalSlave(run.fmu, "plant")
    plant = execution.add_local_slave(slave)
    execution.add_observer(observer)
    for name, value in run.inputs.items():
        execution.real_initial_value(plant, references[name], value)
    rows = []
    for _ in run.times:
        if not execution.step():
            sys.exit("libcosim failed to step")
        rows.append(list(observer.last_real_values(plant, [references[name] for name in run.outputs])))
    return rows


DRIVERS: list[Callable[[Run], Rows]] = [fmpy, fmpy_with_events, ecos, pyfmi, casadi, libcosim]

if __name__ == "__main__":
    driver = next(it for it in DRIVERS if it.__name__ == sys.argv[1])
    run = Run(**json.loads(Path(sys.argv[3]).read_text()) | {"fmu": sys.argv[2]})
    Path(sys.argv[4]).write_text(json.dumps(driver(run)))
