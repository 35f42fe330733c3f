"""The rudder of the AR-Autopilot simulator, written for PythonFMU3."""

import math
from typing import Any

from pythonfmu3 import Float64, Fmi3Causality, Fmi3Initial, Fmi3Slave, Fmi3Variability


class PythonRudder(Fmi3Slave):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.time = self.pwm_pct = self.angle_deg = self.angular_vel_dps = 0.0
        self.friction = 4.0
        continuous = Fmi3Variability.continuous
        self.register_variable(Float64("time", causality=Fmi3Causality.independent, variability=continuous))
        self.register_variable(Float64("pwm_pct", causality=Fmi3Causality.input))
        self.register_variable(
            Float64("friction", causality=Fmi3Causality.parameter, variability=Fmi3Variability.tunable)
        )
        for name in ("angle_deg", "angular_vel_dps"):
            self.register_variable(Float64(name, causality=Fmi3Causality.output, initial=Fmi3Initial.exact))

    def do_step(self, current_time: float, step_size: float) -> bool:
        size = min(abs(self.pwm_pct), 100.0)
        effective = 0.0 if size <= 7 else math.copysign(max(size, 12.0), self.pwm_pct)
        count = max(1, math.ceil(step_size / 0.001 - 1e-5))
        dt = step_size / count
        for _ in range(count):
            self.angular_vel_dps += dt * (0.2 * effective - self.friction * self.angular_vel_dps)
            self.angle_deg += dt * self.angular_vel_dps
            if abs(self.angle_deg) > 35:
                self.angle_deg = math.copysign(35.0, self.angle_deg)
                if self.angular_vel_dps * self.angle_deg > 0:
                    self.angular_vel_dps = 0.0
        return True
