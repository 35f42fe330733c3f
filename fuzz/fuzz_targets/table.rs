//! Any text as a CSV file, and any text through a result file and back.
#![no_main]

use test_harness::{ResultWriter, Series, Table, Value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for text in [text, &format!("time,a;b {text}")] {
        let _ = Table::parse(text).and_then(|table| Series::from_table(&table));
    }
    let mut file = Vec::new();
    let mut writer = ResultWriter::new(&mut file, ["time", "text"]).unwrap();
    writer.row([&[Value::Float(0.0)][..], &[Value::Text(text.into())]]).unwrap();
    drop(writer);
    assert_eq!(Table::parse(str::from_utf8(&file).unwrap()).unwrap().text(0, 1), text);
});
