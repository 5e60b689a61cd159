//! Python source to bytecode.
//!
//! `syntax` parses, `scope` resolves names, and `check` refuses what the grammar lets through. After those, `codegen`
//! can fail only on the size of a frame. Recursion is bounded, but needs a stack of some tens of megabytes.

mod check;
mod codegen;
mod constant;
mod error;
mod fold;
mod future;
mod literal;
mod scope;
mod source;
mod syntax;
mod unparse;

use std::rc::Rc;

use brevi_bytecode::{Code, Version};
pub use error::{ErrorKind, SyntaxError};
pub use literal::{Piece, number_value, pieces, string_value};
pub use ruff_python_ast as ast;
pub use source::{DecodeError, Source, decode_source};
pub use syntax::parse;

/// The `mode` of Python's `compile`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Exec,
    Eval,
    Single,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub mode: Mode,
    pub version: Version,
    /// 1 drops assertions, and 2 drops docstrings too.
    pub optimize: u8,
    /// Compiles as if the source began with `from __future__ import annotations`.
    pub future_annotations: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { mode: Mode::Exec, version: Version::NEWEST, optimize: 0, future_annotations: false }
    }
}

pub fn compile(source: &str, options: &Options) -> Result<Rc<Code>, SyntaxError> {
    let source = Source::new(source);
    compile_ast(&parse(&source, options)?, &source, options)
}

/// Compiles a tree such as [`parse`] gives. Its ranges are positions in `source`.
pub fn compile_ast(tree: &ast::Mod, source: &Source<'_>, options: &Options) -> Result<Rc<Code>, SyntaxError> {
    let run = || {
        syntax::check_depth(tree)?;
        let future = future::Future::of(tree)?;
        let options = Options { future_annotations: options.future_annotations || future.annotations, ..*options };
        let scopes = scope::Scopes::of(tree, &options)?;
        check::check(tree, source, &scopes, &future)?;
        codegen::generate(tree, source, &scopes, &options)
    };
    run().map_err(|fault| fault.locate(source))
}
