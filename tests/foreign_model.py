"""A model for PythonFMU3 whose outputs repeat its inputs."""

from enum import Enum

import numpy as np
from pythonfmu3 import (
    Boolean,
    Dimension,
    Enumeration,
    EnumerationType,
    Float64,
    Fmi3Causality,
    Fmi3Slave,
    Fmi3Variability,
    Int32,
    String,
)


class Echo(Fmi3Slave):
    def __init__(self, **options):
        super().__init__(**options)
        self.time = 0.0
        self.register_variable(Float64("time", causality=Fmi3Causality.independent))
        gears = EnumerationType(name="Gear", values=Enum("Gear", ["low", "high"]))
        discrete = {"variability": Fmi3Variability.discrete}
        for name, kind, start, extra in [
            ("count", Int32, 0, discrete),
            ("flag", Boolean, False, discrete),
            ("text", String, "none", discrete),
            ("gear", Enumeration, 1, {"declared_type": "Gear", **discrete}),
            ("vector", Float64, np.zeros(2), {"dimensions": [Dimension(start="2")]}),
        ]:
            setattr(self, f"{name}_in", start)
            typed = {"var_type": gears} if kind is Enumeration else {}
            given = kind(f"{name}_in", causality=Fmi3Causality.input, **extra)
            output = kind(name, causality=Fmi3Causality.output, **extra)
            output.getter = lambda name=name: getattr(self, f"{name}_in")
            if kind is Enumeration:
                # PythonFMU3 reads these, but gives an enumeration neither.
                given.dimensions = output.dimensions = []
                given.size = lambda _: 1
            if "dimensions" in extra:
                # PythonFMU3's own setter for arrays fails under NumPy 2.4.
                given.setter = lambda values: np.copyto(self.vector_in, values)
            self.register_variable(given, **typed)
            self.register_variable(output)

    def do_step(self, current_time, step_size):
        return True
