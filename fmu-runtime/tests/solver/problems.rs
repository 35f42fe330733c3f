//! Stiff problems from Hairer and Wanner, "Solving Ordinary Differential Equations II".

use fmu_runtime::Simulation;

use crate::equations::plant;

plant!(Robertson(_, [a, b, c], _) -> [T; 3] {{
    let (slow, fast, back) = (a * 0.04, b * b * 3e7, b * c * 1e4);
    [back - slow, slow - fast - back, fast]
}});

pub fn robertson() -> Simulation<Robertson::Inputs> {
    Robertson::start([0.0; 3], [1.0, 0.0, 0.0])
}

plant!(VanDerPol(_, [x, v], _) -> [T; 2] { [v, ((T::one() - x * x) * v - x) * 1e6] });

pub fn van_der_pol() -> Simulation<VanDerPol::Inputs> {
    VanDerPol::start([0.0; 3], [2.0, 0.0])
}

plant!(Hires(_, [a, b, c, d, e, f, g, h], _) -> [T; 8] {[
    a * -1.71 + b * 0.43 + c * 8.32 + 0.0007,
    a * 1.71 - b * 8.75,
    c * -10.03 + d * 0.43 + e * 0.035,
    b * 8.32 + c * 1.71 - d * 1.12,
    e * -1.745 + f * 0.43 + g * 0.43,
    f * h * -280.0 + d * 0.69 + e * 1.71 - f * 0.43 + g * 0.69,
    f * h * 280.0 - g * 1.81,
    g * 1.81 - f * h * 280.0,
]});

pub fn hires() -> Simulation<Hires::Inputs> {
    Hires::start([0.0; 3], [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0057])
}

plant!(Oregonator(_, [a, b, c], _) -> [T; 3] {[
    (b + a * (T::one() - a * 8.375e-6 - b)) * 77.27,
    (c - (a + 1.0) * b) * (1.0 / 77.27),
    (a - c) * 0.161,
]});

pub fn oregonator() -> Simulation<Oregonator::Inputs> {
    Oregonator::start([0.0; 3], [1.0, 2.0, 3.0])
}
