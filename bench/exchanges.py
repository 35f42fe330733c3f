"""The cost of one exchange (set, step, get) through the C interface of the packaged FMUs."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import xml.etree.ElementTree as ET
import zipfile
from dataclasses import dataclass
from pathlib import Path

import build_peers
from build_peers import ROOT, WORK

ROUNDS = 5
RDD2 = (
    "commands.motor",
    "truth.positionWorldEnu_m truth.velocityWorldEnu_m_s truth.eulerRpy_rad "
    "imu.angularVelocityBodyFlu_rad_s imu.specificForceBodyFlu_m_s2 truth.timestamp_s",
)
RDD2_PEER = ("motor", "position velocity euler gyro accel stamp")
AUV = ("propeller_rpm rudder_rad elevator_rad pump_rate", "x y z phi theta psi u v w p q r delta_m")
RUDDER = ("pwm_pct", "angle_deg angular_vel_dps")


@dataclass
class Entrant:
    label: str
    fmu: Path | None = None
    signals: tuple[str, str] = ("", "")
    switch_on: str | None = None

    def arguments(self, step: float, scratch: Path) -> list[str]:
        if self.fmu is None:
            return ["bare", str(step)]
        folder = Path(tempfile.mkdtemp(dir=scratch))
        zipfile.ZipFile(self.fmu).extractall(folder)
        root = ET.parse(folder / "modelDescription.xml").getroot()
        known = {it.attrib["name"]: it.attrib["valueReference"] for it in root.findall("ModelVariables/*")}
        references = [
            ",".join(known[it] for name in names.split() for it in known if it.split("[")[0] == name)
            for names in (*self.signals, *filter(None, [self.switch_on]))
        ]
        identifier = root.findall("CoSimulation")[0].attrib["modelIdentifier"]
        library = str(next(folder.glob(f"binaries/*linux*/{identifier}.so")))
        resources = folder / "resources"
        if "guid" in root.attrib:
            return ["fmi2", str(step), library, root.attrib["guid"], resources.as_uri(), *references]
        return ["fmi3", str(step), library, root.attrib["instantiationToken"], f"{resources}/", *references]

    def environment(self) -> dict[str, str]:
        """A PythonFMU3 library expects its host to have Python in it."""
        if self.label != "PythonFMU3":
            return dict(os.environ)
        python = Path(sysconfig.get_config_var("LIBDIR")) / sysconfig.get_config_var("INSTSONAME")
        return os.environ | {"LD_PRELOAD": str(python), "PYTHONPATH": os.pathsep.join(sys.path)}


def race(mission: str, step: float, entrants: list[Entrant]) -> list[float]:
    """Prints each entrant's best time over the first's. They take turns, so noise hits all alike."""
    with tempfile.TemporaryDirectory() as folder:
        driver, source = Path(folder) / "exchange", ROOT / "bench/exchange.c"
        flags = ["-O3", "-fno-math-errno", f'-DMISSION="missions/{mission}.h"']
        subprocess.run(["cc", *flags, source, "-o", driver, "-lm", "-ldl"], check=True)
        commands = [[str(driver), *entrant.arguments(step, Path(folder))] for entrant in entrants]
        rounds = [[time(*pair) for pair in zip(commands, entrants, strict=True)] for _ in range(ROUNDS)]
    best = [min(results) for results in zip(*rounds, strict=True)]
    print(f"\n{mission} at {step * 1e3:g} ms")
    for entrant, (nanoseconds, figures) in zip(entrants, best, strict=True):
        print(f"  {entrant.label:22} {nanoseconds / best[0][0]:8.2f} x {nanoseconds:10.1f} ns   {figures}", flush=True)
    return [nanoseconds for nanoseconds, _ in best]


def time(command: list[str], entrant: Entrant) -> tuple[float, str]:
    done = subprocess.run(command, capture_output=True, text=True, env=entrant.environment(), check=False)
    if done.returncode:
        return float("nan"), (done.stderr.strip().splitlines() or ["crashed"])[-1]
    result = json.loads(done.stdout.splitlines()[-1])
    return result["ns"], result["figures"]


def from_sources() -> Path:
    """The RDD2 with arrays, whose library the C compiler has made from its sources."""
    folder, rust = WORK / "sources", os.environ.get("RUST_FOR_SOURCES")
    variables = {"PATH": f"{rust}/bin:{os.environ['PATH']}", "CARGO_TARGET_DIR": f"{rust}/build"} if rust else {}
    build_peers.run(
        ROOT / "target/release/build-fmu", "--sources", "-pfmu-rdd2", "--out-dir", folder, cwd=ROOT, **variables
    )
    zipfile.ZipFile(folder / "rdd2-arrays.fmu").extractall(folder / "it")
    library = "binaries/x86_64-linux/rdd2.so"
    build_peers.run("cc", "-O2", "-shared", "-fPIC", "sources/rdd2.c", "-o", library, "-lm", cwd=folder / "it")
    return Path(shutil.make_archive(str(folder / "compiled"), "zip", folder / "it"))


def report(with_peers: bool) -> None:
    bare, dist = Entrant("bare C"), ROOT / "dist"
    arrays = Entrant("rdd2-arrays.fmu", dist / "rdd2-arrays.fmu", RDD2)
    rdd2 = [bare, arrays, Entrant("rdd2.fmu", dist / "rdd2.fmu", RDD2)]
    rudder = [Entrant("rudder.fmu", dist / "rudder.fmu", RUDDER), bare]
    if with_peers:
        rdd2 += [Entrant(f"OpenModelica {it}", build_peers.openmodelica(it), RDD2_PEER) for it in ("euler", "cvode")]
        rudder.insert(0, Entrant("stock fmi-export", build_peers.stock_fmi_export(), RUDDER))
        rudder.append(Entrant("PythonFMU3", build_peers.pythonfmu3(), RUDDER))
    print("Each line ends in two figures of the mission, which show whether the result is right.")
    for step in (0.000625, 0.005, 0.02):
        race("rdd2", step, rdd2)
    race("rdd2", 0.000625, [arrays, Entrant("with vibration", arrays.fmu, RDD2, "enableRotorVibration")])
    compiled = Entrant("from its sources", from_sources(), RDD2)
    for step in (0.000625, 0.02):
        race("rdd2", step, [arrays, compiled])
    race("auv", 0.02, [bare, Entrant("auv.fmu", dist / "auv.fmu", AUV)])
    race("rudder", 0.001, rudder)
