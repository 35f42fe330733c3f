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
    assert!(refusal("\"3.0\"", "\"1.0\"").contains("FMI 1.0"));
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
fn units_take_prefixes_and_definitions() {
    let factor =
        |name| Unit::parse_with(name, &["furlong = 660 ft"]).unwrap().base_unit.unwrap().factor;
    let factors = ["mA", "uF", "MPa", "kg", "mg", "mAh", "kWh", "ft", "min", "mmol/L"].map(factor);
    let expected = [1e-3, 1e-6, 1e6, 1.0, 1e-6, 3.6, 3.6e6, 0.3048, 60.0, 1.0];
    assert_eq!(factors.map(|it| it.unwrap_or(1.0)), expected);
    assert!((factor("psi").unwrap() - 6894.757293168).abs() < 1e-8);
    assert!((factor("furlong/h").unwrap() - 0.05588).abs() < 1e-15);
    for bad in [&["m = 2 ft"][..], &["rod 5 m"], &["rod = -5 m"], &["rod = 5 m", "rod = 6 m"]] {
        assert!(Unit::parse_with("m", bad).is_err(), "{bad:?}");
    }
}

#[test]
fn a_display_unit_converts_values_of_its_own_kind() {
    let shown = |value: f64, unit, display| {
        let mut unit = Unit::parse(unit).unwrap();
        unit.display_as(&Unit::parse(display).unwrap()).ok()?;
        let display = &unit.display_units[0];
        Some((1e9 * (display.factor? * value + display.offset.unwrap_or(0.0))).round() / 1e9)
    };
    assert_eq!(shown(std::f64::consts::PI, "rad", "deg"), Some(180.0));
    assert_eq!(shown(100.0, "degC", "degF"), Some(212.0));
    assert_eq!(shown(300.0, "K", "degC"), Some(26.85));
    assert_eq!(shown(1.0, "m", "s"), None);
}

#[test]
fn rates_divide_by_a_second() {
    for (unit, rate) in [("m", "m/s"), ("m/s", "m/s2"), ("1", "1/s"), ("rev/min", "rev/(min.s)")] {
        assert_eq!(per_second(unit).as_deref(), Some(rate));
    }
}

#[test]
fn fmi_2_keeps_variables_apart_that_share_a_reference() {
    let xml = r#"<fmiModelDescription fmiVersion="2.0" modelName="a" guid="g" numberOfEventIndicators="3">
      <ModelExchange modelIdentifier="a" canGetAndSetFMUstate="true"/>
      <ModelVariables>
        <ScalarVariable name="on" valueReference="0" causality="output"><Boolean/></ScalarVariable>
        <ScalarVariable name="x" valueReference="0"><Real v:unit="m"/></ScalarVariable>
        <v:Group><ScalarVariable/></v:Group>
        <ScalarVariable name="der(x)" valueReference="1"><Real derivative="2"/></ScalarVariable>
      </ModelVariables>
      <ModelStructure><Derivatives><Unknown index="3" dependencies="2"/></Derivatives></ModelStructure>
    </fmiModelDescription>"#;
    let model = ModelDescription::from_xml(xml).unwrap();
    let state = model.variable_at(model.variable("der(x)").unwrap().derivative.unwrap()).unwrap();
    assert_eq!((&*state.name, state.reference_in_calls(), &state.unit), ("x", 0, &None));
    let knowns = &model.model_structure.continuous_state_derivatives[0].dependencies;
    assert_eq!(*knowns, Some(vec![state.value_reference]));

    let again = ModelDescription::from_xml(&model.to_fmi2_xml().unwrap()).unwrap();
    assert_eq!(
        (again.model_structure, again.number_of_event_indicators),
        (model.model_structure, Some(3))
    );
    assert!(ModelDescription::from_xml(&xml.replace("index=\"3", "index=\"4")).is_err());
}
