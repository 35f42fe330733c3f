//! The FMU-state functions.

use std::ptr::{null_mut, without_provenance_mut};

use crate::ensure;
use crate::faces::guard::guarded;
use crate::faces::pointers::{check, slice, slice_mut};
use crate::faces::types::Handle;

guarded! {
    #[Anytime]
    fn fmi3GetFMUState(instance, state: *mut Handle) {
        check(state, "FMUState")?;
        let reuse = Some(unsafe { state.read() }.addr()).filter(|&handle| handle != 0);
        let handle = instance.snapshot(reuse)?;
        unsafe { state.write(without_provenance_mut(handle)) };
        Ok(())
    }

    #[Anytime]
    fn fmi3SetFMUState(instance, state: Handle) {
        instance.restore(state.addr())
    }

    #[Anytime]
    fn fmi3FreeFMUState(instance, state: *mut Handle) {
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
    fn fmi3SerializedFMUStateSize(instance, state: Handle, size: *mut usize) {
        check(size, "size")?;
        let bytes = instance.serialize(state.addr())?;
        unsafe { size.write(bytes.len()) };
        Ok(())
    }

    #[Anytime]
    fn fmi3SerializeFMUState(instance, state: Handle, buffer: *mut u8, size: usize) {
        let bytes = instance.serialize(state.addr())?;
        ensure!(size >= bytes.len(), "size is {size}, but the state takes {} bytes", bytes.len());
        unsafe { slice_mut(buffer, bytes.len(), "serializedState") }?.copy_from_slice(&bytes);
        Ok(())
    }

    #[Anytime]
    fn fmi3DeserializeFMUState(instance, bytes: *const u8, size: usize, state: *mut Handle) {
        check(state, "FMUState")?;
        let handle = instance.deserialize(unsafe { slice(bytes, size, "serializedState") }?)?;
        unsafe { state.write(without_provenance_mut(handle)) };
        Ok(())
    }
}
