"""A stand-in autopilot for a quad X. It knows only its sensors, in north-east-down and forward-right-down axes."""

import math

GRAVITY, HOVER_THRUST = 9.80665, 0.47
# Front right, rear right, rear left, front left: what each motor adds for roll, pitch and yaw.
MIXER = [(-1, 1, 1), (-1, -1, -1), (1, -1, 1), (1, 1, -1)]
# When each leg begins, and where it goes: north, east, up, and the heading. The vehicle starts facing east.
ARMS_AT, ENDS_AT = 0.3, 9
PLAN = [(ARMS_AT, 0, 0, 2, math.pi / 2), (1.5, 1, 0, 2, math.pi / 2), (3, 1, -1, 2, math.pi / 2), (4.5, 1, -1, 2, 0.5)]


def euler(w, x, y, z):
    roll, yaw = (math.atan2(2 * (w * a + b * c), 1 - 2 * (a * a + y * y)) for a, b, c in ((x, y, z), (z, x, y)))
    return roll, math.asin(max(-1, min(1, 2 * (w * y - x * z)))), yaw


def to_world(attitude, vector):
    vector = list(vector)
    for angle, (a, b) in zip(attitude, ((1, 2), (2, 0), (0, 1)), strict=True):
        sine, cosine = math.sin(angle), math.cos(angle)
        vector[a], vector[b] = cosine * vector[a] - sine * vector[b], sine * vector[a] + cosine * vector[b]
    return vector


def wrapped(angle):
    return math.remainder(angle, math.tau)


def motors(time, position, velocity, attitude, gyro):
    if time < ARMS_AT:
        return [0.0] * 4
    _, north, east, up, heading = max(leg for leg in PLAN if leg[0] <= time)
    wanted = [
        4 * (goal - at) - 3.5 * speed for goal, at, speed in zip((north, east, -up), position, velocity, strict=True)
    ]
    ahead, right, down = (max(-4, min(4, it)) for it in to_world((0, 0, -attitude[2]), wanted))
    errors = right / GRAVITY - attitude[0], -ahead / GRAVITY - attitude[1], wrapped(heading - attitude[2])
    moments = [
        stiffness * error - damping * rate
        for error, rate, (stiffness, damping) in zip(
            errors, gyro, ((0.3, 0.045), (0.3, 0.045), (0.3, 0.2)), strict=True
        )
    ]
    thrust = HOVER_THRUST * (1 - down / GRAVITY) / max(0.5, math.cos(attitude[0]) * math.cos(attitude[1]))
    return [
        math.sqrt(max(0, min(1, thrust + sum(map(math.prod, zip(signs, moments, strict=True)))))) for signs in MIXER
    ]


class Estimator:
    """Follows the gyroscope and the accelerometer, and is pulled towards the heading and the fixes that it is given."""

    def __init__(self):
        self.attitude, self.position, self.velocity, self.home = None, [0.0] * 3, [0.0] * 3, None

    def move(self, step, gyro, accel, heading_at):
        roll, pitch, yaw = self.attitude or (0, 0, heading_at(0, 0))
        turn = gyro[1] * math.sin(roll) + gyro[2] * math.cos(roll)
        self.attitude = (
            roll + step * (gyro[0] + turn * math.tan(pitch)),
            pitch + step * (gyro[1] * math.cos(roll) - gyro[2] * math.sin(roll)),
            yaw + step * (turn / math.cos(pitch) + 0.5 * wrapped(heading_at(roll, pitch) - yaw)),
        )
        for axis, force in enumerate(to_world(self.attitude, accel)):
            self.velocity[axis] += step * (force + GRAVITY * (axis == 2))
            self.position[axis] += step * self.velocity[axis]

    def correct(self, weight, latitude, longitude, altitude, velocity, age=0):
        self.home = self.home or (latitude, longitude, altitude)
        metres = 111_200, 111_500 * math.cos(math.radians(latitude)), -1
        for axis, now in enumerate((latitude, longitude, altitude)):
            fix = (now - self.home[axis]) * metres[axis] + age * velocity[axis]
            self.position[axis] += weight * (fix - self.position[axis])
            self.velocity[axis] += weight * (velocity[axis] - self.velocity[axis])
