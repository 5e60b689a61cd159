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
mod suspect;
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
    compile_with_warnings(source, options).map(|(code, _)| code)
}

/// Also gives each `SyntaxWarning`, as the error that it becomes if a filter says so.
pub fn compile_with_warnings(source: &str, options: &Options) -> Result<(Rc<Code>, Vec<SyntaxError>), SyntaxError> {
    let source = &Source::new(source);
    let tree = &parse(source, options)?;
    let run = || {
        syntax::check_depth(tree)?;
        let future = future::Future::of(tree)?;
        let options = Options { future_annotations: options.future_annotations || future.annotations, ..*options };
        let scopes = scope::Scopes::of(tree, &options)?;
        let warnings = check::check(tree, source, &scopes, &future)?;
        let code = codegen::generate(tree, source, &scopes, &options)?;
        Ok((code, warnings.into_iter().map(|warning| warning.locate(source)).collect()))
    };
    run().map_err(|fault: error::Fault| fault.locate(source))
}
