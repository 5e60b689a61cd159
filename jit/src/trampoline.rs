//! Calls that preserve every register, for cold blocks.
//!
//! The register allocator does not know that a block is cold, so an ordinary call there would push the values of
//! the hot path around it into memory. A trampoline saves the registers itself, and only when it runs. It takes the
//! address of a buffer that holds the target and then the arguments, and leaves the result in the first word.
//!
//! Trampolines are copied in front of the function that uses them, which finds them from its own address.

use brevi_ir::{BackendError, Type};
use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use rustc_hash::FxHashMap;

use crate::backend::{CODE_ALIGNMENT, machine_code};
use crate::translate::machine_type;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub params: Vec<Type>,
    pub result: Option<Type>,
}

impl Signature {
    pub fn of_trampoline() -> ir::Signature {
        Self { params: vec![Type::I64], result: None }.in_convention(CallConv::PreserveAll)
    }

    pub fn in_convention(&self, call_conv: CallConv) -> ir::Signature {
        let abi = |&ty: &Type| {
            let param = ir::AbiParam::new(machine_type(ty));
            if ty == Type::Bool { param.uext() } else { param }
        };
        let (params, returns) = (self.params.iter().map(abi).collect(), self.result.iter().map(abi).collect());
        ir::Signature { params, returns, call_conv }
    }
}

#[derive(Default)]
pub(crate) struct Trampolines {
    compiled: FxHashMap<Signature, Vec<u8>>,
    /// What goes in front of the function being compiled, and how far back from its end each trampoline starts.
    prefix: Vec<u8>,
    distances: FxHashMap<Signature, usize>,
}

impl Trampolines {
    /// How many bytes before the current function's entry the trampoline will be.
    pub fn distance(&mut self, signature: &Signature, isa: &dyn TargetIsa) -> Result<usize, BackendError> {
        if !self.compiled.contains_key(signature) {
            self.compiled.insert(signature.clone(), compile(signature, isa)?);
        }
        Ok(*self.distances.entry(signature.clone()).or_insert_with(|| {
            self.prefix.splice(..0, self.compiled[signature].iter().copied());
            self.prefix.len()
        }))
    }

    pub fn take_prefix(&mut self) -> Vec<u8> {
        self.distances.clear();
        std::mem::take(&mut self.prefix)
    }
}

fn compile(signature: &Signature, isa: &dyn TargetIsa) -> Result<Vec<u8>, BackendError> {
    let mut context = Context::new();
    context.func.signature = Signature::of_trampoline();
    let callee = context.func.import_signature(signature.in_convention(isa.default_call_conv()));
    let block = context.func.dfg.make_block();
    let buffer = context.func.dfg.append_block_param(block, types::I64);
    let mut cursor = FuncCursor::new(&mut context.func);
    cursor.insert_block(block);

    let flags = MemFlagsData::trusted();
    let target = cursor.ins().load(types::I64, flags, buffer, 0);
    let load = |(word, &ty): (i32, &Type)| cursor.ins().load(machine_type(ty), flags, buffer, 8 * word);
    let args: Vec<_> = (1..).zip(&signature.params).map(load).collect();
    let call = cursor.ins().call_indirect(callee, target, &args);
    if let Some(&result) = cursor.func.dfg.inst_results(call).first() {
        cursor.ins().store(flags, result, buffer, 0);
    }
    cursor.ins().return_(&[]);

    let mut bytes = machine_code(&mut context, isa)?.to_vec();
    bytes.resize(bytes.len().next_multiple_of(CODE_ALIGNMENT), 0);
    Ok(bytes)
}
