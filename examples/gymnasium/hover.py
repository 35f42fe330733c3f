"""The RDD2 as a Gymnasium vector environment: hold a hover at 2 m, from a random start.

Run with the path of rdd2.fmu or rdd2-arrays.fmu, it passes Gymnasium's checks and flies a plain controller.
"""

import sys
from typing import Any

import fmu_harness
import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

Array = NDArray[Any]
STEP, EPISODE = 0.02, 5.0
TARGET = np.array([0, 0, 2.0])
HOVER_COMMAND, HOVER_RAD_S = 0.6885, 757.0
OBSERVED = [
    "truth.positionWorldEnu_m",
    "truth.velocityWorldEnu_m_s",
    "truth.eulerRpy_rad",
    "imu.angularVelocityBodyFlu_rad_s",
]
# The position is counted from the target. An action of 0 is about a hover.
OBSERVATIONS, ACTIONS = Box(-100, 100, (12,), np.float32), Box(-1, 1, (4,), np.float32)


class Hovers(VectorEnv[Array, Array, Array]):
    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, path: str, num_envs: int) -> None:
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = OBSERVATIONS, ACTIONS
        self.observation_space, self.action_space = (batch_space(it, num_envs) for it in (OBSERVATIONS, ACTIONS))
        start = {"initialGroundClearance_m": 1.9, "initial.motorOmega_rad_s": HOVER_RAD_S}
        self.batch = fmu_harness.open(path).batch(num_envs, start_values=start)
        self.has_ended = np.zeros(num_envs, bool)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.has_ended[:] = False
        self._restart(~self.has_ended)
        return self._observe(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        self.batch["commands.motor"] = HOVER_COMMAND + 0.3 * np.asarray(actions, float)
        self.batch.step(STEP)
        # Those that ended a step ago only start again.
        self._restart(self.has_ended)
        observations = self._observe()
        distances, tilts = np.linalg.norm(observations[:, :3], axis=1), np.abs(observations[:, 6:8]).max(axis=1)
        rewards = np.where(self.has_ended, 0, np.exp(-distances))
        terminated, truncated = (distances > 1.8) | (tilts > 1.2), self.batch["truth.timestamp_s"] > EPISODE - STEP / 2
        self.has_ended = terminated | truncated
        return observations, rewards, terminated, truncated, {}

    def close_extras(self, **_: Any) -> None:
        self.batch.close()

    def _restart(self, which: Array) -> None:
        offsets, angles = (self.np_random.uniform(-size, size, (which.sum(), 3)) for size in (0.5, 0.2))
        if which.any():
            self.batch.reset(which, {"initial.positionOffsetWorldEnu_m": offsets, "initial.eulerRpy_rad": angles})

    def _observe(self) -> Array:
        observations = np.hstack([self.batch[name] for name in OBSERVED])
        observations[:, :3] -= TARGET
        return observations.clip(-100, 100).astype(np.float32)


class Hover(gymnasium.Env[Array, Array]):
    """One vehicle, for the tools that take no vector environment, as Gymnasium's own checker does not."""

    observation_space, action_space = OBSERVATIONS, ACTIONS

    def __init__(self, path: str) -> None:
        self.vector = Hovers(path, 1)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.vector.np_random = self.np_random
        return self.vector.reset()[0][0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, truncated, _ = self.vector.step(action[None])
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), {}


def pilot(observations: Array) -> Array:
    """Tilts towards the target, and holds the height and a heading of 0."""
    position, velocity, angles, rates = np.split(observations, 4, axis=1)
    push = -0.2 * position - 0.2 * velocity
    wanted = np.column_stack([-push[:, 1], push[:, 0], np.zeros(len(push))])
    turns = (wanted - angles) * [0.3, 0.3, 0.3] - rates * [0.06, 0.06, 0.2]
    mixer = np.array([[-1, -1, 1, 1], [-1, 1, 1, -1], [-1, 1, -1, 1]])
    return np.asarray(3 * push[:, 2:] + turns @ mixer).clip(-1, 1).astype(np.float32)


def main(path: str) -> None:
    check_env(Hover(path), skip_render_check=True)
    environments = gymnasium.wrappers.vector.RecordEpisodeStatistics(Hovers(path, 64))
    observations, _ = environments.reset(seed=0)
    for _ in range(round(EPISODE / STEP)):
        observations, _, _, truncated, info = environments.step(pilot(observations))
        assert observations in environments.observation_space
    arrived = truncated & (np.linalg.norm(observations[:, :3], axis=1) < 0.1)
    print(
        f"{arrived.mean():.0%} of 64 vehicles end within 10 cm, with a mean return of {info['episode']['r'].mean():.0f}"
    )


if __name__ == "__main__":
    main(sys.argv[1])
