//! Functions written in Rust: how they are described, called and given their arguments.

mod args;
mod builtin;
mod convert;
mod signature;

pub use args::Args;
pub use builtin::{
    BUILTIN_FUNCTION, Builtin, CLASS_METHOD_DESCRIPTOR, METHOD_DESCRIPTOR, METHOD_WRAPPER, SLOT_WRAPPER,
};
pub use convert::{FromArg, IntoResult, Nullable, Parameter};
pub use signature::{Role, Signature};

use crate::{R, Tuple, V};

/// Takes the parts of an [`Args`], so that compiled code can call it too.
pub type NativeFn = unsafe extern "C" fn(*const V, usize, Option<&Tuple>) -> R<V>;
pub type NextFn = fn(&V) -> R<Option<V>>;

/// One function of a `#[builtins]` block.
pub struct Def {
    pub signature: &'static Signature,
    pub call: NativeFn,
    /// For `__next__`: the form that ends without raising `StopIteration`.
    pub next: Option<NextFn>,
}

impl Def {
    #[inline(always)]
    pub fn invoke(&self, args: Args<'_>) -> R<V> {
        // SAFETY: these are the parts of an `Args`.
        unsafe { (self.call)(args.values().as_ptr(), args.values().len(), args.names()) }
    }
}
