//! Sets Cranelift up, compiles functions and puts their code in executable memory.

use std::fs::File;
use std::io::Write;

use brevi_ir::{Backend, BackendError, CodeAddress, Function};
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use crate::trampoline::Trampolines;
use crate::translate::translate;

pub struct Cranelift {
    isa: OwnedTargetIsa,
    module: JITModule,
    context: Context,
    trampolines: Trampolines,
    perf_map: Option<File>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub effort: Effort,
    /// Emit code for any processor of this architecture (on x86-64, any with SSE4.1).
    pub generic_cpu: bool,
    /// Name each function in `/tmp/perf-PID.map`, where `perf` looks.
    pub perf_map: bool,
    /// Run Cranelift's own verifier.
    pub verify: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// Instruction selection and register allocation only: the IR's passes have done the rest.
    #[default]
    Quick,
    /// Also Cranelift's optimiser.
    Thorough,
}

impl Options {
    /// Reads `BREVI_OPT` and `BREVI_JIT_CPU`.
    pub fn from_env() -> Self {
        let is = |name, value| std::env::var_os(name).is_some_and(|actual| actual == value);
        let effort = if is("BREVI_OPT", "2") { Effort::Thorough } else { Effort::Quick };
        Self { effort, generic_cpu: is("BREVI_JIT_CPU", "generic"), ..Self::default() }
    }
}

/// Code that runs at any address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// Where in `bytes` the function starts. Its trampolines come before that.
    pub entry: usize,
}

/// Enough for the constants that Cranelift places after a function.
pub(crate) const CODE_ALIGNMENT: usize = 64;

/// Making this much code grows the context to megabytes, which is not worth keeping for the next function.
const LARGE_CODE: usize = 4 << 10;

impl Cranelift {
    pub fn new(options: Options) -> Result<Self, BackendError> {
        let isa = target(options).map_err(BackendError::new)?;
        let module = JITModule::new(JITBuilder::with_isa(isa.clone(), default_libcall_names()));
        let open_map =
            || File::options().create(true).append(true).open(format!("/tmp/perf-{}.map", std::process::id()));
        let perf_map = options.perf_map.then(open_map).transpose().map_err(BackendError::new)?;
        Ok(Self { isa, module, context: Context::new(), trampolines: Trampolines::default(), perf_map })
    }

    pub fn assemble(&mut self, function: &Function) -> Result<MachineCode, BackendError> {
        self.context.clear();
        translate(function, &*self.isa, &mut self.trampolines, &mut self.context.func).inspect_err(|_| {
            self.trampolines.take_prefix();
        })?;
        let mut bytes = self.trampolines.take_prefix();
        let entry = bytes.len();
        bytes.extend(machine_code(&mut self.context, &*self.isa)?);
        if bytes.len() > LARGE_CODE {
            self.context = Context::new();
        }
        Ok(MachineCode { bytes, entry })
    }

    /// Copies code to executable memory, where it stays even after `self` is dropped.
    pub fn load(&mut self, name: &str, code: &MachineCode) -> Result<CodeAddress, BackendError> {
        let id = self.module.declare_anonymous_function(&self.module.make_signature()).map_err(BackendError::new)?;
        self.module.define_function_bytes(id, CODE_ALIGNMENT as u64, &code.bytes, &[]).map_err(BackendError::new)?;
        self.module.finalize_definitions().map_err(BackendError::new)?;
        let start = self.module.get_finalized_function(id) as usize;
        if let Some(map) = &mut self.perf_map {
            let line = format!("{start:x} {:x} {}\n", code.bytes.len(), name.escape_debug());
            map.write_all(line.as_bytes()).map_err(BackendError::new)?;
        }
        Ok(CodeAddress(start + code.entry))
    }
}

impl Backend for Cranelift {
    fn compile(&mut self, function: &Function) -> Result<CodeAddress, BackendError> {
        let code = self.assemble(function)?;
        self.load(&function.name, &code)
    }
}

pub(crate) fn machine_code<'a>(context: &'a mut Context, isa: &dyn TargetIsa) -> Result<&'a [u8], BackendError> {
    let compiled = context.compile(isa, &mut ControlPlane::default());
    let compiled = compiled.map_err(|error| BackendError(format!("Cranelift failed: {:?}", error.inner)))?;
    match compiled.buffer.relocs() {
        [] => Ok(compiled.code_buffer()),
        [first, ..] => Err(BackendError(format!("the code needs a relocation: {first:?}"))),
    }
}

fn target(options: Options) -> Result<OwnedTargetIsa, Box<dyn std::error::Error>> {
    let mut flags = settings::builder();
    flags.set("opt_level", if options.effort == Effort::Quick { "none" } else { "speed" })?;
    flags.set("enable_verifier", &options.verify.to_string())?;
    flags.set("regalloc_algorithm", "backtracking")?;
    flags.set("unwind_info", "false")?;
    // A large record must not step over the stack's guard page.
    flags.set("enable_probestack", "true")?;
    flags.set("probestack_strategy", "inline")?;
    let mut isa = cranelift_native::builder_with_options(!options.generic_cpu)?;
    if cfg!(target_arch = "x86_64") {
        // Without these, rounding a float would be a library call.
        ["has_sse3", "has_ssse3", "has_sse41"].into_iter().try_for_each(|feature| isa.enable(feature))?;
    }
    Ok(isa.finish(settings::Flags::new(flags))?)
}
