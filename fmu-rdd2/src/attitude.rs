//! Quaternions as (w, x, y, z), rotation matrices and Euler angles.
//!
//! nalgebra's own need a `RealField`, whose functions differ between platforms.

use fmu_runtime::Real;
use nalgebra::{Matrix3, Vector3, Vector4};

/// Past this sine of the pitch, roll and yaw can't be told apart, and roll is reported as 0.
const NEARLY_VERTICAL: f64 = 0.9999;

/// The rotation from body to world.
#[inline(always)]
#[rustfmt::skip]
pub fn rotation<T: Real>(quaternion: &Vector4<T>) -> Matrix3<T> {
    let [w, x, y, z] = (*quaternion).into();
    let (ww, xx, yy, zz) = (w * w, x * x, y * y, z * z);
    Matrix3::new(
        (ww + xx) - (yy + zz),  (x * y - w * z) * 2.0,  (x * z + w * y) * 2.0,
        (x * y + w * z) * 2.0,  (ww - xx) + (yy - zz),  (y * z - w * x) * 2.0,
        (x * z - w * y) * 2.0,  (y * z + w * x) * 2.0,  (ww - xx) - (yy - zz),
    )
}

/// ½ q ⊗ (0, ω), with a pull back to unit length.
#[inline(always)]
pub fn quaternion_rate<T: Real>(quaternion: &Vector4<T>, body_rate: &Vector3<T>) -> Vector4<T> {
    let [w, x, y, z] = (*quaternion).into();
    let [p, q, r] = (*body_rate).into();
    let product = Vector4::new(
        -x * p - y * q - z * r,
        w * p - z * q + y * r,
        z * p + w * q - x * r,
        x * q - y * p + w * r,
    );
    product * T::from(0.5) - quaternion * (quaternion.dot(quaternion) - 1.0)
}

/// The roll, pitch and yaw of Rz · Ry · Rx.
#[inline(always)]
pub fn euler_angles<T: Real>(rotation: &Matrix3<T>, squared_length: T) -> Vector3<T> {
    let sin_pitch = (0.0 - rotation.m31 / squared_length).clamp(-1.0, 1.0);
    let (roll, yaw) = if sin_pitch.abs() > NEARLY_VERTICAL {
        (T::zero(), (-rotation.m12).atan2(rotation.m22))
    } else {
        (rotation.m32.atan2(rotation.m33), rotation.m21.atan2(rotation.m11))
    };
    Vector3::new(roll, sin_pitch.asin(), yaw)
}

pub fn from_euler_angles<T: Real>(angles: &Vector3<T>) -> Vector4<T> {
    let ([sr, sp, sy], [cr, cp, cy]) = T::sines_and_cosines((angles * T::from(0.5)).into());
    let (roll_pitch, yawed) = (
        Vector4::new(cr * cp, sr * cp, cr * sp, -sr * sp),
        Vector4::new(sr * sp, -cr * sp, sr * cp, cr * cp),
    );
    roll_pitch * cy + yawed * sy
}
