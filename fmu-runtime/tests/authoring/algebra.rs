//! nalgebra on the runtime's numbers.

use fmu_runtime::nalgebra::{Matrix3, Matrix5, Rotation3, UnitQuaternion, Vector3, Vector5};
use fmu_runtime::{__private::Switching, Dual};
use fmu_runtime::{Algebra, Real};

fn results<T: Algebra>(x: T) -> Vec<T> {
    let axis = Vector3::new(x, x.sin(), T::from(0.3));
    let turn = UnitQuaternion::from_scaled_axis(axis).slerp(&UnitQuaternion::identity(), x * 0.3);
    let (roll, pitch, yaw) = (Rotation3::from_euler_angles(x, -x, x * x) * turn).euler_angles();
    let small = Matrix3::identity() + axis * axis.transpose();
    let large = Matrix5::from_fn(|row, column| {
        (x * (1 + row * row + 3 * column * row) as f64).cos() + column as f64 * 0.1
    });
    vec![
        axis.norm(),
        axis.normalize().angle(&Vector3::x()),
        roll + pitch * 2.0 + yaw * 3.0,
        small.try_inverse().unwrap().m12,
        small.cholesky().unwrap().solve(&axis).y,
        small.symmetric_eigenvalues().max(),
        large.lu().solve(&Vector5::repeat(x)).unwrap().sum(),
        large.determinant(),
        x.trunc() + x.fract() + x.log2() + x.exp2() + x.ln_1p() + x.exp_m1() + x.log(T::pi()),
        x.asinh() + (x + 1.0).acosh() + (x * 0.5).atanh() + x.copysign(-x) + x % T::from(0.3),
    ]
}

#[test]
fn values_are_those_of_f64_and_slopes_those_of_differences() {
    for x in [0.2, 0.7, 1.3] {
        let [before, plain, after] = [-1e-6, 0.0, 1e-6].map(|nudge| results(x + nudge));
        let (watched, sloped) = (results(Switching::from(x)), results(Dual { re: x, eps: 1.0 }));
        for at in 0..plain.len() {
            let difference = (after[at] - before[at]) / 2e-6;
            assert!((watched[at].value() / plain[at] - 1.0).abs() < 1e-10, "{at} at {x}");
            assert!(
                (sloped[at].eps - difference).abs() < 1e-5 * difference.abs().max(1.0),
                "{at} at {x}"
            );
        }
    }
}

#[test]
fn the_norm_of_a_vector_at_rest_spoils_no_derivative() {
    let velocity = Vector3::new(Dual { re: 0.0, eps: 1.0 }, 0.0.into(), 0.0.into());
    assert_eq!((velocity * velocity.norm()).x.eps, 0.0);
}
