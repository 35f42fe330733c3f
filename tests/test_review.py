"""Plants that compile but would be wrong, and what build-fmu says about them."""

import json
import math

import fmpy
import pytest
from support import ROOT, harness, numbers, run

PLANT = """
#![allow(unused)]
use fmu_runtime::{{*, blocks::*}};
#[derive(Variables)]
pub struct Own<T: Real = f64> {{
    /// Drive.
    #[input(start = 1.0)]
    pub u: T,
    {fields}
}}
#[derive(Variables)]
pub struct State<T> {{
    /// Level.
    #[output(start = 0.5)]
    pub x: T,
    {states}
}}
impl<T: Real> Plant<T> for Own<T> {{
    type State = State<T>;
    type Outputs = ();
    fn rates(&self, s: &State<T>, t: T) -> State<T> {{ State {{ x: {rate}, ..State::default() }} }}
    {items}
}}
export!({exported});
{more}
"""
RUDDER_PART = "/// Gear.\n#[part] pub gear: Part<fmu_rudder::Rudder<T>>,"
SCHEME = "const SCHEME: Option<Scheme<Self, T>> = Some(|own, s, _, h| Ok(s.x += {} * h));"
HOLDER = """
#[derive(Variables)]
pub struct Holder<T: Real = f64> {
    /// The plant with the scheme.
    #[part]
    pub inner: Part<Own<T>>,
}
impl<T: Real> Plant<T> for Holder<T> {
    type State = ();
    type Outputs = ();
}
"""
COLLIDING = "/// One.\n#[parameter] pub plumless: T,\n/// Two.\n#[parameter({})] pub buckeroo: T,"


@pytest.fixture
def build(tmp_path):
    run("build-fmu", "new", "own", cwd=tmp_path)
    manifest = tmp_path / "own/Cargo.toml"
    rudder = f"[dependencies]\nfmu-rudder.path = {json.dumps(str(ROOT / 'fmu-rudder'))}"
    manifest.write_text(manifest.read_text().replace("[dependencies]", rudder))

    def errors(status=0, fields="", states="", rate="self.u - s.x", items="", more="", exported="Own"):
        source = PLANT.format(fields=fields, states=states, rate=rate, items=items, more=more, exported=exported)
        (tmp_path / "own/src/lib.rs").write_text(source)
        return run("build-fmu", "--out-dir", tmp_path, cwd=tmp_path / "own", status=status).stderr

    return errors


def pole(fmu):
    return json.loads(harness("linearize", fmu))["A"][0][0]


def test_a_plain_value_is_differenced(build, tmp_path):
    errors = build(rate="self.u - s.x.value().powi(2) * 2.0")
    assert "differences give" not in errors
    assert "everything is declared to depend on everything, because the equations call `.value()`" in errors
    assert pole(tmp_path / "own.fmu") == pytest.approx(-2)


def test_what_the_build_finds_wrong_is_not_declared(build, tmp_path):
    errors = build(rate='self.u - s.x.apply("twice", |x| 2.0 * x, |_| 0.0)')
    assert "the derivative of `der(x)` by `x` is 0.0000e0, but differences give -2.0000e0" in errors
    interface = fmpy.read_model_description(str(tmp_path / "own.fmu")).coSimulation
    assert not (interface.providesDirectionalDerivative or interface.providesAdjointDerivatives)
    assert pole(tmp_path / "own.fmu") == pytest.approx(-2)


def test_a_saved_state_outlasts_an_edit_that_leaves_the_model_alone(build, tmp_path):
    def counter(limits):
        lines = [f"if when.rises(s.x - {limits[at]}) {{ self.passes[{at}] += 1.0; }}" for at in limits]
        events = "fn events(&mut self, s: &mut State<T>, when: &mut When<T>) {{\n{}\n}}".format("\n".join(lines))
        build(fields="/// Counts.\n#[output(discrete)] pub passes: [T; 3],", rate="T::one()", items=events)

    fmu, state = tmp_path / "own.fmu", tmp_path / "saved"
    counter({0: "1.0", 1: "3.0", 2: "self.u * 9.0"})
    harness("simulate", fmu, "--stop-time=2", "--final-fmu-state-file", state)
    counter({2: "self.u * 9.0", 0: "1.0", 1: "3.0"})
    result = harness("simulate", fmu, "--stop-time=4", "--initial-fmu-state-file", state, "--start-value=u=0.2")
    assert [numbers(result, f"passes[{at}]")[-1] for at in (1, 2, 3)] == [1, 1, 1]


def test_modes_a_steady_state_and_a_routine_in_c_through_the_fmu(build, tmp_path):
    errors = build(
        fields="/// Speed.\n#[output(discrete)] pub gear: Gear,\n/// Root.\n"
        "#[algebraic(min = 0.0, start = 1.0)] pub r: T,",
        states="/// Cube.\n#[output(start = 1.0, steady)] pub y: T,",
        rate="s.y * f64::from(self.gear == Gear::High), y: self.r - outside([s.y], |[y]| [root(y)])[0]",
        items="""fn residuals(&self, _: &State<T>, _: T) -> impl Variables<T> { self.r * self.r - self.u }
        fn events(&mut self, s: &mut State<T>, when: &mut When<T>) {
            if when.holds(s.x > 0.25) { self.gear = Gear::High; }
            if when.rises(s.x - 0.125) { self.gear = Gear::Low; }
        }""",
        more="#[derive(Variables)] pub enum Gear { Low, High }\n"
        'unsafe extern "C" { safe fn pow(x: f64, y: f64) -> f64; safe fn explicit_bzero(at: &u8, count: usize); }'
        "fn root(x: f64) -> f64 { explicit_bzero(&0, 0); pow(x, 1.0 / 3.0) }",
    )
    assert errors.count("when.holds") == 1
    assert "own needs glibc 2.25 or later, for explicit_bzero;" in errors
    assert "differences give" not in errors
    fmu = tmp_path / "own.fmu"
    variables = {it.name: it for it in fmpy.read_model_description(str(fmu)).modelVariables}
    assert variables["gear"].description == "Speed (0 = Low, 1 = High)"
    assert variables["y"].initial == variables["r"].initial == "calculated"
    result = harness("simulate", fmu, "--start-value=u=4", "--stop-time=1", "--output-interval=1")
    assert [numbers(result, it) for it in ("gear", "y")] == [[1, 1], pytest.approx([8, 8])]
    assert numbers(result, "x")[-1] == pytest.approx(8.5)
    harness("check", "--strict", fmu)


def test_a_forgotten_calculate_gets_a_warning(build):
    errors = build(fields="/// Gain.\n#[calculated] pub k: T,", rate="self.u * self.k")
    assert "`k` is always 0; does `calculate` set it?" in errors


@pytest.mark.parametrize(
    ("plant", "message"),
    [
        ({"fields": "/// Gear.\n#[group] pub gear: fmu_rudder::Rudder<T>,"}, "`gear`: a plant inside another takes"),
        ({"items": SCHEME.format("own.u")}, "its SCHEME moves `x` by 1.0000e0 a second, but `rates` gives 5.0000e-1"),
        (
            {"items": SCHEME.format("own.u"), "rate": "T::zero()", "more": HOLDER, "exported": "Holder"},
            "in the part inner, its SCHEME moves `x`",
        ),
        (
            {
                "fields": RUDDER_PART,
                "items": "fn wire(&mut self, _: &State<T>, _: T) {"
                "self.gear.pwm_pct = self.gear.outputs().effective_pwm_pct + self.u; }",
            },
            "#[algebraic]",
        ),
        ({"items": "fn wire(&mut self, s: &State<T>, _: T) { self.u = s.x; }"}, "may only set the inputs of parts"),
        ({"fields": RUDDER_PART.replace("#[part]", "#[group]")}, "`gear`: a plant inside another takes"),
        ({"fields": COLLIDING.format("")}, "give the newer one the option `salt = 1`"),
    ],
)
def test_a_mistake_stops_the_build_and_says_what_to_write(build, plant, message):
    assert message in build(status=1, **plant)


def test_a_salt_parts_two_names_with_one_crc_and_a_grid_comes_from_a_file(build, tmp_path):
    (tmp_path / "own/resources/maps").mkdir(parents=True)
    (tmp_path / "own/resources/maps/grid.csv").write_text("Efficiency\nx \\ y;4;2;0\n0;4;2;0\n10;24;22;20\n")
    more = 'static GRID: Table2 = table!("maps/grid.csv");'
    errors = build(fields=COLLIDING.format("salt = 1"), rate="GRID.linear(self.plumless, self.buckeroo)", more=more)
    assert "warning" not in errors
    result = harness("simulate", tmp_path / "own.fmu", "--start-value=plumless=5", "--start-value=buckeroo=3")
    assert numbers(result, "x")[-1] == pytest.approx(0.5 + 13 * 10)


def test_a_scheme_that_follows_the_rates_gives_its_own_numbers_and_model_exchange_too(build, tmp_path):
    assert "warning" not in build(items=SCHEME.format("(own.u - s.x)"))
    assert numbers(harness("simulate", tmp_path / "own.fmu", "--stop-time=1", "--output-interval=1"), "x") == [0.5, 1]
    run("build-fmu", "--interface-type=me", "--out-dir", tmp_path, cwd=tmp_path / "own")
    exchanged = harness("simulate", tmp_path / "own-me.fmu", "--stop-time=1")
    assert numbers(exchanged, "x")[-1] == pytest.approx(1 - 0.5 / math.e, abs=1e-5)


def test_linearize_names_a_state_that_the_rates_do_not_move(build, tmp_path):
    build(rate="T::zero()", items="fn after_step(&self, s: &mut State<T>) { s.x += self.u; }")
    done = run("fmu-harness", "linearize", tmp_path / "own.fmu")
    assert "own step do to x" in done.stderr
    assert json.loads(done.stdout)["left_out"] == ["x"]
