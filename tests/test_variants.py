"""One plant in each version and interface of FMI."""

import zipfile

import fmpy
import pytest
from fmpy.validation import validate_fmu
from support import DIST, EVERY_INTERFACE, PLANTS, ROOT, SUFFIXES, harness, run


def test_each_variant_is_valid_and_has_one_interface(variants):
    expected = {plant + suffix for plant in (*PLANTS, "ball", "servo", "helm", "boat") for suffix in SUFFIXES}
    assert {fmu.stem for fmu in variants.iterdir()} == expected | {"rdd2-arrays", "rdd2-arrays-me"}
    for fmu in variants.iterdir():
        assert validate_fmu(str(fmu)) == [], fmu.name
        description, is_exchange = fmpy.read_model_description(fmu), fmu.stem.endswith("-me")
        assert description.fmiVersion == ("2.0" if "fmi2" in fmu.stem else "3.0")
        assert (bool(description.modelExchange), bool(description.coSimulation)) == (is_exchange, not is_exchange)
        with zipfile.ZipFile(fmu) as archive:
            assert b"libgcc_s.so.1" in archive.read("documentation/externalDependencies.txt")
            assert (b"Model Exchange.</p>" in archive.read("documentation/index.html")) >= is_exchange


def test_the_bytes_are_the_same_each_time_and_whatever_else_is_built(variants, tmp_path):
    run("build-fmu", "-pfmu-rudder", "--fmi-version=2", "--interface-type=me", "--out-dir", tmp_path, cwd=ROOT)
    assert [fmu.read_bytes() for fmu in tmp_path.iterdir()] == [(variants / "rudder-fmi2-me.fmu").read_bytes()]
    assert (variants / "rudder.fmu").read_bytes() == (DIST / "rudder.fmu").read_bytes()


def test_tables_are_found_through_a_uri_with_escapes(tmp_path):
    run("build-fmu", "-pbattery", *EVERY_INTERFACE, "--out-dir", tmp_path, cwd=ROOT)

    def voltage(suffix):
        folder = fmpy.extract(tmp_path / f"battery{suffix}.fmu", tmp_path / f"50% é{suffix}")
        return fmpy.simulate_fmu(folder, stop_time=60, relative_tolerance=1e-8)["voltage"][-1]

    assert [voltage(suffix) for suffix in SUFFIXES[1:]] == pytest.approx([voltage("")] * 3, rel=1e-6)


@pytest.mark.parametrize("plant", PLANTS)
def test_every_published_bound_is_taken(plant):
    variables = fmpy.read_model_description(DIST / f"{plant}.fmu").modelVariables
    settable = [it for it in variables if it.causality in ("parameter", "input")]
    bounds = [f"{it.name}={bound}" for it in settable for bound in (it.min, it.max) if bound is not None]
    assert bounds
    for bound in bounds:
        harness("simulate", DIST / f"{plant}.fmu", "--start-value", bound, "--stop-time=0.05")


def test_the_mean_imu_is_the_present_one_in_model_exchange(variants):
    names = [f"{group}.specificForceBodyFlu_m_s2[3]" for group in ("imu", "imuMean")]
    result = fmpy.simulate_fmu(variants / "rdd2-me.fmu", stop_time=1, output=names)
    assert list(result[names[0]]) == list(result[names[1]]) and max(result[names[0]]) > 50


def test_a_parameter_is_made_tunable_only_where_that_is_sound(tmp_path):
    def build(package, name, status):
        return run("build-fmu", "-p", package, "--tunable", name, "--out-dir", tmp_path, cwd=ROOT, status=status)

    build("ball", "g", 0)
    (tmp_path / "in.csv").write_text("time,g\n0,2\n0.5,2\n0.5,0\n1,0\n")
    last = harness("simulate", tmp_path / "ball.fmu", "--input-file", tmp_path / "in.csv", "--stop-time=1")
    assert [float(cell) for cell in last.splitlines()[-1].split(",")] == pytest.approx([1, 0.25, -1])
    assert "no such parameter" in build("ball", "h", 1).stderr
    assert "the start of `angle_deg` follows from it" in build("fmu-rudder", "initial_angle_deg", 1).stderr
