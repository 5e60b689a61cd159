//! Builds emitted Rust into a shared library, and loads it.

use std::error::Error;
use std::process::Command;

use brevi_ir::{Backend, BackendError, CodeAddress, Function};
use libloading::Library;

use crate::{ENTRY_SYMBOL, emit};

/// Compiles for this processor with the `rustc` that `RUSTC` names, or else the one on the path.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rustc;

impl Backend for Rustc {
    fn compile(&mut self, function: &Function) -> Result<CodeAddress, BackendError> {
        build_and_load(&emit(function)).map_err(BackendError::new)
    }
}

fn build_and_load(source: &str) -> Result<CodeAddress, Box<dyn Error>> {
    let folder = tempfile::Builder::new().prefix("brevi-").tempdir()?;
    let source_path = folder.path().join("compiled.rs");
    let library_path = folder.path().join(libloading::library_filename("compiled"));
    std::fs::write(&source_path, source)?;
    let rustc = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(&rustc)
        .args(["--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Cpanic=abort", "-Ctarget-cpu=native"])
        .args(["-Ccodegen-units=1", "-Cstrip=debuginfo", "-o"])
        .args([&library_path, &source_path])
        .output()
        .map_err(|error| format!("cannot run {}: {error}", rustc.display()))?;
    if !output.status.success() {
        return Err(format!("rustc failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    // SAFETY: the library was built just now, in a private folder, from source that has no initialisers.
    let library: &Library = Box::leak(Box::new(unsafe { Library::new(&library_path) }?));
    // SAFETY: the symbol is a function, and only its address is taken.
    let entry = unsafe { library.get::<extern "C" fn()>(ENTRY_SYMBOL.as_bytes()) }?;
    Ok(CodeAddress(*entry as usize))
}
