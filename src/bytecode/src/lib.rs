//! The register bytecode that front ends emit and every tier runs.
//!
//! A frame's registers are laid out as
//!
//! ```text
//! | parameters | other locals | temporaries | constant registers |
//! ```
//!
//! Invariants that the interpreter and the optimizer rely on without checking:
//!
//! - A local is read only where it is certainly bound: elsewhere [`Instr::CheckBound`] comes first.
//! - Every value put in a temporary is taken ([`Src::take`]) or cleared as soon as Python would drop it, and whether a
//!   temporary is occupied at an instruction does not depend on the path to it. Only `Return` and exceptions may leave
//!   temporaries behind.
//! - An instruction reads all its operands, then releases those it takes, then writes its results. So a result may go
//!   to a register that is also an operand. An instruction that raises writes nothing.
//! - [`Instr::Loop`] is the only backward jump. Loops nest, are contiguous, and are entered only at their header.
//!   A handler lies after the range that it covers.
//! - The last instruction never falls through.

mod cache;
mod code;
mod display;
mod flow;
mod instr;
mod operand;
mod verify;
mod version;

pub use cache::{decode, encode};
pub use code::{Body, Code, CodeFlags, Constant, Handler, Local, Signature, Span};
pub use flow::{OccupiedTemporaries, RegSet};
pub use instr::{BinaryOp, CompareOp, Conversion, FunctionPart, Instr, Intrinsic, UnaryOp};
pub use operand::{CellSlot, ChildId, ConstId, Label, NameId, Operand, Reg, Src, Srcs, Targets};
pub use verify::{VerifyError, verify};
pub use version::Version;
