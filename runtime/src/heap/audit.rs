//! Checks every reference count against the references that exist.
//!
//! Once no Python code is running, each reference is held by an object or a [`Root`](crate::Root). A count above that
//! is a leak, and one below it is an object that would be freed twice.

use rustc_hash::FxHashMap;

use super::{Header, Kind, pages, trace_object};
use crate::{Trace, vm};

/// One line for each class whose objects have wrong counts. Call it with no frame active and no value in hand.
pub fn faults() -> Vec<String> {
    let mut held: FxHashMap<*const Header, u32> = FxHashMap::default();
    let mut count = |header: &Header| *held.entry(header).or_default() += 1;
    pages::for_each_cell(true, |header| {
        if header.kind() != Kind::Free {
            trace_object(header, &mut count);
        }
    });
    vm().trace(&mut count);

    let mut faults: std::collections::BTreeMap<String, usize> = Default::default();
    pages::for_each_cell(true, |header| {
        let references = held.get(&std::ptr::from_ref(header)).copied().unwrap_or(0);
        let fault = match header.kind() {
            Kind::Free if references > 0 || header.count() != 0 => "used after being freed: an object".to_owned(),
            Kind::Free => return,
            _ if header.count() > references => format!("leaked: {}", header.borrowed().class_name()),
            _ if header.count() < references => format!("released too often: {}", header.borrowed().class_name()),
            _ => return,
        };
        *faults.entry(fault).or_default() += 1;
    });
    faults.into_iter().map(|(fault, objects)| format!("{fault} ({objects})")).collect()
}
