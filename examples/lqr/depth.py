"""Designs an LQR for the AUV's depth from its linear model, and flies it on 1000 random vehicles.

Usage: depth.py auv.fmu envelope.svg
"""

import sys

import control
import fmu_harness
import numpy as np
from matplotlib.figure import Figure

VEHICLES, STEP, DURATION, DEPTH = 1000, 0.1, 40.0, 2.0
LARGEST_ELEVATOR_RAD = 0.5
STATES = ["z", "theta", "w", "q"]
# The surge drag, the pitch damping, the righting moment, the elevator's effect and the heave damping.
UNCERTAIN = ["c2", "c4", "c6", "c7", "c11"]


def main(path: str, picture: str) -> None:
    auv = fmu_harness.open(path)
    cruise = auv.trim("propeller_rpm", {"der(u)": 0}, start_values={"initial.u": 1.5}).start_values
    model = auv.linearize(start_values=cruise)
    rows, elevator = [model.states.index(it) for it in STATES], [model.inputs.index("elevator_rad")]
    gain, _, _ = control.lqr(model.A[np.ix_(rows, rows)], model.B[np.ix_(rows, elevator)], np.diag([1, 4, 0, 4]), 10)

    random = np.random.default_rng(0)
    draws = {it: float(auv.variables[it].start[0]) * random.uniform(0.7, 1.3, VEHICLES) for it in UNCERTAIN}
    fleet = auv.batch(VEHICLES, start_values=cruise | draws)
    times = np.arange(0, DURATION, STEP)
    depths = np.empty((len(times), VEHICLES))
    for row in depths:
        row[:] = fleet["z"]
        errors = np.column_stack([fleet[it] for it in STATES]) - [DEPTH, 0, 0, 0]
        fleet["elevator_rad"] = np.clip(-errors @ gain[0], -LARGEST_ELEVATOR_RAD, LARGEST_ELEVATOR_RAD)
        fleet.step(STEP)

    figure = Figure(figsize=(7, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(times, depths.min(axis=1), depths.max(axis=1), alpha=0.3, label=f"all {VEHICLES} vehicles")
    axes.plot(times, np.median(depths, axis=1), label="median")
    axes.set(xlabel="time [s]", ylabel="depth [m]")
    axes.invert_yaxis()
    axes.legend()
    figure.savefig(picture)
    arrived = np.count_nonzero(np.abs(depths[-1] - DEPTH) < 0.02)
    print(f"{arrived} of {VEHICLES} vehicles end within 2 cm; the worst overshoot is {depths.max() - DEPTH:.2f} m")


if __name__ == "__main__":
    main(*sys.argv[1:])
