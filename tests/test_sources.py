"""FMUs that come as C: ours, and another exporter's."""

import json
import math
import re
import shutil
import zipfile
from pathlib import Path

import fmpy
import fmpy.validation
import pytest
from source_fmus import STRICT_C, build, by_fmpy, by_hand, reference_runs, without_binaries
from support import ROOT, RUDDER, harness, last, refusal, repack, run, unpack

OFFICIAL_HEADERS = Path(fmpy.__file__).parent / "c-code"
OWN = """
use fmu_runtime::*;
static GAIN: Table = table!("gain.csv", "u", "gain");
#[derive(Variables)]
pub struct Own<T = f64> {
    /// Drive.
    #[input(start = 1.0)]
    pub u: T,
}
#[derive(Variables)]
pub struct State<T> {
    /// Level.
    #[output(start = 0.0)]
    pub x: T,
}
impl<T: Real> Plant<T> for Own<T> {
    type State = State<T>;
    type Outputs = ();
    fn rates(&self, s: &State<T>, _: T) -> State<T> {
        assert!(self.u != -1.0, "100% of #1");
        State { x: 1e6 * (GAIN.linear(self.u) - s.x) }
    }
}
export!(Own);
"""


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The rudder, and a stiff plant that has a table and may panic."""
    folder = tmp_path_factory.mktemp("sources")
    build("-pfmu-rudder", "--out-dir", folder)
    run("build-fmu", "new", "own", cwd=folder)
    (folder / "own/src/lib.rs").write_text(OWN)
    (folder / "own/resources").mkdir()
    (folder / "own/resources/gain.csv").write_text("u,gain\n0,0\n1,4\n")
    build(
        "--fmi-version=2",
        "--fmi-version=3",
        "--interface-type=cs",
        "--interface-type=me",
        "--out-dir",
        folder,
        cwd=folder / "own",
    )
    without_binaries(folder / "rudder.fmu", folder / "bare.fmu")
    return folder


@pytest.mark.parametrize("way", ["harness", "clang", "fmpy"])
def test_the_rudders_sources_give_the_librarys_bits(dist, tmp_path, way):
    fmu = dist / "bare.fmu"
    if way == "clang":
        fmu = by_hand(fmu, tmp_path, "clang")
    elif way == "fmpy":
        fmu = by_fmpy(fmu, tmp_path, "--configuration=Debug")
    harness("check", "--strict", fmu)
    assert reference_runs(fmu, "rudder") == reference_runs(RUDDER, "rudder")


def test_a_source_fmu_is_valid_and_has_its_licences(dist):
    for name in ("own", "own-fmi2", "own-fmi2-me"):
        assert not fmpy.validation.validate_fmu(str(dist / f"{name}.fmu"))
        assert fmpy.read_model_description(str(dist / f"{name}.fmu")).buildConfigurations[0].sourceFileSets[
            0
        ].sourceFiles == ["own.c"]
    assert re.search(
        r"For .*libm", zipfile.ZipFile(dist / "own.fmu").read("documentation/licenses/license.txt").decode()
    )


def test_two_link_into_one_program_and_a_panic_ends_only_its_instance(dist, tmp_path):
    includes = [f"-I{OFFICIAL_HEADERS}"]
    for name in ("own", "rudder"):
        folder = unpack(dist / f"{name}.fmu", tmp_path / name)
        run("gcc", *STRICT_C, f"-DFMI3_FUNCTION_PREFIX={name}_", "-c", folder / f"sources/{name}.c", cwd=tmp_path)
        includes.append(f"-I{folder}/extra/rs.fmu-runtime")
    symbols = {it.split()[-1] for it in run("nm", "-u", tmp_path / "own.o").stdout.splitlines()}
    of_c = "mem str malloc realloc free sprintf fopen fgetc ferror fclose setjmp longjmp sqrt floor ceil trunc nearby"
    allowed = (*of_c.split(), "copysign", "fabs", "stack_chk", "GLOBAL_OFFSET")
    assert [it for it in symbols if not it.lstrip("_").startswith(allowed)] == []
    wraps = "-Wl,--wrap=malloc,--wrap=realloc"
    run("gcc", *includes, ROOT / "tests/c/two_fmus.c", "own.o", "rudder.o", wraps, "-lm", cwd=tmp_path)
    printed = run("valgrind", "-q", "--error-exitcode=1", "--leak-check=full", tmp_path / "a.out").stdout
    assert printed == "fmi3DoStep: the model panicked: 100% of ##1\n2 35 0\n"


def test_fmi_2_reads_its_table_and_exchanges_its_equations(dist, tmp_path):
    compiler = tmp_path / "quick-cc"
    compiler.write_text('#!/bin/sh\nexec cc "$@" -O0\n')
    compiler.chmod(0o755)
    for name in ("own-fmi2", "own-fmi2-me"):
        bare = without_binaries(dist / f"{name}.fmu", tmp_path / "bare.fmu")
        harness("check", "--strict", bare, CC=compiler)
        swapped = repack(bare, tmp_path / "swapped.fmu", lambda it: it.update({"resources/gain.csv": b"0,0\n1,7"}))
        assert float(harness("simulate", swapped, CC=compiler).split(",")[-1]) == pytest.approx(7)
        assert "panicked: 100% of #1" in refusal("simulate", bare, "--start-value=u=-1", CC=compiler)


@pytest.fixture(params=[2, 3])
def lag(request, tmp_path):
    """The folder of another exporter's FMU, which has only sources."""
    sources, version = tmp_path / "lag/sources", request.param
    (sources / "include").mkdir(parents=True)
    shutil.copy(ROOT / "tests/c/lag.c", sources)
    if version == 2:
        (sources / "rate.h").write_text("#define VERSION 2\n#define RATE 2")
        xml = """guid="lag"><CoSimulation modelIdentifier="lag" canHandleVariableCommunicationStepSize="true">
            <SourceFiles><File name="lag.c"/></SourceFiles></CoSimulation><ModelVariables>
            <ScalarVariable name="x" valueReference="0" causality="output"><Real/></ScalarVariable></ModelVariables>
            <ModelStructure><Outputs><Unknown index="1"/></Outputs></ModelStructure>"""
    else:
        (sources / "include/rate.h").write_text("#define RATE (1 + MORE)")
        (sources / "buildDescription.xml").write_text("""<fmiBuildDescription fmiVersion="3.0">
            <BuildConfiguration modelIdentifier="lag" platform="x86-windows"/>
            <BuildConfiguration modelIdentifier="lag"><SourceFileSet language="C99"><SourceFile name="lag.c"/>
            <PreprocessorDefinition name="MORE" value="1"/><IncludeDirectory name="include"/></SourceFileSet>
            </BuildConfiguration></fmiBuildDescription>""")
        xml = """instantiationToken="lag">
            <CoSimulation modelIdentifier="lag" canHandleVariableCommunicationStepSize="true"/>
            <ModelVariables><Float64 name="x" valueReference="0" causality="output"/></ModelVariables>
            <ModelStructure><Output valueReference="0"/></ModelStructure>"""
    head = f'<fmiModelDescription fmiVersion="{version}.0" modelName="lag" '
    (sources.parent / "modelDescription.xml").write_text(f"{head}{xml}</fmiModelDescription>")
    return sources.parent


def test_another_exporters_sources_are_compiled_once_and_again_after_an_edit(lag, tmp_path):
    first, second = (run("fmu-harness", "simulate", lag, XDG_CACHE_HOME=tmp_path).stderr for _ in range(2))
    assert "compiling lag with cc" in first
    assert "compiling" not in second and "runs from its compiled sources" in second
    assert last(lag, "x", "--stop-time=1") == pytest.approx(1 - math.exp(-2))
    assert json.loads(harness("info", lag, "--json"))["has_sources"]
    (lag / "sources/lag.c").write_text("int broken(")
    assert "lag.c:1" in refusal("simulate", lag)
    assert "can't run no-such-compiler" in refusal("simulate", lag, CC="no-such-compiler")


@pytest.mark.parametrize("version", [2, 3])
def test_the_harnesss_headers_declare_what_the_official_ones_do(tmp_path, version):
    ours, official = (
        ROOT / f"test-harness/src/importer/headers/fmi{version}.h",
        OFFICIAL_HEADERS / f"fmi{version}Functions.h",
    )
    names = set(re.findall(rf"FMI{version}_Export \w+ +(\w+);", official.read_text()))
    assert len(names) > 40
    # Each official signature, redeclared over ours, must agree with it.
    types = (OFFICIAL_HEADERS / f"fmi{version}FunctionTypes.h").read_text()
    signatures = re.findall(r"typedef ([^;{}]*?\w+)TYPE\s*(\([^;]*;)", types)
    assert {it.split()[-1].lstrip("*") for it, _ in signatures} == names
    (tmp_path / "both.c").write_text(
        f'#include "{ours}"\n'
        + "\n".join(f"void *use{at}(void) {{ return {name}; }}" for at, name in enumerate(names))
        + "\n".join(map("".join, signatures))
    )
    run("cc", "-Werror", "-fsyntax-only", tmp_path / "both.c")
