//! The passes that improve a function without changing what it does.

mod aliases;
mod clean_cfg;
mod dead_code;
mod division;
mod facts;
mod hoist;
mod memory_versions;
mod scoped_map;
mod value_numbering;

pub use clean_cfg::clean_cfg;
pub use dead_code::remove_dead_code;
pub use division::expand_divisions;
pub use hoist::hoist_invariants;
pub use value_numbering::number_values;

use crate::Function;

/// Each round can uncover work for the next; the limit keeps the time linear.
const MAX_ROUNDS: usize = 3;

pub fn optimize(function: &mut Function) {
    clean_cfg(function);
    for _ in 0..MAX_ROUNDS {
        number_values(function);
        remove_dead_code(function);
        if !(expand_divisions(function) | clean_cfg(function)) {
            break;
        }
    }
    remove_dead_code(function);
    hoist_invariants(function);
}
