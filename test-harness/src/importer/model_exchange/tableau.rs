//! Two Runge-Kutta methods. Each starts with the rates at the step's start, and has the result as
//! its last stage.

pub struct Tableau {
    /// The weights of the earlier stages, for each stage after the first.
    pub rows: &'static [&'static [f64]],
    /// The weight of a stage in itself. It is 0 in an explicit method.
    pub diagonal: f64,
    /// The weights of the result of one order less, which shows the error.
    pub embedded: &'static [f64],
    pub order: f64,
}

/// Dormand and Prince's 5(4).
#[rustfmt::skip]
pub const EXPLICIT: Tableau = Tableau {
    rows: &[
        &[1.0 / 5.0],
        &[3.0 / 40.0, 9.0 / 40.0],
        &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
        &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
        &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
        &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
    ],
    diagonal: 0.0,
    embedded: &[
        5179.0 / 57600.0, 0.0, 7571.0 / 16695.0, 393.0 / 640.0, -92097.0 / 339200.0, 187.0 / 2100.0, 1.0 / 40.0,
    ],
    order: 5.0,
};

/// Kennedy and Carpenter's L-stable ESDIRK 4(3).
#[rustfmt::skip]
pub const IMPLICIT: Tableau = Tableau {
    rows: &[
        &[1.0 / 4.0],
        &[8611.0 / 62500.0, -1743.0 / 31250.0],
        &[5012029.0 / 34652500.0, -654441.0 / 2922500.0, 174375.0 / 388108.0],
        &[15267082809.0 / 155376265600.0, -71443401.0 / 120774400.0, 730878875.0 / 902184768.0, 2285395.0 / 8070912.0],
        &[82889.0 / 524892.0, 0.0, 15625.0 / 83664.0, 69875.0 / 102672.0, -2260.0 / 8211.0],
    ],
    diagonal: 1.0 / 4.0,
    embedded: &[
        4586570599.0 / 29645900160.0, 0.0, 178811875.0 / 945068544.0, 814220225.0 / 1159782912.0,
        -3700637.0 / 11593932.0, 61727.0 / 225920.0,
    ],
    order: 4.0,
};

impl Tableau {
    /// How far into the step the stage with this row is.
    pub fn node(&self, row: &[f64]) -> f64 {
        self.diagonal + row.iter().sum::<f64>()
    }

    /// The weight of each stage in the result.
    pub fn weights(&self) -> impl Iterator<Item = f64> {
        self.rows[self.rows.len() - 1].iter().copied().chain([self.diagonal])
    }
}

#[test]
fn each_result_integrates_the_powers_of_time_that_its_order_says() {
    for tableau in [EXPLICIT, IMPLICIT] {
        let nodes: Vec<_> =
            [0.0].into_iter().chain(tableau.rows.iter().map(|it| tableau.node(it))).collect();
        let weights: Vec<_> = tableau.weights().collect();
        for (weights, order) in
            [(&weights[..], tableau.order), (tableau.embedded, tableau.order - 1.0)]
        {
            for power in 0..order as i32 {
                let sum: f64 = weights
                    .iter()
                    .zip(&nodes)
                    .map(|(weight, node)| weight * node.powi(power))
                    .sum();
                assert!((sum * f64::from(power + 1) - 1.0).abs() < 1e-13, "{order} {power}");
            }
        }
    }
}
