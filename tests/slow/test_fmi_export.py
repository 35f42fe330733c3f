"""A model written with the fmi-export crate, through our boundary and through that crate's own."""

import json
import shutil
import signal
import sys
import xml.etree.ElementTree as ET

import fmpy
import pytest
from support import REFERENCE, ROOT, harness, numbers, refusal, run, unpack

EXAMPLE = ROOT / "examples/fmi-export-rudder"
CALL = """
import ctypes as c, sys

library, token, call = c.CDLL(sys.argv[1]), sys.argv[2].encode(), sys.argv[3]
library.fmi3InstantiateCoSimulation.restype = c.c_void_p
resources = None if call == "null-resource-path" else b"/"
log = c.CFUNCTYPE(None)(lambda: None)
fmu = c.c_void_p(library.fmi3InstantiateCoSimulation(b"a", token, resources, 0, 0, 0, 0, None, None, None, log, None))
assert fmu
if call == "get-state":
    assert library.fmi3GetFMUState(fmu, c.byref(c.c_void_p())) == 0
"""


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    run("build-fmu", "--manifest-path", EXAMPLE / "Cargo.toml", "--out-dir", folder)
    return folder / "fmi-export-rudder.fmu"


def test_it_is_a_good_fmu_with_rollback(example):
    verdicts = json.loads(harness("check", example, "--strict", "--json"))["verdicts"]
    assert {it["probe"]: it["outcome"] for it in verdicts}["rollback"] == "pass"
    assert "No problems" in run("fmpy", "validate", example).stdout


def test_it_can_audit_an_importer(tmp_path):
    run("build-fmu", "--audit", "--manifest-path", EXAMPLE / "Cargo.toml", "--out-dir", tmp_path)
    importer = "fmu-harness simulate {fmu} --input-file={input} --output-file={result} --stop-time=2"
    events = ["--event-mode-used", "--early-return-allowed"]
    assert "pass: 11 passed" in harness(
        "audit", tmp_path / "fmi-export-rudder-audit.fmu", "--", *importer.split(), *events
    )


def test_it_is_the_same_rudder(example, tmp_path):
    case = REFERENCE / "rudder-hard-over"
    flags = ["--input-file", case / "input.csv", "--stop-time=30", "--output-interval=0.1"]
    harness("simulate", example, *flags, "--output-file", tmp_path / "out.csv")
    assert harness("compare", tmp_path / "out.csv", case / "expected.csv", "--tolerance=1e-9").startswith("pass")


def test_a_panic_is_an_error_and_prints_nothing(example):
    (line,) = refusal("simulate", example, "--start-value=inertia=0", RUST_BACKTRACE=1).splitlines()
    assert line.endswith("fmi3DoStep returned Error: the model panicked: inertia must be above 0")


@pytest.mark.parametrize(("call", "death"), [("null-resource-path", signal.SIGSEGV), ("get-state", signal.SIGABRT)])
def test_it_survives_the_calls_that_kill_the_stock_export(call, death, example, tmp_path):
    token = ET.parse(unpack(example, tmp_path) / "modelDescription.xml").getroot().get("instantiationToken")
    run(sys.executable, "-c", CALL, tmp_path / "binaries/x86_64-linux/fmi_export_rudder.so", token, call)
    run("cargo", "build", "--locked", "--features=stock", cwd=EXAMPLE)
    run(sys.executable, "-c", CALL, ROOT / "target/debug/libfmi_export_rudder.so", token, call, status=-death)


ENDS_EARLY = """
        let (whole, step) = (step, step.min(0.25).min(1.1 - time));
        let (early_return, terminate_simulation) = (step < whole, time + step >= 1.1);
        assert!("""


def copy_of_example(tmp_path):
    crate = shutil.copytree(EXAMPLE, tmp_path / "crate", ignore=shutil.ignore_patterns("target", "dist"))
    manifest, source = crate / "Cargo.toml", crate / "src/lib.rs"
    manifest.write_text(manifest.read_text().replace("../..", str(ROOT)))
    return crate, source


def test_a_step_that_the_model_ends_early_keeps_its_time(tmp_path):
    crate, source = copy_of_example(tmp_path)
    ending = "CSDoStepResult { early_return, terminate_simulation, ..CSDoStepResult::completed(time + step) }"
    text = source.read_text().replace("CSDoStepResult::completed(time + step)", ending)
    source.write_text(text.replace("\n        assert!(", ENDS_EARLY))
    run("build-fmu", "--fmi-version=2", "--fmi-version=3", cwd=crate)

    def times(suffix, **options):
        fmu = crate / f"dist/fmi-export-rudder{suffix}.fmu"
        return list(fmpy.simulate_fmu(fmu, stop_time=3, output_interval=1, **options)["time"])

    assert times("-fmi2") == [0, 1, 1.1]
    # In FMI 3, FMPy reads the time reached only if it has allowed early return.
    rows = harness("simulate", crate / "dist/fmi-export-rudder.fmu", "--stop-time=3", "--output-interval=1")
    assert numbers(rows, "time") == [0, 1, 1.1]
    assert times("", early_return_allowed=True) == [0, 0.25, 0.5, 0.75, 1, 1.1]
    assert "in its own `do_step`" in run("build-fmu", "--interface-type=me", cwd=crate, status=1).stderr


def test_a_model_that_is_not_clone_has_no_rollback_and_an_integer_is_refused(tmp_path):
    crate, source = copy_of_example(tmp_path)
    source.write_text(source.read_text().replace("FmuModel, Clone", "FmuModel"))
    run("build-fmu", cwd=crate)
    assert "canGetAndSetFMUState" not in harness("info", crate / "dist/fmi-export-rudder.fmu")
    field = "#[variable(causality = Input, variability = Discrete, start = 1)] gear: i32,"
    source.write_text(source.read_text().replace("struct Rudder {", "struct Rudder {" + field))
    assert "`gear` is of type Int32" in run("build-fmu", cwd=crate, status=1).stderr


def test_the_default_build_needs_no_libclang():
    assert "clang-sys" not in run("cargo", "tree", "--workspace", cwd=ROOT).stdout
    assert "clang-sys" in run("cargo", "tree", cwd=EXAMPLE).stdout
