"""Finds the AUV's fastest change of depth with CasADi. Usage: dive.py auv-me.fmu PLOT.svg INPUT.csv

The FMU gives the rates and their exact derivatives, and IPOPT chooses the elevator angles.
"""

import math
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import casadi
import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

DEPTH = 10.0
FIN_LIMIT = math.radians(20)
PROPELLER_RPM = 3000.0
INTERVALS = 40


@dataclass
class Dive:
    times: NDArray[np.float64]
    states: dict[str, NDArray[np.float64]]
    # One for each interval, over which it is held.
    elevator: NDArray[np.float64]


def fastest_dive(folder: str) -> Dive:
    """From level flight at a steady speed, to level flight DEPTH lower."""
    auv = casadi.DaeBuilder("auv", folder)
    names, model = auv.x(), auv.create("model", ["x", "u"], ["ode", "y"])

    def inputs(elevator: casadi.MX | float) -> casadi.MX:
        commands = {"propeller_rpm": PROPELLER_RPM, "elevator_rad": elevator}
        return casadi.vertcat(*(commands.get(name, 0) for name in auv.u()))

    start = np.zeros(len(names))
    start[names.index("u")] = model(start, inputs(0))[1][auv.y().index("steady_speed")]

    problem = casadi.Opti()
    duration, elevator = problem.variable(), problem.variable(INTERVALS)
    states = problem.variable(len(names), INTERVALS + 1)
    step = duration / INTERVALS
    for index in range(INTERVALS):
        # Hermite-Simpson collocation, which is of the fourth order.
        first, last, held = states[:, index], states[:, index + 1], inputs(elevator[index])
        first_rates, last_rates = model(first, held)[0], model(last, held)[0]
        middle_rates = model((first + last) / 2 + step / 8 * (first_rates - last_rates), held)[0]
        problem.subject_to(last == first + step / 6 * (first_rates + 4 * middle_rates + last_rates))
    problem.subject_to(states[:, 0] == start)
    for name, value in {"z": DEPTH, "theta": 0, "q": 0}.items():
        problem.subject_to(states[names.index(name), -1] == value)
    problem.subject_to(problem.bounded(-FIN_LIMIT, elevator, FIN_LIMIT))
    problem.subject_to(duration >= 1)
    problem.minimize(duration)

    problem.set_initial(duration, 15)
    problem.set_initial(states, np.tile(start, (INTERVALS + 1, 1)).T)
    # FMI has no second derivatives.
    options = {"hessian_approximation": "limited-memory", "tol": 1e-6, "print_level": 0, "sb": "yes"}
    problem.solver("ipopt", {"print_time": False}, options)
    best = problem.solve()
    times = np.linspace(0, best.value(duration), INTERVALS + 1)
    return Dive(times, dict(zip(names, best.value(states), strict=True)), best.value(elevator))


def plot(dive: Dive, path: str) -> None:
    figure, (depth, pitch, elevator) = plt.subplots(3, sharex=True, figsize=(8, 6), layout="constrained")
    depth.plot(dive.times, dive.states["z"])
    depth.set(ylabel="depth [m]", title=f"{DEPTH:g} m deeper in {dive.times[-1]:.2f} s")
    depth.invert_yaxis()
    pitch.plot(dive.times, np.degrees(dive.states["theta"]))
    pitch.set(ylabel="pitch [deg]")
    elevator.stairs(np.degrees(dive.elevator), dive.times, baseline=None, linewidth=1.5)
    elevator.set(xlabel="time [s]", ylabel="elevator [deg]")
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "dive"}):
        figure.savefig(path, metadata={"Date": None})


def write_input(dive: Dive, path: str) -> None:
    """For `fmu-harness simulate --input-file`. Two rows at one time make a jump."""
    intervals = zip(dive.times, dive.times[1:], dive.elevator, strict=False)
    rows = [f"{time},{PROPELLER_RPM},{angle}" for *ends, angle in intervals for time in ends]
    Path(path).write_text("\n".join(["time,propeller_rpm,elevator_rad", *rows, ""]))


if __name__ == "__main__":
    fmu, plot_file, input_file = sys.argv[1:]
    with tempfile.TemporaryDirectory() as unpacked:
        zipfile.ZipFile(fmu).extractall(unpacked)
        found = fastest_dive(unpacked)
    plot(found, plot_file)
    write_input(found, input_file)
    print(f"{found.times[-1]:.3f} s, from {found.states['u'][0]:.6f} m/s")
