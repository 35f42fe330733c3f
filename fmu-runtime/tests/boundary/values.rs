use crate::support::{Fmu, reference};

#[test]
fn calculated_parameters_follow_in_any_order() {
    let changes = [("vehicleMass_kg", 3.0), ("bladeCount", 3.0), ("gravity_m_s2", 3.7)];
    let expected = 3.0 * (3.0 * 3.7 / (4.0 * 8.54858e-6_f64)).sqrt() / std::f64::consts::TAU;
    for first in 0..3 {
        let mut fmu = Fmu::new("rdd2");
        fmu.enter(0.0, None).unwrap();
        for (name, value) in changes.iter().cycle().skip(first).take(3) {
            fmu.get("hoverBladePassFrequency_Hz").and(fmu.set(name, *value)).unwrap();
        }
        assert!((fmu.get("hoverBladePassFrequency_Hz").unwrap() - expected).abs() < 1e-10);
    }
}

#[test]
fn a_tunable_acts_from_the_next_step() {
    let mut fmu = Fmu::started("rudder");
    fmu.set("pwm_pct", 40.0).unwrap();
    for (friction, rate) in [(4.0, 2.0), (8.0, 1.0)] {
        fmu.set("friction", friction).and(fmu.step(8.0)).unwrap();
        assert!((fmu.get("angular_vel_dps").unwrap() - rate).abs() < 1e-9);
    }
}

#[test]
fn a_get_after_a_set_shows_feedthrough_without_moving() {
    let fmu = Fmu::started("rudder");
    fmu.set("pwm_pct", 8.0).unwrap();
    assert_eq!((fmu.get("effective_pwm_pct"), fmu.get("angle_deg")), (Ok(12.0), Ok(0.0)));
}

#[test]
fn an_array_moves_by_rows_and_agrees_with_its_elements() {
    let (fmu, mut matrix) = (Fmu::started("rdd2"), [0.0; 16]);
    fmu.get_all(&[reference("rotorEffectiveness")], &mut matrix).unwrap();
    assert_eq!(matrix[..4], [1.0; 4]);
    assert_eq!(matrix[12..], [-0.016, 0.016, -0.016, 0.016]);
    assert_eq!(fmu.get("rotorEffectiveness[2,3]"), Ok(matrix[6]));
}

#[test]
fn any_byte_but_zero_is_true() {
    let fmu = Fmu::new("rdd2");
    fmu.switch("enableImuAntiAliasFilter", 0xf0)
        .and(fmu.set("initialGroundClearance_m", -0.01))
        .unwrap();
    assert_eq!(fmu.get("imu.specificForceBodyFlu_m_s2[3]"), Ok(0.0));
}

#[test]
fn derivatives_reach_through_the_initial_state_only_during_initialization() {
    let mut fmu = Fmu::new("auv");
    fmu.set("initial.u", 2.0).and(fmu.enter(0.0, None)).unwrap();
    assert_eq!((fmu.slope("der(x)", "initial.u"), fmu.slope("der(x)", "u")), (Ok(1.0), Ok(1.0)));
    fmu.exit().unwrap();
    assert_eq!((fmu.slope("der(x)", "initial.u"), fmu.slope("der(x)", "u")), (Ok(0.0), Ok(1.0)));
    assert_eq!(fmu.slope("der(u)", "c2"), Ok(4.0));
}

#[test]
fn reset_restores_parameters_and_time() {
    let mut fmu = Fmu::new("rudder");
    let fresh = fmu.save();
    fmu.set("inertia", 3.0)
        .and(fmu.enter(5.0, Some(9.0)))
        .and(fmu.exit())
        .and(fmu.step(1.0))
        .unwrap();
    fmu.reset();
    assert_eq!(fmu.save(), fresh);
}
