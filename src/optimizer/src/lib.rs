//! Bytecode and observed types to IR.
//!
//! The translator runs the bytecode abstractly, in one pass, and emits primitive IR as it goes. Its state says what
//! each register holds: an unboxed number, a value with what is known of it, or an object that has not been allocated.
//! So specialisation, inlining, unboxing, scalar replacement and the placing of reference counts all happen together,
//! each exposing work for the others. A loop header starts from optimistic guesses, and the whole translation is redone
//! with weaker ones until every back edge agrees.
//!
//! [`machine`] holds that state and its bookkeeping, and [`python`] the fast path of each operation. Every fast path
//! falls back on the runtime, through a helper or an exit.

mod machine;
mod python;

use brevi_ir::{Backend, BackendError, Function};
use brevi_runtime::tier::{Group, Location, MachineCode, Request};

use machine::{Plans, Translator};

/// The IR for a request, and what the runtime needs to run its code. `None` if it is not worth compiling.
pub fn translate(request: &Request<'_>) -> Option<(Function, Group)> {
    const MOST_ATTEMPTS: usize = 40;
    if !machine::is_compilable(request.unit) {
        return None;
    }
    let mut plans = Plans::default();
    for _ in 0..MOST_ATTEMPTS {
        let mut translator = Translator::new(request, &mut plans);
        translator.translate();
        match translator.finish() {
            machine::Outcome::Done(function, group) => return Some((*function, group)),
            machine::Outcome::TryAgain => {}
            machine::Outcome::TooLarge => return None,
        }
    }
    None
}

/// Optimises translated IR and compiles it. This touches no Python value, so it can run on any thread.
pub fn generate(mut function: Function, backend: &mut dyn Backend) -> Result<MachineCode, BackendError> {
    let check = |function: &Function| {
        if cfg!(debug_assertions) {
            brevi_ir::verify(function).unwrap_or_else(|error| panic!("{error}\n{function}"));
        }
    };
    check(&function);
    brevi_ir::optimize(&mut function);
    check(&function);
    let layout = brevi_ir::lower_states(&mut function);
    let convert = |location: &brevi_ir::Location| match *location {
        brevi_ir::Location::Slot(slot) => Location::Slot(slot),
        brevi_ir::Location::Constant(bits) => Location::Constant(bits),
    };
    let locations = layout.states.values().map(|state| state.iter().map(convert).collect()).collect();
    Ok(MachineCode { address: backend.compile(&function)?.0, locations })
}
