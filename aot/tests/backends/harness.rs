//! Runs compiled functions of `(table, a, b, memory)`, and records all that they can be seen to do.
//!
//! `link2(record, memory)` reports the current state, adds 1 to word 0 of the memory and returns it. `link3(x)`
//! reports a word. `link4(x, n, flag)` returns `x * n` or its negation.

use std::cell::RefCell;

use brevi_ir::{Backend, CodeAddress, Function, Layout, Location, lower_states, record, verify};

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub events: Vec<String>,
    pub memory: [i64; 8],
}

pub struct Compiled {
    code: CodeAddress,
    layout: Layout,
}

thread_local! {
    static LAYOUT: RefCell<Layout> = RefCell::default();
    static EVENTS: RefCell<Vec<String>> = RefCell::default();
}

impl Compiled {
    pub fn new(function: &Function, backend: &mut dyn Backend) -> Self {
        verify(function).unwrap_or_else(|error| panic!("{error}\n{function}"));
        let mut function = function.clone();
        let layout = lower_states(&mut function);
        verify(&function).unwrap_or_else(|error| panic!("{error}\n{function}"));
        Self { code: backend.compile(&function).unwrap_or_else(|error| panic!("{error}")), layout }
    }

    pub fn run(&self, a: i64, b: i64) -> Outcome {
        let table = [self.code.0 as *const (), exit as _, observe as _, report as _, scale as _];
        let mut memory = [0; 8];
        LAYOUT.set(self.layout.clone());
        // SAFETY: every test function has this signature, and stays within the table and the memory.
        let result = unsafe {
            let code: extern "C" fn(*const *const (), i64, i64, *mut i64) -> i64 = std::mem::transmute(table[0]);
            code(table.as_ptr(), a, b, memory.as_mut_ptr())
        };
        let mut events = EVENTS.take();
        if events.last().is_some_and(|event| event.starts_with("exit")) {
            assert_eq!(result, EXIT_RESULT);
        } else {
            events.push(format!("return {result}"));
        }
        Outcome { events, memory }
    }
}

const EXIT_RESULT: i64 = -77;

fn current_state(words: *const u64) -> Vec<i64> {
    // SAFETY: compiled code passes its record, in which it has stored the state and that state's slots.
    let word = |index: u32| unsafe { *words.add(index as usize) };
    let read = |location: &Location| match *location {
        Location::Slot(slot) => word(slot) as i64,
        Location::Constant(bits) => bits as i64,
    };
    LAYOUT.with_borrow(|layout| layout.locations(word(record::STATE)).iter().map(read).collect())
}

fn note(event: String) {
    EVENTS.with_borrow_mut(|events| events.push(event));
}

extern "C" fn exit(record: *const u64, reason: u64) -> i64 {
    note(format!("exit {reason} {:?}", current_state(record)));
    EXIT_RESULT
}

extern "C" fn observe(record: *const u64, memory: &mut i64) -> i64 {
    note(format!("call {:?}", current_state(record)));
    *memory = memory.wrapping_add(1);
    *memory
}

extern "C" fn report(word: i64) {
    note(word.to_string());
}

extern "C" fn scale(x: f64, n: i64, negate: bool) -> f64 {
    if negate { -x * n as f64 } else { x * n as f64 }
}
