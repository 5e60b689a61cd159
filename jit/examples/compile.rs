//! Times each stage on a file of text IR, and can save the machine code for a disassembler.
//!
//! `cargo run -p brevi-jit --example compile -- FILE [CODE]`; `BREVI_OPT` and `BREVI_JIT_CPU` apply.

use std::time::Instant;

use brevi_jit::{Cranelift, Options};

fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    println!("{stage}: {:.1?}", start.elapsed());
    result
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args_os().skip(1);
    let mut function = brevi_ir::parse(&std::fs::read_to_string(args.next().ok_or("usage: compile FILE [CODE]")?)?)?;
    brevi_ir::verify(&function)?;
    println!("instructions: {}", function.size());
    timed("optimize", || brevi_ir::optimize(&mut function));
    timed("lower", || brevi_ir::lower_states(&mut function));
    let mut backend = Cranelift::new(Options::from_env())?;
    let code = timed("cranelift", || backend.assemble(&function))?;
    println!("bytes: {}", code.bytes.len());
    if let Some(path) = args.next() {
        std::fs::write(path, &code.bytes[code.entry..])?;
    }
    Ok(())
}
