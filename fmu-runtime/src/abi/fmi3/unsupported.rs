//! The features of FMI 3.0 that these FMUs lack.

use std::ffi::c_int;

use crate::abi::stubs::{if_empty, refused};
use crate::abi::types::{Boolean, Text};

/// `fmi3IntervalQualifier`.
type Qualifier = c_int;
/// `fmi3DependencyKind`.
type DependencyKind = c_int;

refused! {
    "structural parameters" {
        fmi3EnterConfigurationMode();
        fmi3ExitConfigurationMode();
    }
    "per-element dependencies" {
        fmi3GetNumberOfVariableDependencies(u32, *mut usize);
        fmi3GetVariableDependencies(u32, *mut usize, *mut u32, *mut usize, *mut DependencyKind, usize);
    }
    "Scheduled Execution interface" {
        fmi3ActivateModelPartition(u32, f64);
    }
}

if_empty! {
    Anytime "variables of this type" {
        fmi3GetFloat32(*mut f32, usize);
        fmi3GetInt8(*mut i8, usize);
        fmi3GetUInt8(*mut u8, usize);
        fmi3GetInt16(*mut i16, usize);
        fmi3GetUInt16(*mut u16, usize);
        fmi3GetInt32(*mut i32, usize);
        fmi3GetUInt32(*mut u32, usize);
        fmi3GetInt64(*mut i64, usize);
        fmi3GetUInt64(*mut u64, usize);
        fmi3GetString(*mut Text, usize);
        fmi3GetBinary(*mut usize, *mut *const u8, usize);
    }
    Set "variables of this type" {
        fmi3SetFloat32(*const f32, usize);
        fmi3SetInt8(*const i8, usize);
        fmi3SetUInt8(*const u8, usize);
        fmi3SetInt16(*const i16, usize);
        fmi3SetUInt16(*const u16, usize);
        fmi3SetInt32(*const i32, usize);
        fmi3SetUInt32(*const u32, usize);
        fmi3SetInt64(*const i64, usize);
        fmi3SetUInt64(*const u64, usize);
        fmi3SetString(*const Text, usize);
        fmi3SetBinary(*const usize, *const *const u8, usize);
    }
    Anytime "clocks" {
        fmi3GetClock(*mut Boolean);
        fmi3GetIntervalDecimal(*mut f64, *mut Qualifier);
        fmi3GetIntervalFraction(*mut u64, *mut u64, *mut Qualifier);
        fmi3GetShiftDecimal(*mut f64);
        fmi3GetShiftFraction(*mut u64, *mut u64);
    }
    Set "clocks" {
        fmi3SetClock(*const Boolean);
        fmi3SetIntervalDecimal(*const f64);
        fmi3SetIntervalFraction(*const u64, *const u64);
        fmi3SetShiftDecimal(*const f64);
        fmi3SetShiftFraction(*const u64, *const u64);
    }
}
