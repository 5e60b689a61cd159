//! The `brevi` command.

use brevi_runtime::{Code, Module, Object, R, Str, Version, interpreter, name, ops, system};

fn main() {
    let path = std::env::args().nth(2).expect("usage: brevi run FILE");
    let source = std::fs::read_to_string(&path).expect("the file is readable");
    let run = || -> R<()> {
        brevi_stdlib::builtins::init(&Module::with_dict(name!("builtins"), system::builtins().to_ref()))?;
        let code = brevi_frontend::compile(&source, &Default::default()).expect("the syntax is valid");
        let globals = Module::new(name!("__main__")).dict();
        interpreter::run_code(Code::new(code, Str::new(&path)), globals.clone(), globals.as_value()).map(drop)
    };
    brevi_runtime::vm::start(Version::NEWEST, None, || {
        if let Err(exception) = run().map_err(|raised| raised.take()) {
            let line = std::iter::successors(exception.traceback.get(), |entry| entry.next.get())
                .last()
                .map(|entry| entry.line());
            eprintln!(
                "line {line:?}: {}: {:?}",
                exception.class().name(),
                ops::str(exception.as_value()).map(|text| text.to_string())
            );
        }
        brevi_runtime::heap::audit::faults().iter().for_each(|fault| eprintln!("{fault}"));
    });
}
