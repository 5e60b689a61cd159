//! Python's operations on any values: a fast path for the exact builtin types, then the special-method protocol.

mod arithmetic;
mod attr;
mod call;
mod compare;
mod hash;
mod item;
mod iter;
mod number;
mod subclass;
mod text;

pub use arithmetic::*;
pub use attr::*;
pub use call::*;
pub use compare::*;
pub use hash::*;
pub use item::*;
pub use iter::*;
pub use number::*;
pub use subclass::*;
pub use text::*;
