//! The FMU-state functions.

use std::ffi::c_char;
use std::ptr::{null_mut, without_provenance_mut};

use crate::abi::guard::guarded;
use crate::abi::pointers::{check, put, slice, slice_mut};
use crate::abi::types::Handle;
use crate::error::demand;

guarded! {
    #[Anytime]
    fn fmi2GetFMUstate | fmi3GetFMUState(instance, state: *mut Handle) {
        check(state, "FMUState")?;
        let reuse = Some(unsafe { state.read() }.addr()).filter(|&handle| handle != 0);
        let handle = instance.snapshot(reuse)?;
        unsafe { state.write(without_provenance_mut(handle)) };
        Ok(())
    }

    #[Anytime]
    fn fmi2SetFMUstate | fmi3SetFMUState(instance, state: Handle) {
        instance.restore(state.addr())
    }

    #[Anytime]
    fn fmi2FreeFMUstate | fmi3FreeFMUState(instance, state: *mut Handle) {
        if !state.is_null() {
            check(state, "FMUState")?;
            if !unsafe { state.read() }.is_null() {
                instance.free_snapshot(unsafe { state.read() }.addr())?;
                unsafe { state.write(null_mut()) };
            }
        }
        Ok(())
    }

    #[Anytime]
    fn fmi2SerializedFMUstateSize | fmi3SerializedFMUStateSize(
        instance,
        state: Handle,
        size: *mut usize,
    ) {
        let bytes = instance.serialize(state.addr())?;
        unsafe { put(size, bytes.len(), "size") }
    }
}

/// The two versions spell a byte differently.
macro_rules! serializers {
    ($($serialize:ident $deserialize:ident $byte:ty),*) => {$(
        guarded! {
            #[Anytime]
            fn $serialize(instance, state: Handle, buffer: *mut $byte, size: usize) {
                let bytes = instance.serialize(state.addr())?;
                let count = bytes.len();
                demand!(WrongCount, size >= count, "size is {size}, but the state takes {count} bytes");
                unsafe { slice_mut(buffer.cast(), count, "serializedState") }?.copy_from_slice(&bytes);
                Ok(())
            }

            #[Anytime]
            fn $deserialize(instance, bytes: *const $byte, size: usize, state: *mut Handle) {
                check(state, "FMUState")?;
                let bytes = unsafe { slice(bytes.cast(), size, "serializedState") }?;
                unsafe { put(state, without_provenance_mut(instance.deserialize(bytes)?), "FMUState") }
            }
        }
    )*};
}

serializers!(
    fmi2SerializeFMUstate fmi2DeSerializeFMUstate c_char,
    fmi3SerializeFMUState fmi3DeserializeFMUState u8
);
