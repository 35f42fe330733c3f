"""Simulate, sweep, trim, linearize and fit FMUs of FMI 2 and 3, into NumPy.

>>> import fmu_harness
>>> run = fmu_harness.open("dist/rudder.fmu").simulate(start_values={"pwm_pct": 100})
>>> run["time"], run["angle_deg"]
"""

from ._batch import Batch
from ._command import launch_children_here
from ._fmu import Fmu, Variable, open
from ._native import FmuError
from ._options import Options
from ._results import Fitted, FmuWarning, LinearModel, Run, Runs, Trimmed

__all__ = [
    "Batch",
    "Fitted",
    "Fmu",
    "FmuError",
    "FmuWarning",
    "LinearModel",
    "Options",
    "Run",
    "Runs",
    "Trimmed",
    "Variable",
    "open",
]

launch_children_here()
