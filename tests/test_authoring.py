"""A plant of one's own, from `build-fmu new` to an FMU."""

import json
import re
import shutil
import xml.etree.ElementTree as ET

import pytest
from support import ROOT, columns, harness, run, unpack

ARRAY_FIELD = """    /// Gains <b>*/ & /* "quoted" ??/
    #[input(start = [[1.0, 2.0], [3.0, 4.0]])]
    pub int: [[T; 2]; 2],
    /// Mass."""


@pytest.fixture
def spring(tmp_path):
    run("build-fmu", "new", "spring", cwd=tmp_path)
    return tmp_path / "spring"


def edit(crate, old, new, name="src/lib.rs"):
    text = (crate / name).read_text()
    assert old in text
    (crate / name).write_text(text.replace(old, new, 1))


def test_a_new_plant_is_short_tested_and_a_good_fmu(spring):
    lines = [line.strip() for line in (spring / "src/lib.rs").read_text().splitlines()]
    assert sum(bool(line) and not line.startswith("//") for line in lines) <= 35
    run("cargo", "fmt", "--check", cwd=spring)
    assert "1 passed" in run("cargo", "test", "--lib", cwd=spring).stdout
    run("build-fmu", cwd=spring)
    fmu = spring / "dist/spring.fmu"
    assert "29 good" in harness("check", "--strict", fmu)
    assert "No problems" in run("fmpy", "validate", fmu).stdout
    run("fmpy", "simulate", fmu, "--output-file", spring / "out.csv")
    assert json.loads(harness("linearize", fmu))["A"] == [[0, 1], [-10, -1]]
    least = ET.parse(unpack(fmu, spring / "out") / "modelDescription.xml").find(".//*[@name='mass']").get("min")
    harness("simulate", fmu, f"--start-value=mass={least}", "--stop-time=0")
    assert columns(harness("simulate", fmu, "--start-value=x=2", "--stop-time=0"))["x"] == ["2"]


def test_the_plant_in_the_readme_is_the_same_spring(spring):
    (spring / "src/lib.rs").write_text((ROOT / "README.md").read_text().split("```rust\n")[1].split("```")[0])
    run("build-fmu", cwd=spring)
    assert json.loads(harness("linearize", spring / "dist/spring.fmu"))["A"] == [[0, 1], [-10, -1]]


def test_the_same_source_gives_the_same_bytes_from_any_folder(spring, tmp_path):
    run("build-fmu", cwd=spring)
    copy = shutil.copytree(spring, tmp_path / "elsewhere/deeper", copy_function=shutil.copy)
    run("build-fmu", "--manifest-path", copy / "Cargo.toml", "-p", "spring", "--out-dir", tmp_path / "out")
    assert (tmp_path / "out/spring.fmu").read_bytes() == (spring / "dist/spring.fmu").read_bytes()


def test_plants_of_one_name_can_share_a_target_folder(spring, tmp_path):
    heavier = shutil.copytree(spring, tmp_path / "heavier")
    edit(heavier, "start = 1.0, above", "start = 2.0, above")
    for crate, mass in [(spring, "1"), (heavier, "2"), (spring, "1")]:
        run("build-fmu", cwd=crate)
        fmu = crate / "dist/spring.fmu"
        assert json.loads(harness("info", fmu, "--json", "--filter=mass"))["variables"][0]["start"] == [mass]
        assert columns(harness("simulate", fmu, "--output-variable=mass", "--stop-time=0"))["mass"] == [mass]


def test_an_authors_text_stays_text_and_arrays_keep_their_shape(spring):
    edit(spring, "    /// Mass.", ARRAY_FIELD)
    edit(spring, "## Equations", "[a](javascript:b) <script>alert(1)</script>\n\n## Equations", "README.md")
    run("build-fmu", "--layout", "arrays", cwd=spring)
    folder = unpack(spring / "dist/spring-arrays.fmu", spring / "unpacked")
    variable = ET.parse(folder / "modelDescription.xml").find(".//Float64[@name='int']")
    assert variable.get("description") == 'Gains <b>*/ & /* "quoted" ??/'
    assert (variable.get("start"), len(variable)) == ("1 2 3 4", 2)
    page = (folder / "documentation/index.html").read_text()
    assert "Gains &lt;b&gt;" in page and "<script" not in page and "javascript" not in page
    (folder / "use.c").write_text('#include "spring.h"\n_Static_assert(sizeof(SpringInputs) == 8 * 5, "");\n')
    run("cc", "-std=c11", "-Wall", "-Werror", "-Iextra/rs.fmu-runtime", "-c", "use.c", cwd=folder)


@pytest.mark.parametrize(
    ("old", "new", "message", "line"),
    [
        ("pub mass: T,", "pub mass: T, #[parameter] pub count: i32,", "`count` must be `T`", 13),
        ("pub mass: T,", "pub mass: T, #[parameter] pub list: Vec<T>,", "can't be an FMU variable", 13),
        ('unit = "kg"', 'unit = "stone"', "unknown unit `stone`", 12),
        ('unit = "kg"', 'name = "force"', "duplicate name `force`", 13),
        ("start = 1.0, above", "start = -1.0, above", "`mass`: the start value is outside", 13),
        ("start = 1.0, above", "start = [1.0, 2.0], above", "`mass`: give one start value", 13),
        ("pub mass: T,", 'pub mass: T, /** On. */ #[input(unit = "m")] pub on: bool,', "a Boolean has no unit", 13),
        ("pub mass: T,", "pub mass: T, /** On. */ #[input(max = 1)] pub on: bool,", "a Boolean has no unit", 13),
        ("    /// Mass.\n", "\n", "describe `mass`", 13),
        ('unit = "m",', 'name = "mass",', "has the same name as `mass` at src/lib.rs:13", 27),
        ('output(unit = "m",', 'input(unit = "m",', "belongs in the plant's own struct", 27),
    ],
)
def test_a_mistake_points_at_its_field_and_leaves_no_archive(old, new, message, line, spring):
    edit(spring, old, new)
    errors = run("build-fmu", cwd=spring, status=1).stderr
    assert message in errors
    assert f"src/lib.rs:{line}" in errors
    messages = re.findall(r"^error(?!: could not compile|: can't build spring: cargo failed)", errors, re.M)
    # The compiler adds that a Vec is not Copy.
    assert len(messages) == 1 + ("Vec" in new)
    assert not (spring / "dist").exists()


CONSTANT = """
#[derive(Variables)]
pub struct Outputs<T> {
    /// Should stay.
    #[constant]
    pub fixed: T,
}

impl<T: Real> Plant<T> for Spring<T> {
    type Outputs = Outputs<T>;

    fn outputs(&self, _: &State<T>, time: T) -> Outputs<T> {
        Outputs { fixed: VALUE }
    }
"""


@pytest.mark.parametrize(("value", "message"), [("time", "follows `time`"), ("time.value().into()", "at t = 0.01")])
def test_a_constant_that_varies_is_refused(value, message, spring):
    edit(spring, "type Outputs = ();", "")
    edit(spring, "impl<T: Real> Plant<T> for Spring<T> {", CONSTANT.replace("VALUE", value))
    assert re.search(f"`fixed`.* is a #.constant.*{message}", run("build-fmu", cwd=spring, status=1).stderr)


def test_a_name_that_is_no_c_identifier_is_refused(spring):
    edit(spring, 'name = "spring"', 'name = "fmu-3d"', "Cargo.toml")
    assert "`fmu-3d` gives no C identifier" in run("build-fmu", cwd=spring, status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "9lives"], "can't name a model"),
        (["new", "src"], "is not empty"),
        (["-p", "sprung"], 'there are ["spring"]'),
        (["--target", "x86_64-unknown-freebsd"], "only Linux, Windows and macOS"),
        (["--target", "aarch64-pc-windows-gnullvm"], "`rustup target add aarch64-pc-windows-gnullvm`"),
    ],
)
def test_a_wrong_command_says_what_to_do(arguments, message, spring):
    assert message in run("build-fmu", *arguments, cwd=spring, status=1).stderr


def test_a_missing_linker_gets_its_install_command(spring, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/rustc").symlink_to(shutil.which("rustc"))
    program = run("sh", "-c", "command -v build-fmu").stdout.strip()
    errors = run(program, "--target=x86_64-unknown-linux-gnu", cwd=spring, status=1, PATH=tmp_path / "bin").stderr
    assert "`pip install cargo-zigbuild ziglang`" in errors
