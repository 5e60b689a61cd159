//! The builtin functions that reach the interpreter and the outside world.

use brevi_runtime::class::create;
use brevi_runtime::{Args, R, V, builtins, ops};

pub struct System;

#[builtins]
impl System {
    fn __build_class__(args: Args) -> R<V> {
        create::build_class(args)
    }

    fn print(values: &[V]) -> R<()> {
        let words = values.iter().map(|value| Ok(ops::str(value)?.to_string())).collect::<R<Vec<_>>>()?;
        println!("{}", words.join(" "));
        Ok(())
    }
}
