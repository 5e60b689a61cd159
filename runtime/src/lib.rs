//! Values, objects, the interpreter and the collector.
//!
//! Python's meaning is written here, once. One rule runs through all of it: anything that can run Python code
//! (a call, a comparison, a hash, even dropping a [`V`]) can change or free anything, so no borrow of a container's
//! contents is held across one.

extern crate self as brevi_runtime;

pub mod class;
pub mod codecs;
pub mod error;
pub mod heap;
pub mod identity;
pub mod interpreter;
pub mod native;
pub mod objects;
pub mod ops;
mod reference;
pub mod stack;
pub mod system;
pub mod thread;
pub mod tier;
pub mod value;
pub mod vm;
pub mod warning;

pub use brevi_bytecode::{BinaryOp, CompareOp, UnaryOp, Version};
pub use brevi_macros::{Trace, builtins, object};
pub use class::{Class, ClassDef, ClassFlags, Special};
pub use error::{Catch, R, Raised};
pub use heap::{Header, Kind, Trace, Visitor};
pub use native::{Args, Builtin, Def, FromArg, IntoResult, Nullable, Parameter, Role, Signature};
pub use objects::buffer::{self, Buffer, BufferMut};
pub use objects::bytes::{ByteArray, Bytes};
pub use objects::cell::Cell;
pub use objects::code::Code;
pub use objects::complex::Complex;
pub use objects::dict::Dict;
pub use objects::exception::{Exception, classes as exc};
pub use objects::float::Float;
pub use objects::function::{Function, Method};
pub use objects::generator::Generator;
pub use objects::int::{Int, IntRef};
pub use objects::list::List;
pub use objects::module::Module;
pub use objects::range::Range;
pub use objects::set::Set;
pub use objects::slice::Slice;
pub use objects::str::Str;
pub use objects::tuple::Tuple;
pub use reference::{Field, Immortal, Locked, Object, Ref, Root};
pub use value::{Borrowed, V};
pub use vm::vm;
