//! Reading, writing, names and units.

use model_description::*;

const FOREIGN: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="a &lt;b&gt; &amp; &quot;c&quot;" instantiationToken="t" copyright="x">
  <CoSimulation modelIdentifier="m" canGetAndSetFMUState="1" futureFlag="true"/>
  <TypeDefinitions>
    <Float64Type name="Length" unit="m"/>
    <EnumerationType name="Gear"><Item name="low" value="1"/></EnumerationType>
  </TypeDefinitions>
  <ModelVariables>
    <Float64 name="time" valueReference="0" causality="independent"/>
    <String name="label" valueReference="1" causality="parameter"><Start value="a b"/></String>
    <Float64 name="x" valueReference="2" causality="output" declaredType="Length">
      <Annotations><Annotation type="x"><any/></Annotation></Annotations>
      <Dimension start="3"/><Alias name="position"/>
    </Float64>
    <Int32 name="n" valueReference="3" causality="output"/>
    <Boolean name="b" valueReference="4" causality="output"/>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="2" dependencies="0 1"/>
    <Output valueReference="3" dependencies=""/>
    <Output valueReference="4"/>
  </ModelStructure>
</fmiModelDescription>"#;

#[test]
fn reads_another_exporters_description() {
    let description = ModelDescription::from_xml(FOREIGN).unwrap();
    assert_eq!(description.model_name, r#"a <b> & "c""#);
    assert!(description.co_simulation.as_ref().unwrap().can_get_and_set_fmu_state);
    assert_eq!(description.unit_of(description.variable("position").unwrap()), Some("m"));
    assert_eq!(description.variable("label").unwrap().start_values(), ["a b"]);
    assert_eq!(description.variable("n").unwrap().variability(), Variability::Discrete);
}

#[test]
fn absent_and_empty_dependencies_differ() {
    let outputs = ModelDescription::from_xml(FOREIGN).unwrap().model_structure.outputs;
    let dependencies: Vec<_> = outputs.into_iter().map(|output| output.dependencies).collect();
    assert_eq!(dependencies, [Some(vec![0, 1]), Some(vec![]), None]);
}

#[test]
fn what_is_written_reads_back_the_same() {
    let description = ModelDescription::from_xml(FOREIGN).unwrap();
    assert_eq!(ModelDescription::from_xml(&description.to_xml().unwrap()).unwrap(), description);
}

#[test]
fn refusals_name_their_cause() {
    let refusal = |from, to: &str| {
        ModelDescription::from_xml(&FOREIGN.replace(from, to)).unwrap_err().to_string()
    };
    assert!(refusal("\"3.0\"", "\"2.0\"").contains("FMI 2.0"));
    assert!(refusal("Int32", "Integer").contains("<Integer>"));
    assert!(refusal("</Float64>", "</Float>").starts_with("line 14"));
    assert!(refusal("<any/>", &"<a>".repeat(100_000)).contains("limit of 64"));
}

#[test]
fn elements_are_named_in_row_major_order() {
    assert_eq!(element_names("m", &[2, 2]), ["m[1,1]", "m[1,2]", "m[2,1]", "m[2,2]"]);
    assert_eq!(element_names("der(a.x)", &[1]), ["der(a.x[1])"]);
    assert_eq!(array_name("der(a.x[1])").as_deref(), Some("der(a.x)"));
    assert_eq!(array_name("a[1].x"), None);
}

#[test]
fn units_reduce_to_si() {
    let base = |name| Unit::parse(name).unwrap().base_unit.unwrap();
    assert_eq!(base("N.s/m"), BaseUnit { kg: 1, s: -1, ..BaseUnit::default() });
    assert_eq!(base("kg/(m.s2)"), base("Pa"));
    assert_eq!(base("rev/min"), base("rpm"));
    assert_eq!(base("deg").factor, Some(1_f64.to_radians()));
    for bad in ["furlong", "m/s/s", "m/s.kg", "", "m^2"] {
        assert!(Unit::parse(bad).is_err(), "{bad}");
    }
}

#[test]
fn rates_divide_by_a_second() {
    for (unit, rate) in [("m", "m/s"), ("m/s", "m/s2"), ("1", "1/s"), ("rev/min", "rev/(min.s)")] {
        assert_eq!(per_second(unit).as_deref(), Some(rate));
    }
}
