//! A checked tree to bytecode.
//!
//! An expression is compiled either *as an operand*, which leaves it wherever is cheapest, or *into* a register. Only
//! the last instruction of an expression writes a local, so an exception never leaves one half assigned.
//!
//! Every read of a local is emitted with a `CheckBound`, and `tidy` removes those that cannot fail.

mod assign;
mod call;
mod condition;
mod definition;
mod display;
mod emitter;
mod expression;
mod handler;
mod looping;
mod pattern;
mod statement;
mod tidy;
mod variable;

use std::cell::RefCell;
use std::rc::Rc;

use brevi_bytecode::{CellSlot, Code, CodeFlags, Constant, Instr, Local, Reg, Signature};
use emitter::{Emitter, MAX_REGISTERS};
use handler::Block;
use ruff_python_ast::name::Name;
use ruff_python_ast::{Mod, Parameters};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashMap;

use crate::error::{Fault, FirstFault};
use crate::fold::Folder;
use crate::scope::{CLASS_CELL, Scope, ScopeKind, Scopes};
use crate::{Options, Source};

pub(crate) fn generate(tree: &Mod, source: &Source<'_>, scopes: &Scopes, options: &Options) -> Result<Rc<Code>, Fault> {
    let folder = Folder::new(source, options.optimize == 0);
    let module = Module { source, scopes, options, folder, fault: RefCell::default() };
    let mut unit = Unit::new(&module, scopes.module(), "<module>".into(), TextRange::default());
    match tree {
        Mod::Module(tree) => {
            tree.body.iter().take(1).for_each(|first| unit.code.range = first.range());
            unit.namespace_body(&tree.body);
            unit.return_constant(Constant::None);
        }
        Mod::Expression(tree) => unit.expression_body(&tree.body),
    }
    let code = unit.finish("<module>", None);
    module.fault.into_inner().into_result().map(|()| Rc::new(code))
}

/// What all the code of a module shares.
struct Module<'a> {
    source: &'a Source<'a>,
    scopes: &'a Scopes,
    options: &'a Options,
    folder: Folder<'a>,
    fault: RefCell<FirstFault>,
}

/// The module, class body or function being compiled.
struct Unit<'a> {
    module: &'a Module<'a>,
    scope: &'a Scope,
    qualname: String,
    definition: TextRange,
    code: Emitter<'a>,
    locals: FxHashMap<Name, Reg>,
    free: FxHashMap<Name, u16>,
    /// What `break`, `continue` and `return` have to leave, innermost last.
    blocks: Vec<Block<'a>>,
    /// How many walruses in the current statement have yet to assign each name.
    pending_walruses: FxHashMap<Name, u32>,
    /// What zero-argument `super()` binds to, if it is certain to be there.
    receiver: Option<&'a str>,
}

impl<'a> Unit<'a> {
    fn new(module: &'a Module<'a>, scope: &'a Scope, qualname: String, definition: TextRange) -> Unit<'a> {
        let mut variables: Vec<_> =
            scope.symbols.iter().filter(|it| scope.kind.is_function() && it.is_local()).collect();
        // CPython's order, which `locals()` shows: cells other than parameters come last, by name.
        variables.sort_by_key(|symbol| (symbol.is_cell && !symbol.is_parameter).then_some(&symbol.name));
        let mut locals: Vec<_> = variables
            .iter()
            .map(|symbol| Local { name: symbol.name.as_str().into(), is_cell: symbol.is_cell })
            .collect();
        locals.extend(scope.has_class_cell.then(|| Local { name: CLASS_CELL.as_str().into(), is_cell: true }));
        if locals.len().max(scope.free.len()) > MAX_REGISTERS {
            module.fault.borrow_mut().report("too many local variables", definition);
            locals.truncate(MAX_REGISTERS);
        }
        let registers = || (0..).map(Reg).zip(&locals);
        let cells: Vec<Reg> = registers().filter(|(_, local)| local.is_cell).map(|(reg, _)| reg).collect();
        let free_names = scope.free.iter().map(|name| name.as_str().into()).collect();
        let mut unit = Unit {
            module,
            scope,
            qualname,
            definition,
            locals: registers().map(|(reg, local)| (Name::new(&local.name), reg)).collect(),
            free: scope.free.iter().cloned().zip(0..u16::MAX).collect(),
            code: Emitter::new(module.source, locals, free_names, definition),
            blocks: Vec::new(),
            pending_walruses: FxHashMap::default(),
            receiver: None,
        };
        cells.into_iter().for_each(|local| unit.code.emit(Instr::MakeCell { local }));
        unit
    }

    fn finish(self, name: &str, parameters: Option<&Parameters>) -> Code {
        let Unit { module, scope, .. } = self;
        let mut body = self.code.finish().unwrap_or_else(|| {
            module.fault.borrow_mut().report("too many values are needed at once", self.definition);
            Default::default()
        });
        if !module.fault.borrow().is_reported() {
            tidy::tidy(&mut body, scope.symbols.iter().take_while(|symbol| symbol.is_parameter).count());
        }
        let flags = [
            (CodeFlags::OPTIMIZED | CodeFlags::NEW_LOCALS, scope.kind.is_function()),
            (CodeFlags::NESTED, scope.kind.is_function() && scope.is_nested),
            (CodeFlags::VARARGS, parameters.is_some_and(|all| all.vararg.is_some())),
            (CodeFlags::VARKEYWORDS, parameters.is_some_and(|all| all.kwarg.is_some())),
            (CodeFlags::GENERATOR, scope.is_generator && !scope.is_coroutine),
            (CodeFlags::COROUTINE, scope.is_coroutine && !scope.is_generator),
            (CodeFlags::ASYNC_GENERATOR, scope.is_coroutine && scope.is_generator),
            (CodeFlags::FUTURE_ANNOTATIONS, module.options.future_annotations),
        ];
        let mut code = Code::new(name, body);
        code.qualname = self.qualname.into();
        code.first_line = module.source.line(self.definition.start());
        code.flags = CodeFlags(flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum());
        code.signature = match parameters {
            Some(all) => Signature {
                positional: (all.posonlyargs.len() + all.args.len()) as u16,
                positional_only: all.posonlyargs.len() as u16,
                keyword_only: all.kwonlyargs.len() as u16,
            },
            None => Signature { positional: scope.kind.is_comprehension().into(), ..Signature::default() },
        };
        code
    }

    /// Where this frame keeps the cell that an inner scope knows by this name.
    fn cell_for_child(&self, name: &Name) -> CellSlot {
        match self.locals.get(name) {
            Some(&local) => CellSlot::Own(local),
            None => CellSlot::Free(self.free.get(name).copied().unwrap_or_default()),
        }
    }

    fn is_module(&self) -> bool {
        self.scope.kind == ScopeKind::Module
    }

    /// Runs `emit` with its instructions attributed to `place`, and frees the temporaries that it allocates.
    fn at<T>(&mut self, place: impl Ranged, emit: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.code.range, place.range()), self.code.top);
        let result = emit(self);
        (self.code.range, self.code.top) = outer;
        result
    }

    /// Frees the temporaries that `emit` allocates.
    fn scoped(&mut self, emit: impl FnOnce(&mut Self)) {
        let top = self.code.top;
        emit(self);
        self.code.top = top;
    }
}
