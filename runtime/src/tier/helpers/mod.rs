//! The functions that compiled code calls. They hold no logic of their own.
//!
//! Values are borrowed unless their type is `V`. Operators and other small enums are passed as their discriminants.

mod general;
mod plain;

use std::cell::Cell;
use std::ptr::NonNull;

pub use general::*;
pub use plain::*;

use super::frames::{Record, SURPRISES};
use super::{Blueprint, OPTIONS};
use crate::heap::{self, Bin};
use crate::interpreter::{self, Activation};
use crate::{Function, Header, Locked, R, V, vm};

/// A list of borrowed values.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Values(*const V, usize);

impl Values {
    fn get<'a>(self) -> &'a [V] {
        // SAFETY: compiled code passes a buffer that it has filled and that outlasts the call.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}

pub extern "C" fn box_int(value: i64) -> V {
    V::int(value)
}

pub extern "C" fn box_wide(low: u64, high: u64) -> V {
    let value = u128::from(high) << 64 | u128::from(low);
    i128::try_from(value).map_or_else(|_| num_bigint::BigInt::from(value).into(), V::from)
}

pub extern "C" fn box_float(value: f64) -> V {
    V::float(value)
}

pub extern "C" fn refill(bin: Bin) -> NonNull<Header> {
    heap::refill(bin)
}

pub extern "C" fn build(blueprint: usize, fields: Values) -> V {
    Blueprint::BUILT_BY_HELPER[blueprint].build(fields.get())
}

/// # Safety
/// The object's count has just fallen to zero.
pub unsafe extern "C" fn destroy(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe { heap::destroy(object) }
}

/// Destroys an object without running Python code. If any is due, the activation must leave, and it runs then.
///
/// # Safety
/// The object's count has just fallen to zero.
pub unsafe extern "C" fn destroy_quietly(object: NonNull<Header>, record: *const Activation) {
    // SAFETY: the caller's promise.
    if heap::deferring_finalizers(|| unsafe { heap::destroy(object) }) {
        Record(record).must_leave();
    }
}

/// Serves interrupts for code that has published its state, but has not made sure of the values that it borrows.
/// If Python code runs, the activation must leave.
pub extern "C" fn poll(record: *const Activation) -> R<V> {
    let (record, surprises) = (Record(record), SURPRISES.get());
    record.observe(|_| ());
    let result = vm::poll();
    if result.is_err() || SURPRISES.get() != surprises || record.is_leaving() {
        record.must_leave();
    } else {
        record.take_observation();
    }
    result.map(V::from)
}

/// # Safety
/// There is a value for every parameter.
pub unsafe extern "C" fn interpret(function: &Function, parameters: *const V) -> R<V> {
    // SAFETY: the caller's promise.
    unsafe { interpreter::interpret_entry(function, parameters) }
}

static GUARDS_PASSED: Locked<Cell<u32>> = Locked::new(Cell::new(0));
static IS_FAILURE_FORCED: Locked<Cell<bool>> = Locked::new(Cell::new(false));

/// Zero for every Nth guard.
pub extern "C" fn survives_stress() -> u64 {
    GUARDS_PASSED.update(|passed| (passed + 1) % OPTIONS.get().stress.map_or(u32::MAX, Into::into));
    IS_FAILURE_FORCED.set(GUARDS_PASSED.get() == 0);
    GUARDS_PASSED.get().into()
}

pub(super) fn take_forced_failure() -> bool {
    IS_FAILURE_FORCED.take()
}
