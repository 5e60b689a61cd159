//! The typed SSA IR and its language-neutral passes.
//!
//! A client makes a [`Function`] with a [`Builder`], improves it with [`optimize`], turns its frame states into
//! stores with [`lower_states`] and hands it to a [`Backend`].

mod backend;
mod builder;
mod cfg;
mod function;
mod loops;
mod lower;
mod memory;
mod op;
mod operator;
pub mod passes;
mod simplify;
mod text;
mod verify;

pub use backend::{Backend, BackendError, CodeAddress};
pub use builder::Builder;
pub use cfg::{Cfg, Visit};
pub use function::{Block, BlockData, Function, State, Type, Value, ValueData, link, record};
pub use loops::{Loop, LoopData, Loops};
pub use lower::{Layout, Location, lower_states};
pub use memory::{Effects, Place, Region, Regions, Width};
pub use op::{Call, Edge, Exit, Op, Terminator};
pub use operator::{BinaryOp, CheckedOp, FloatCondition, IntCondition, UnaryOp};
pub use passes::optimize;
pub use text::{ParseError, parse};
pub use verify::{VerifyError, verify};

/// Declares a fieldless enum together with the names that its variants have in the text form.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
use named_enum;
