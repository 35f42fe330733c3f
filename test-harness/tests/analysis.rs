//! Comparison, step responses and plots, on series made by hand.

use test_harness::{Series, StepResponse, Table, Tolerance, compare, plot};

fn series(csv: &str) -> Series {
    Series::from_table(&Table::parse(csv).unwrap()).unwrap()
}

fn verdict(result: &str, reference: &str) -> String {
    compare(&series(result), &series(reference), Tolerance::of(0.01)).unwrap().to_string()
}

#[test]
fn a_step_response_follows_its_definitions() {
    let figures = |values: &[f64], target| {
        let response = StepResponse::of(&[0.0, 1.0, 2.0, 3.0, 4.0], values, target, 0.5).unwrap();
        (response.final_value, response.settling_time, response.overshoot)
    };
    assert_eq!(figures(&[0.0, 10.0, 12.0, 10.5, 9.75], Some(10.0)), (9.75, Some(3.0), 2.0));
    assert_eq!(figures(&[5.0, 1.0, -1.0, 0.0, 0.0], None), (0.0, Some(3.0), 1.0));
    assert_eq!(figures(&[0.0, 1.0, 2.0, 3.0, 4.0], Some(10.0)), (4.0, None, 0.0));
}

#[test]
fn the_worst_signal_is_judged_by_its_own_size() {
    let reference = "time,big,small\n0,0,0\n1,1000,1\n2,0,1";
    assert!(verdict("time,small,big\n0,0,9\n1,1,1000\n2,1.005,0", reference).starts_with("pass"));
    let failed = verdict("time,big,small\n0,15,0\n1,1000,1\n2,0,1.03", reference);
    assert!(
        failed.starts_with("FAIL: 0 of 2") && failed.contains("worst is small at t = 2"),
        "{failed}"
    );
}

#[test]
fn what_is_missing_or_not_a_number_fails() {
    let reference = "time,a,label\n0,1,on\n2,1,off";
    assert!(verdict("time,a\n0,1\n2,1", reference).ends_with("lacks label"));
    assert!(verdict("time,a,label\n0,1,on\n1,1,off", reference).ends_with("lacks the time 2"));
    assert!(verdict("time,a,label\n0,1,on\n2,NaN,off", reference).starts_with("FAIL"));
    assert!(verdict("time,a,label\n0,1,on\n2,1,of", reference).starts_with("FAIL"));
    assert!(
        verdict("time,a,label\n0,1,on\n2,#N/A,off", reference).ends_with("lacks a as numbers only")
    );
    assert!(verdict(reference, reference).starts_with("pass"));
}

#[test]
fn other_grids_events_and_layouts_compare() {
    assert!(verdict("time,a\n0,0\n4,8", "time,a\n1,2\n3,6").starts_with("pass"));
    assert!(verdict("time,a\n0,0\n1,0\n1,5\n2,5", "time,a\n1,0\n1,5").starts_with("pass"));
    assert!(
        verdict("time,m,b\n0,1 2,true", "time,\"m[1,1]\",\"m[1,2]\",b\n0,1,2,1")
            .starts_with("pass")
    );
}

#[test]
fn a_plot_keeps_a_spike_and_keeps_names_as_text() {
    let mut long = series("time,<b>&\n0,0");
    (1..100_000).for_each(|row| long.push(row.into(), [if row == 54_321 { 800.0 } else { 0.0 }]));
    let svg = plot(&long, None).unwrap();
    assert!(svg.contains("&lt;b&gt;&amp;") && svg.contains("\n800\n") && svg.len() < 50_000);
}
