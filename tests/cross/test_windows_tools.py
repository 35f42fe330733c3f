"""The two tools as Windows programs, under wine. It has no cargo, so `build-fmu` gets only that far."""

import json
import shutil

import pytest
from source_fmus import HARNESS
from support import ROOT, run

WORK = ROOT / "target/cross"
PROGRAMS = WORK / "build/x86_64-pc-windows-gnu/debug"


@pytest.fixture
def wine(tmp_path):
    stand_in = PROGRAMS / "bcryptprimitives.dll"
    if not stand_in.exists():
        run("x86_64-w64-mingw32-gcc", "-shared", ROOT / "tests/c/bcryptprimitives.c", "-o", stand_in, "-ladvapi32")
    for name in ("rudder", "auv", "rudder-fmi2-me"):
        shutil.copy(WORK / f"dist/{name}.fmu", tmp_path)

    def ran(program, *arguments, status=0):
        variables = {"WINEPREFIX": WORK / "wine", "WINEDEBUG": "-all"}
        return run("wine", PROGRAMS / f"{program}.exe", *arguments, cwd=tmp_path, status=status, **variables)

    return ran


@pytest.mark.parametrize(
    "command",
    [
        "simulate rudder.fmu --start-value=pwm_pct=100",
        "sweep rudder.fmu --grid=friction=1:9:5 --start-value=pwm_pct=100",
        "linearize auv.fmu --start-value=initial.u=1",
    ],
)
def test_the_harness_gives_the_same_result(wine, tmp_path, command):
    assert wine("fmu-harness", *command.split()).stdout == run(HARNESS, *command.split(), cwd=tmp_path).stdout


@pytest.mark.parametrize("fmu", ["rudder.fmu", "rudder-fmi2-me.fmu"])
def test_the_strict_check_passes(wine, fmu):
    assert json.loads(wine("fmu-harness", "check", "--strict", "--json", fmu).stdout)["passed"]


def test_a_system_is_written_and_run(wine, tmp_path):
    wine(
        "fmu-harness",
        "connect",
        "rudder.fmu",
        "auv.fmu",
        "--connect=rudder.angle_deg=auv.rudder_rad",
        "--output-file=boat.ssp",
    )
    wine("fmu-harness", "simulate", "boat.ssp", "--stop-time=1", "--output-file=boat.csv", "--plot=boat.svg")
    assert (tmp_path / "boat.csv").read_text() == run(
        HARNESS, "simulate", tmp_path / "boat.ssp", "--stop-time=1"
    ).stdout


def test_build_fmu_makes_a_plant_and_asks_for_cargo(wine, tmp_path):
    wine("build-fmu", "new", "spring")
    assert "export!(Spring)" in (tmp_path / "spring/src/lib.rs").read_text()
    assert "cargo" in wine("build-fmu", "--manifest-path=spring/Cargo.toml", status=1).stderr
