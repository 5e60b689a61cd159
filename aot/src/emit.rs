//! Writes a lowered function as Rust.

use brevi_ir::{Block, Cfg, Edge, Function, Terminator, Type, Value};

use crate::expression::{instruction, list, operand};
use crate::structure::{Scope, structure};

/// The start of a `no_std` crate, which any number of [`emit_function`]s can follow.
pub const PRELUDE: &str = include_str!("prelude.rs.in");

/// The name under which [`emit`] exports the function.
pub const ENTRY_SYMBOL: &str = "brevi_entry";

/// A whole crate. Whatever is not lowered becomes a `compile_error!`.
pub fn emit(function: &Function) -> String {
    format!("{PRELUDE}\n{}", emit_function(function, ENTRY_SYMBOL))
}

/// `symbol` must be a Rust identifier.
pub fn emit_function(function: &Function, symbol: &str) -> String {
    let cfg = Cfg::new(function);
    let mut emitter = Emitter { function, cfg: &cfg, structured: cfg.is_reducible(), text: String::new(), depth: 0 };
    emitter.line(format!("// {:?}", function.name));
    emitter.line("#[unsafe(no_mangle)]");
    let params = list(function.params(), |&param| format!("{param}: {}", function.ty(param)));
    emitter.open(format!("pub unsafe extern \"C\" fn {symbol}({params}) -> {}", function.result));
    emitter.declarations();
    if emitter.structured {
        emitter.nested_scopes();
    } else {
        emitter.dispatch_loop();
    }
    while emitter.depth > 0 {
        emitter.close();
    }
    emitter.text
}

struct Emitter<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    structured: bool,
    text: String,
    depth: usize,
}

/// Deeper scopes are not indented further, so that the text stays linear in size.
const MAX_INDENT: usize = 16;

impl Emitter<'_> {
    /// Scopes do not follow dominance, so every value is declared at the top.
    fn declarations(&mut self) {
        let function = self.function;
        for (name, words) in [("record", function.record_words), ("scratch", function.scratch_words)] {
            self.line(format!("let mut {name} = MaybeUninit::<[i64; {words}]>::uninit();"));
            self.line(format!("let {name} = {name}.as_mut_ptr() as i64;"));
        }
        let blocks = self.cfg.order().iter().map(|&block| &function.blocks[block]);
        let values = blocks.flat_map(|data| data.params.iter().chain(&data.body)).skip(function.params().len());
        for &value in values {
            match function.values[value].ty {
                // Initial values make rustc's destination propagation slow, so only a dispatch loop, which hides
                // that a definition comes before each use, gets them.
                Some(ty) if self.structured => self.line(format!("let mut {value}: {ty};")),
                Some(Type::I64) => self.line(format!("let mut {value} = 0i64;")),
                Some(Type::F64) => self.line(format!("let mut {value} = 0f64;")),
                Some(Type::Bool) => self.line(format!("let mut {value} = false;")),
                None => {}
            }
        }
    }

    fn nested_scopes(&mut self) {
        let steps = structure(self.function, self.cfg);
        for (position, step) in steps.iter().enumerate() {
            (0..step.closes).for_each(|_| self.close());
            for scope in step.opens.iter().rev() {
                match scope {
                    Scope::Loop(header) => self.open(format!("'loop_{header}: loop")),
                    Scope::Before(block) => self.open(format!("'{block}:")),
                }
            }
            self.block(step.block, steps.get(position + 1).filter(|next| next.closes == 0).map(|next| next.block));
        }
    }

    fn dispatch_loop(&mut self) {
        self.line(format!("let mut next = {}u32;", Function::ENTRY.as_u32()));
        self.open("loop");
        self.open("match next");
        for &block in self.cfg.order() {
            self.open(format!("{} =>", block.as_u32()));
            self.block(block, None);
            self.close();
        }
        self.line("_ => core::hint::unreachable_unchecked(),");
    }

    /// Control that runs off the end of the block's text reaches `fallthrough`.
    fn block(&mut self, block: Block, fallthrough: Option<Block>) {
        let (function, data) = (self.function, &self.function.blocks[block]);
        if data.cold {
            self.line("cold_path();");
        }
        for &value in &data.body {
            let target = function.values[value].ty.map_or(String::new(), |_| format!("{value} = "));
            self.line(format!("{target}{};", instruction(function, value)));
        }
        match &data.terminator {
            Terminator::Jump(edge) => self.edge(block, edge, fallthrough),
            Terminator::Branch(condition, [if_true, if_false]) => {
                let (not, inside, after) =
                    if Some(if_true.block) == fallthrough { ("!", if_false, if_true) } else { ("", if_true, if_false) };
                self.open(format!("if {not}{}", operand(function, *condition)));
                self.edge(block, inside, None);
                self.close();
                self.edge(block, after, fallthrough);
            }
            Terminator::Return(value) => self.line(format!("return {};", operand(function, *value))),
            Terminator::Open | Terminator::Exit(_) => self.line(format!("compile_error!(\"{block} is not lowered\");")),
        }
    }

    fn edge(&mut self, from: Block, Edge { block, args }: &Edge, fallthrough: Option<Block>) {
        let text = |values: &[Value]| list(values, |&value| operand(self.function, value));
        let (params, values) = (text(&self.function.blocks[*block].params), text(args));
        match args.len() {
            0 => {}
            1 => self.line(format!("{params} = {values};")),
            _ => self.line(format!("({params}) = ({values});")),
        }
        if !self.structured {
            self.line(format!("next = {}; continue;", block.as_u32()));
        } else if self.cfg.is_retreating(from, *block) {
            self.line(format!("continue 'loop_{block};"));
        } else if Some(*block) != fallthrough {
            self.line(format!("break '{block};"));
        }
    }

    fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(std::iter::repeat_n("    ", self.depth.min(MAX_INDENT)).chain([line.as_ref(), "\n"]));
    }
}
