"""A value keeps its meaning through connectors, bindings and headers."""

import json
import re
import zipfile

import pytest
from support import ARRAYS, RDD2, RUDDER, columns, connect, harness, last, repack, run
from test_ssp import bindings, component, connection, connectors, description, inline, parameter_set, system

DIFFERENCE = 'relativeQuantity="true"'


@pytest.fixture
def gain(model):
    def make(name, u="", y="", k=""):
        pins = f"input u=0 {u}", f"output y {y}", f"parameter k=1 {k}"
        return model(name, *pins, calc="y = u", interface="cs", needs={"y": "u"})

    return make


@pytest.fixture
def ssd(tmp_path):
    def write(*parts, **options):
        (tmp_path / "s.ssd").write_text(description(system(*parts, **options)))
        return tmp_path / "s.ssd"

    return write


def inner(before, wire):
    return (
        f'<ssd:System name="sub">{system([component("b", source="b.fmu")], [connection(*wire)], before)}</ssd:System>'
    )


def test_a_temperature_difference_has_no_offset(gain, ssd, tmp_path):
    a, b = gain("a", y=f'unit="degC" {DIFFERENCE}'), gain("b", f'unit="K" {DIFFERENCE}', k=f'unit="K" {DIFFERENCE}')
    assert last(connect(tmp_path / "s.ssp", [a, b], "a.y=b.u", "a.u=10"), "b.y") == 10
    assert last(ssd([component("b", bindings(inline(k='"10" unit="degC"')), "b.fmu")]), "b.k") == 10
    (tmp_path / "in.csv").write_text("time,u [degC]\n0,10\n")
    assert last(b, "y", "--input-file", tmp_path / "in.csv") == 10


def test_a_connector_without_a_unit_passes_the_conversion_on(gain, ssd):
    gain("a", y='unit="mm"'), gain("b", 'unit="m"', k='unit="m"')
    nested = [component("a", source="a.fmu"), inner(connectors(entry="input"), ("entry", "b.u"))]
    assert last(ssd(nested, [connection("a.y", "sub.entry")]), "sub.b.y", "--start-value=a.u=1000") == 1
    before = connectors(p="parameter") + bindings(inline(p='"1000" unit="mm"'))
    assert last(ssd([component("b", source="b.fmu")], [connection("p", "b.k")], before), "b.k") == 1


def test_an_inner_binding_holds_under_an_outer_connector_without_a_value(gain, ssd):
    gain("b")
    sub = inner(connectors(p="parameter") + bindings(inline(p=7)), ("p", "b.k"))
    assert last(ssd([sub], [connection("q", "sub.p")], connectors(q="parameter")), "sub.b.k") == 7


def test_an_inverse_display_unit_is_inverted(block, tmp_path):
    ohm = b'<UnitDefinitions><Unit name="Ohm"><DisplayUnit name="S" inverse="true"/></Unit></UnitDefinitions>'

    def define(files):
        xml = files["modelDescription.xml"]
        files["modelDescription.xml"] = xml.replace(b"<ModelVariables>", ohm + b"<ModelVariables>")

    fmu = repack(block("b", "gain", units=("Ohm", "Ohm")), tmp_path / "ohm.fmu", define)
    (tmp_path / "in.csv").write_text("time,u [S]\n0,4\n")
    assert last(fmu, "y", "--input-file", tmp_path / "in.csv", "--start-value=d=1") == 0.25


def test_a_mapping_entry_that_matches_nothing_is_named(gain, ssd):
    gain("gain")
    entry = '<ssm:MappingEntry source="pipeLength" target="k"/>'
    entries = f'<ssm:ParameterMapping version="1.0">{entry}</ssm:ParameterMapping>'
    mapping = f"<ssd:ParameterMapping>{entries}</ssd:ParameterMapping>"
    values = f"<ssd:ParameterValues>{parameter_set(PipeLength=2)}</ssd:ParameterValues>"
    binding = bindings(f"<ssd:ParameterBinding>{values}{mapping}</ssd:ParameterBinding>")
    assert "pipeLength" in run("fmu-harness", "simulate", ssd([component("m", binding)])).stderr


def test_a_connector_may_be_named_like_a_components_variable(gain, ssd):
    gain("gain")
    wire = '<ssd:Connection startElement="b" startConnector="y" endConnector="b.y"/>'
    assert last(ssd([component("b")], [wire], connectors(**{"b.y": "output"})), "b.y", "--start-value=b.u=3") == 3


def test_connect_names_an_element_by_its_array_and_index(gain, tmp_path):
    package = connect(tmp_path / "s.ssp", [gain("a"), f"b={ARRAYS}"], "a.y=b.commands.motor[2]", "a.u=0.5")
    text = zipfile.ZipFile(package).read("SystemStructure.ssd").decode()
    assert not [name for name in re.findall(r'<ssd:Connector name="(.*?)"', text) if "[" in name]
    assert [last(package, f"b.commands.motor[{at}]", "--stop-time=0.01") for at in (1, 2)] == [0, 0.5]


def test_a_sweep_draws_for_each_element():
    name = "initial.motorOmega_rad_s"
    rows = harness("sweep", RDD2, f"--random={name}=100:900", "--draws=3", "--stop-time=0", f"--output-variable={name}")
    assert len({cell for header, cells in columns(rows).items() if header.startswith("final(") for cell in cells}) == 12


def test_a_parameter_file_may_have_remarks_and_a_start_value_file_may_be_written_by_hand(tmp_path):
    (tmp_path / "sets.csv").write_text("friction,Remarks\n2.5,as built\n3.5,after a winter\n")
    (tmp_path / "start.json").write_text(json.dumps({"pwm_pct": 70}))
    more = ["--parameter-file", tmp_path / "sets.csv", "--start-value-file", tmp_path / "start.json", "--stop-time=20"]
    rates = columns(harness("sweep", RUDDER, *more, "--start-value=max_angle_deg=900"))["final(angular_vel_dps)"]
    assert list(map(float, rates)) == pytest.approx([14 / 2.5, 14 / 3.5])


def test_compare_fails_a_nan_between_the_references_rows(tmp_path):
    (tmp_path / "reference.csv").write_text("time,y\n0,1\n1,1\n")
    (tmp_path / "result.csv").write_text("time,y\n0,1\n0.5,NaN\n1,1\n")
    assert "y at t = 0.5" in harness("compare", tmp_path / "result.csv", tmp_path / "reference.csv", status=1)
