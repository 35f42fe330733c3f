import importlib
import shutil
import signal
import sys
import zipfile

import pytest

pytest.register_assert_rewrite("support")

from small_model import pack  # noqa: E402
from support import EVERY_INTERFACE, PACKAGE, ROOT, TOOLS, run  # noqa: E402


@pytest.fixture(scope="session", autouse=True)
def signals_arrive():
    """Under `nohup` or in the background these are ignored, and every program that a test starts would inherit that."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session", autouse=True)
def built():
    """build-fmu is built as the README's first command builds it, and the harness for speed."""
    run("cargo", "build", "--locked", "-p", "build-fmu", cwd=ROOT)
    run("cargo", "build", "--locked", "--release", "-p", "test-harness", cwd=ROOT)
    TOOLS.mkdir(exist_ok=True)
    for profile, tool in [("debug", "build-fmu"), ("release", "fmu-harness")]:
        if not (TOOLS / tool).is_symlink():
            (TOOLS / tool).symlink_to(f"../{profile}/{tool}")
    run("build-fmu", cwd=ROOT)


@pytest.fixture(scope="session")
def wheel():
    """The Python package, unoptimised to save time, and also unpacked where the programs that tests start find it."""
    shutil.rmtree(PACKAGE, ignore_errors=True)
    manifest = ROOT / "test-harness/python/Cargo.toml"
    run(sys.executable, "-m", "maturin", "build", "--manifest-path", manifest, "--out", PACKAGE, cwd=ROOT)
    path = next(PACKAGE.glob("*.whl"))
    zipfile.ZipFile(path).extractall(PACKAGE)
    return path


@pytest.fixture(scope="session")
def package(wheel):
    sys.path.insert(0, str(PACKAGE))
    return importlib.import_module("fmu_harness")


@pytest.fixture(scope="session")
def variants(tmp_path_factory):
    """A folder with the plants and some examples in every version and interface."""
    folder = tmp_path_factory.mktemp("variants")
    packages = [f"-p{name}" for name in ("fmu-rudder", "fmu-auv", "fmu-rdd2", "ball", "servo", "helm", "boat")]
    run("build-fmu", *EVERY_INTERFACE, *packages, "--out-dir", folder, cwd=ROOT)
    return folder


@pytest.fixture
def faulty(tmp_path):
    """Makes a small FMU in C that has the named fault, or none."""

    def make(fault="none"):
        library, fmu = tmp_path / "faulty.so", tmp_path / f"{fault}.fmu"
        flags = [f'-DFAULT="{fault}"', *(["-DLACKS_A_SYMBOL"] if fault == "symbols" else [])]
        run("cc", "-shared", "-fPIC", *flags, ROOT / "tests/c/faulty.c", "-o", library, "-lm")
        with zipfile.ZipFile(fmu, "w") as archive:
            archive.write(library, "binaries/x86_64-linux/faulty.so")
            archive.write(ROOT / "tests/c/faulty.xml", "modelDescription.xml")
        return fmu

    return make


@pytest.fixture
def foreign(tmp_path):
    """Makes the folder of a small FMU in C that has the named habit, and these changes to its XML."""

    def make(habit="none", *changes, flags=()):
        folder, xml = tmp_path / habit, (ROOT / "tests/c/habits.xml").read_text()
        library = folder / "binaries/x86_64-linux/habits.so"
        library.parent.mkdir(parents=True, exist_ok=True)
        source = ROOT / "tests/c/habits.c"
        run("cc", "-shared", "-fPIC", "-pthread", f'-DHABIT="{habit}"', source, "-o", library, *flags)
        for old, new in changes:
            assert old in xml
            xml = xml.replace(old, new)
        (folder / "modelDescription.xml").write_text(xml)
        return folder

    return make


@pytest.fixture
def model(tmp_path):
    """Makes NAME.fmu of a few lines of C."""
    return lambda name, *variables, **options: pack(tmp_path / f"{name}.fmu", variables, **options)


@pytest.fixture(scope="session")
def block_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("block") / "block.so"
    run("cc", "-shared", "-fPIC", ROOT / "tests/c/block.c", "-o", library, "-lm")
    return library


@pytest.fixture
def block(block_library, tmp_path):
    """Makes NAME.fmu of `block.c`. It declares that it is a lag or a gain, or with "unknown" declares nothing."""

    def make(name, kind="lag", rolls_back=True, units=("", ""), u_range=""):
        lists = {"lag": ("2", "0 2"), "gain": ("0", "2")}.get(kind)
        output, rate = (f'dependencies="{it}"' for it in lists) if lists else ("", "")
        starts = dict.fromkeys("abcdeq", 0) | {"crashes_below": -1e9, "ends_at": 1e9}
        parameters = "".join(
            f'<Float64 name="{it}" valueReference="{4 + at}" causality="parameter" start="{start}"/>'
            for at, (it, start) in enumerate(starts.items())
        )
        xml = f"""<fmiModelDescription fmiVersion="3.0" modelName="block" instantiationToken="block">
          <CoSimulation modelIdentifier="block" canGetAndSetFMUState="{str(rolls_back).lower()}"
            canHandleVariableCommunicationStepSize="true"/>
          <ModelVariables>
            <Float64 name="u" valueReference="0" causality="input" start="0" unit="{units[0]}" {u_range}/>
            <Float64 name="y" valueReference="1" causality="output" unit="{units[1]}"/>
            <Float64 name="x" valueReference="2" initial="exact" start="0"/>
            <Float64 name="x_dot" valueReference="3" derivative="2"/>{parameters}
          </ModelVariables>
          <ModelStructure>
            <Output valueReference="1" {output}/><ContinuousStateDerivative valueReference="3" {rate}/>
          </ModelStructure>
        </fmiModelDescription>"""
        with zipfile.ZipFile(tmp_path / f"{name}.fmu", "w") as archive:
            archive.write(block_library, "binaries/x86_64-linux/block.so")
            archive.writestr("modelDescription.xml", xml)
        return tmp_path / f"{name}.fmu"

    return make
