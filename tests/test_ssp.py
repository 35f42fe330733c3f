"""Reading and writing SSP."""

import math
import zipfile
from pathlib import Path

import fmpy.ssp
import pytest
from ecospy import EcosSimulation
from lxml import etree
from support import ARRAYS, AUV, RDD2, RUDDER, connect, harness, last, numbers, refusal, run

NAMESPACES = " ".join(f'xmlns:{it}="urn:{it}"' for it in ("ssc", "ssd", "ssv", "ssm"))
UNITS = '<ssd:Units><ssc:Unit name="ell"><ssc:BaseUnit m="1" factor="0.5"/></ssc:Unit></ssd:Units>'


def description(system):
    return f"""<ssd:SystemStructureDescription {NAMESPACES} version="2.0" name="test">
        <ssd:System name="top">{system}</ssd:System>{UNITS}<ssd:DefaultExperiment stopTime="2"/>
    </ssd:SystemStructureDescription>"""


def parameter_set(**values):
    parameters = "".join(
        f'<ssv:Parameter name="{name}"><ssv:Real value={value}/></ssv:Parameter>'
        for name, value in ((name, it if isinstance(it, str) else f'"{it}"') for name, it in values.items())
    )
    return f'<ssv:ParameterSet version="1.0" name="p"><ssv:Parameters>{parameters}</ssv:Parameters></ssv:ParameterSet>'


def inline(**values):
    content = f"<ssd:ParameterValues>{parameter_set(**values)}</ssd:ParameterValues>"
    return f"<ssd:ParameterBinding>{content}</ssd:ParameterBinding>"


def bindings(*each):
    return f"<ssd:ParameterBindings>{''.join(each)}</ssd:ParameterBindings>"


def component(name, content="", source="gain.fmu", attributes=""):
    return f'<ssd:Component name="{name}" source="{source}" {attributes}>{content}</ssd:Component>'


def connection(start, end, content="", attributes=""):
    for side, name in (("start", start), ("end", end)):
        element, _, connector = name.rpartition(".")
        attributes += f' {side}Connector="{connector}"' + (f' {side}Element="{element}"' if element else "")
    return f"<ssd:Connection {attributes}>{content}</ssd:Connection>"


def system(elements, connections=(), before=""):
    elements, connections = "".join(elements), "".join(connections)
    return f"{before}<ssd:Elements>{elements}</ssd:Elements><ssd:Connections>{connections}</ssd:Connections>"


def connectors(**kinds):
    each = (f'<ssd:Connector name="{name}" kind="{kind}"><ssc:Real/></ssd:Connector>' for name, kind in kinds.items())
    return f"<ssd:Connectors>{''.join(each)}</ssd:Connectors>"


@pytest.fixture
def ssd(block, tmp_path):
    block("gain", "gain")

    def write(*parts, name="system.ssd", **options):
        (tmp_path / name).write_text(description(system(*parts, **options)))
        return tmp_path / name

    return write


@pytest.mark.parametrize("nesting", ["inline", "file", "package"])
def test_nested_systems_pass_signals_and_parameters_and_the_outer_binding_wins(ssd, tmp_path, nesting):
    parts = (
        [component("g", bindings(inline(d=100, e=100)))],
        [connection("u", "g.u"), connection("y", "g.y"), connection("k", "g.d")],
    )
    before = connectors(u="input", y="output", k="parameter") + bindings(inline(**{"g.e": 50}))
    inner = ssd(*parts, before=before, name="inner.ssd")
    with zipfile.ZipFile(tmp_path / "in ner.ssp", "w") as package:
        package.write(inner, "other.ssd")
        package.write(tmp_path / "gain.fmu", "gain.fmu")
    element = {
        "inline": f'<ssd:System name="sub">{system(*parts, before=before)}</ssd:System>',
        "file": component("sub", source="inner.ssd", attributes='type="application/x-ssp-definition"'),
        "package": component("sub", source="in%20ner.ssp#other.ssd", attributes='type="application/x-ssp-package"'),
    }[nesting]
    line = '<ssc:LinearTransformation factor="2" offset="1"/>'
    outer = connectors(u="input", y="output") + bindings(inline(**{"sub.g.e": 0.5, "u": 3}))
    path = ssd([element], [connection("u", "sub.u", line), connection("sub.y", "y", line)], before=outer)
    assert last(path, "y") == (7 * 100 + 0.5) * 2 + 1
    assert last(path, "y", "--start-value=sub.k=10", "--start-value=u=1") == (3 * 10 + 0.5) * 2 + 1


def test_a_file_of_values_is_prefixed_mapped_and_converted(ssd, block, tmp_path):
    block("metres", "gain", units=("m", "m"))
    (tmp_path / "p.ssv").write_text(parameter_set(length='"8" unit="ell"', slope=2, e=7))
    mapping = """<ssd:ParameterMapping><ssm:ParameterMapping version="1.0">
        <ssm:MappingEntry source="p.length" target="g.u"><ssc:LinearTransformation offset="1"/></ssm:MappingEntry>
        <ssm:MappingEntry source="p.slope" target="g.d"/><ssm:MappingEntry source="p.e" target="g.nothing"/>
    </ssm:ParameterMapping></ssd:ParameterMapping>"""
    binding = f'<ssd:ParameterBinding source="p.ssv" prefix="p.">{mapping}</ssd:ParameterBinding>'
    path = ssd([component("g", source="metres.fmu")], before=bindings(binding))
    done = run("fmu-harness", "simulate", path)
    assert numbers(done.stdout, "g.y")[-1] == 2 * (8 * 0.5 + 1)
    assert "are ignored: g.nothing" in done.stderr
    assert "is also an input" in refusal("simulate", path, "--output-file", tmp_path / "p.ssv")


@pytest.mark.parametrize(("attributes", "expected"), [("", 2 * 293.15), ('suppressUnitConversion="true"', 40)])
def test_units_are_converted_before_the_transformation(ssd, block, attributes, expected):
    block("warm", "gain", units=("K", "degC"))
    elements = [component("a", bindings(inline(e=20)), "warm.fmu"), component("b", bindings(inline(d=1)), "warm.fmu")]
    path = ssd(elements, [connection("b.u", "a.y", '<ssc:LinearTransformation factor="2"/>', attributes)])
    assert last(path, "b.y") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("elements", "connections", "message"),
    [
        (
            ['<ssd:SignalDictionaryReference name="bus" dictionary="d"/>'],
            [],
            "SignalDictionaryReference bus is not supported",
        ),
        ([component("a", attributes='type="text/x-modelica"')], [], "the type text/x-modelica is not supported"),
        ([component("a", attributes='implementation="ScheduledExecution"')], [], "ScheduledExecution is not supported"),
        ([component("a", source="proxyfmu://host?file=a.fmu")], [], "which is no path of a file"),
        ([component("a", source="lost.fmu")], [], "can't find lost.fmu"),
        ([component("a", "<ssd:Future/>")], [], "Future within Component is not supported"),
        (
            [component("a", source="system.ssd", attributes='type="application/x-ssp-definition"')],
            [],
            "nest past the limit",
        ),
        ([component("a"), component("a")], [], "are named a.u"),
        ([component("a")], [connection("a.y", "a.u", attributes='startIndices="1"')], "startIndices"),
        ([component("a")], [connection("a.y", "a.uu")], 'did you mean "a.u"'),
        ([component("a")], [connection("a.y", "a.x")], "both give a value"),
        ([component("a"), component("b")], [connection("a.y", "a.u"), connection("b.y", "a.u")], "by both a.y and b.y"),
        ([component("a", bindings(inline(d='"much"')))], [], "can't bind the parameter a.d"),
        (["<a>" * 100 + "</a>" * 100], [], "nest deeper than the limit"),
    ],
)
def test_what_is_not_supported_or_is_wrong_is_refused_by_name(ssd, elements, connections, message):
    assert message in refusal("info", ssd(elements, connections))


def test_a_package_reaches_no_file_outside_it(ssd, tmp_path):
    with zipfile.ZipFile(tmp_path / "p.ssp", "w") as package:
        package.write(ssd([component("a", source=tmp_path / "gain.fmu")]), "SystemStructure.ssd")
    assert "is outside the archive" in refusal("info", tmp_path / "p.ssp")


@pytest.fixture
def boat(tmp_path):
    values = "auv.propeller_rpm=3000 rudder.pwm_pct=60 rudder.friction=3"
    return connect(tmp_path / "boat.ssp", [RUDDER, AUV], "rudder.angle_deg=auv.rudder_rad", values)


def test_connect_writes_valid_ssp_with_the_same_bytes_each_time(boat):
    root, schemas = etree.fromstring(zipfile.ZipFile(boat).read("SystemStructure.ssd")), Path(fmpy.ssp.__file__).parent
    etree.XMLSchema(file=schemas / "schema/SystemStructureDescription.xsd").assertValid(root)
    sets = root.findall(".//{*}ParameterSet")
    assert len(sets) == 2
    for each in sets:
        etree.XMLSchema(file=schemas / "schema/SystemStructureParameterValues.xsd").assertValid(each)
    first = boat.read_bytes()
    values = "auv.propeller_rpm=3000 rudder.pwm_pct=60 rudder.friction=3"
    assert connect(boat, [RUDDER, AUV], "rudder.angle_deg=auv.rudder_rad", values).read_bytes() == first


def test_ecos_gets_the_same_result(boat):
    with EcosSimulation(ssp_path=str(boat), step_size=0.05) as simulation:
        simulation.init(parameter_set="initialValues")
        simulation.step(200)
        theirs = simulation.get_real("auv::psi")
    assert theirs > 1
    assert last(boat, "auv.psi", "--stop-time=10", "--step-size=0.05") == pytest.approx(theirs, abs=1e-9)


def test_connect_converts_units_and_refuses_unlike_ones_with_both_names(boat, tmp_path):
    assert last(boat, "auv.rudder_rad") == pytest.approx(math.radians(35))
    wrong = ["connect", RUDDER, AUV, "--output-file", tmp_path / "wrong.ssp", "--connect"]
    assert "auv.u to auv.rudder_rad: m/s can't be converted to rad" in refusal(*wrong, "auv.u=auv.rudder_rad")
    assert "one is Boolean and the other Float64" in refusal(*wrong, "rudder.at_end_stop=auv.rudder_rad")
    assert "neither is an input" in refusal(*wrong, "auv.u=auv.v")
    assert not (tmp_path / "wrong.ssp").exists()


def test_arrays_connect_across_layouts_and_in_part(tmp_path, block):
    fmus = [f"a={ARRAYS}", f"b={RDD2}", block("c", "gain")]
    path = connect(
        tmp_path / "s.ssp", fmus, "a.truth.quaternionWorldBody=b.commands.motor c.y=a.commands.motor[2]", "c.e=0.25"
    )
    rows = harness(
        "simulate", path, "--start-value=a.commands.motor=0.1 0.2 0.3 0.4", "--output-variable=*.commands.motor*"
    )
    assert rows.splitlines()[1].split(",")[1:] == ["0.1 0.25 0.3 0.4", "1", "0", "0", "0"]
