"""The time for heat along a rod, beside SciPy's sparse BDF and CVODE with a band solver."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy
from stiff import build_cvode, build_ours, solve

STOP = 3000.0
# In kelvin, of a rise of 100.
LARGEST_ERROR = 1e-4
TOLERANCES = [10 ** (-exponent / 2) for exponent in range(18, 5, -1)]
ROUNDS = 7

Solver = Callable[[float], tuple[float, list[float]]]


def exact(slices: int) -> list[float]:
    """The steady line less the sum of the decaying modes."""
    cells, places = slices + 1, np.arange(1, slices + 1)
    halves = places[:200, None] * np.pi / cells / 2
    modes = np.sin(2 * halves * places) / np.tan(halves) / cells * np.exp(-4e-4 * (cells * np.sin(halves)) ** 2 * STOP)
    return list(100 * (1 - places / cells - modes.sum(axis=0)))


def by_scipy(tolerance: float, slices: int = 1000) -> tuple[float, list[float]]:
    exchange = 1e-4 * (slices + 1) ** 2
    matrix = scipy.sparse.diags([1.0, -2.0, 1.0], [-1, 0, 1], (slices, slices), format="csc") * exchange
    source = np.eye(1, slices)[0] * 100 * exchange
    began = time.perf_counter_ns()
    settings = {"jac": matrix, "rtol": tolerance, "atol": tolerance, "t_eval": [STOP]}
    result = scipy.integrate.solve_ivp(lambda _, y: matrix @ y + source, (0, STOP), 0 * source, "BDF", **settings)
    return time.perf_counter_ns() - began, list(result.y[:, -1])


def loosest(solver: Solver, slices: int) -> float:
    expected, sufficient = np.array(exact(slices)), []
    for tolerance in TOLERANCES:
        if np.abs(np.array(solver(tolerance)[1]) - expected).max() > LARGEST_ERROR:
            break
        sufficient.append(tolerance)
    return sufficient[-1]


def report() -> None:
    ours = build_ours("rod")
    with tempfile.TemporaryDirectory() as folder:
        cvode = build_cvode(Path(folder))
        entrants: dict[str, tuple[Solver, int]] = {
            "SciPy, sparse BDF": (by_scipy, 1000),
            "CVODE, band": (lambda it: solve([cvode, "rod", str(it), str(STOP), str(it)]), 1000),
            "ours": (lambda it: solve([ours, "1000", str(it), str(STOP)]), 1000),
            "ours, 10,000 states": (lambda it: solve([ours, "10000", str(it), str(STOP)]), 10_000),
        }
        tolerances = {name: loosest(*entrant) for name, entrant in entrants.items()}
        rounds = [{name: entrants[name][0](it)[0] for name, it in tolerances.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in entrants}
    print(f"\na rod of 1000 states to {LARGEST_ERROR} K, over SciPy")
    for name, nanoseconds in best.items():
        ratio = nanoseconds / best["SciPy, sparse BDF"]
        print(f"  {name:22} {ratio:6.2f} x {nanoseconds / 1e6:8.1f} ms at {tolerances[name]:.1e}", flush=True)
