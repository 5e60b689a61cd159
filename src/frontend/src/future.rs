//! The `from __future__` imports at the top of a module.

use ruff_python_ast::{Mod, Stmt, StmtImportFrom};
use ruff_text_size::{Ranged, TextSize};

use crate::error::Fault;
use crate::literal::docstring;

/// The features whose import changes nothing.
const INERT_FEATURES: [&str; 9] = [
    "nested_scopes",
    "generators",
    "division",
    "absolute_import",
    "with_statement",
    "print_function",
    "unicode_literals",
    "barry_as_FLUFL",
    "generator_stop",
];

#[derive(Default)]
pub(crate) struct Future {
    pub annotations: bool,
    /// Where the last of the leading imports ends. One that ends later is misplaced.
    pub end: TextSize,
}

impl Future {
    pub fn of(tree: &Mod) -> Result<Future, Fault> {
        let mut future = Future::default();
        let Mod::Module(module) = tree else { return Ok(future) };
        let statements = module.body.iter().skip(docstring(&module.body).is_some().into());
        for import in statements.map_while(Stmt::as_import_from_stmt).take_while(|import| is_future_import(import)) {
            for alias in &import.names {
                match alias.name.as_str() {
                    "annotations" => future.annotations = true,
                    "braces" => return Err(Fault::new("not a chance", import)),
                    name if INERT_FEATURES.contains(&name) => {}
                    name => return Err(Fault::new(format!("future feature {name} is not defined"), import)),
                }
            }
            future.end = import.end();
        }
        Ok(future)
    }
}

pub(crate) fn is_future_import(import: &StmtImportFrom) -> bool {
    import.module.as_deref() == Some("__future__")
}
