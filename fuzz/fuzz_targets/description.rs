//! Any text as a modelDescription.xml, and within a sound one of each version.
#![no_main]

use model_description::ModelDescription;

const FRAME: &str = r#"<fmiModelDescription fmiVersion="VERSION" modelName="a" guid="a" instantiationToken="a">
<ModelVariables>VARIABLE TEXT</ModelVariables><ModelStructure>REST</ModelStructure></fmiModelDescription>"#;
const VARIABLES: [[&str; 2]; 2] = [
    ["2.0", r#"<ScalarVariable name="x" valueReference="1"><Real/></ScalarVariable>"#],
    ["3.0", r#"<Float64 name="x" valueReference="1"/>"#],
];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (variables, structure) = text.split_once('|').unwrap_or((text, ""));
    let framed = VARIABLES.map(|[version, variable]| {
        let frame = FRAME.replace("VERSION", version).replace("VARIABLE", variable);
        frame.replace("REST", structure).replace("TEXT", variables)
    });
    for description in
        [text, &framed[0], &framed[1]].into_iter().flat_map(ModelDescription::from_xml)
    {
        let _ = (description.to_xml(), description.to_fmi2_xml());
    }
});
