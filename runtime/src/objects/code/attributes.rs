//! The attributes of `code`.

use std::rc::Rc;

use brevi_bytecode::{self as bytecode, ChildId, CodeFlags, Span};

use super::{Code, constant_value};
use crate::{Args, Bytes, Object, R, Ref, Str, Tuple, V, bail, builtins, ops};

fn names<'a>(names: impl Iterator<Item = &'a Box<str>>) -> Ref<Tuple> {
    Tuple::from_vec(names.map(|name| Str::intern(name).into()).collect())
}

impl Code {
    /// What decides whether two code objects are equal.
    fn identity(&self) -> Vec<u8> {
        bytecode::encode(&self.bytecode)
    }
}

#[builtins]
impl Code {
    fn __repr__(&self) -> String {
        let (name, line) = (&self.bytecode.name, self.bytecode.first_line);
        format!("<code object {name} at {:#x}, file \"{}\", line {line}>", self.address(), self.filename)
    }

    fn __eq__(&self, other: &V) -> V {
        let equals = |other: &Code| {
            let (own, theirs) = (&self.bytecode, &other.bytecode);
            Rc::ptr_eq(own, theirs) || (own.first_line == theirs.first_line && self.identity() == other.identity())
        };
        other.downcast().map_or(V::NOT_IMPLEMENTED, |other| equals(other).into())
    }

    fn __hash__(&self) -> i64 {
        ops::finish_hash(ops::hash_bytes(self.bytecode.name.as_bytes()) ^ i64::from(self.bytecode.first_line))
    }

    /// Only what describes the code can be replaced, since its instructions are not CPython's.
    fn replace(&self, args: Args) -> R<Ref<Code>> {
        if !args.positional().is_empty() {
            bail!(TypeError, "replace() takes no positional arguments");
        }
        let (mut code, mut filename) = ((*self.bytecode).clone(), self.filename.clone());
        for (key, value) in args.keywords() {
            let text = || match value.downcast::<Str>() {
                Some(text) => Ok(text),
                None => bail!(TypeError, "replace() argument '{key}' must be str, not {}", value.class_name()),
            };
            match key.bytes() {
                b"co_filename" => filename = text()?.to_exact(),
                b"co_name" => code.name = text()?.to_str()?.into(),
                b"co_qualname" => code.qualname = text()?.to_str()?.into(),
                b"co_firstlineno" => code = moved_to(code, ops::to_machine_int(value, "int")?),
                b"co_flags" => {
                    const STRUCTURAL: u32 =
                        CodeFlags::OPTIMIZED | CodeFlags::VARARGS | CodeFlags::VARKEYWORDS | CodeFlags::RESUMABLE;
                    let flags: u32 = ops::to_machine_int(value, "int")?;
                    if (flags ^ code.flags.0) & STRUCTURAL != 0 {
                        bail!(NotImplementedError, "Brevi cannot change what kind of function a code object is");
                    }
                    code.flags = CodeFlags(flags);
                }
                _ => match ops::find_attr(&self.borrowed(), key)?.filter(|_| key.bytes().starts_with(b"co_")) {
                    None => bail!(TypeError, "'{key}' is an invalid keyword argument for replace()"),
                    Some(own) if ops::equals(&own, value)? => {}
                    Some(_) => bail!(NotImplementedError, "Brevi cannot replace {key}: its bytecode is not CPython's"),
                },
            }
        }
        Ok(Code::new(Rc::new(code), filename))
    }

    fn co_positions(&self) -> R<V> {
        let position = |span: &Span| V::from((span.line, span.end_line, span.column, span.end_column));
        ops::iter(&self.bytecode.body().spans.iter().map(position).collect::<Vec<_>>().into())
    }

    fn co_lines(&self) -> R<V> {
        let mut end = 0;
        let range = |run: &[Span]| {
            end += 2 * run.len();
            V::from((end - 2 * run.len(), end, run[0].line))
        };
        ops::iter(&self.bytecode.body().spans.chunk_by(|a, b| a.line == b.line).map(range).collect::<Vec<_>>().into())
    }

    /// CPython's `NOP` for each instruction, so that offsets mean something to code that reads it.
    #[getter]
    fn co_code(&self) -> Ref<Bytes> {
        const NOP: [u8; 2] = [9, 0];
        Bytes::new(&NOP.repeat(self.bytecode.body().instrs.len()))
    }

    #[getter]
    fn co_name(&self) -> &str {
        &self.bytecode.name
    }

    #[getter]
    fn co_qualname(&self) -> &str {
        &self.bytecode.qualname
    }

    #[getter]
    fn co_filename(&self) -> &Str {
        &self.filename
    }

    #[getter]
    fn co_firstlineno(&self) -> u32 {
        self.bytecode.first_line
    }

    #[getter]
    fn co_flags(&self) -> u32 {
        self.bytecode.flags.0
    }

    #[getter]
    fn co_argcount(&self) -> u16 {
        self.bytecode.signature.positional
    }

    #[getter]
    fn co_posonlyargcount(&self) -> u16 {
        self.bytecode.signature.positional_only
    }

    #[getter]
    fn co_kwonlyargcount(&self) -> u16 {
        self.bytecode.signature.keyword_only
    }

    #[getter]
    fn co_nlocals(&self) -> usize {
        self.co_varnames().len()
    }

    #[getter]
    fn co_stacksize(&self) -> u16 {
        self.bytecode.body().temporaries
    }

    #[getter]
    fn co_varnames(&self) -> Ref<Tuple> {
        let locals = self.bytecode.body().locals.iter().enumerate();
        names(
            locals
                .filter(|(index, local)| !local.is_cell || *index < self.bytecode.parameter_count())
                .map(|(_, local)| &local.name),
        )
    }

    #[getter]
    fn co_cellvars(&self) -> Ref<Tuple> {
        names(self.bytecode.body().locals.iter().filter(|local| local.is_cell).map(|local| &local.name))
    }

    #[getter]
    fn co_freevars(&self) -> Ref<Tuple> {
        names(self.bytecode.body().free_names.iter())
    }

    #[getter]
    fn co_names(&self) -> Ref<Tuple> {
        names(self.bytecode.body().names.iter())
    }

    /// A function's start with its docstring or `None`, and inner code comes last.
    #[getter]
    fn co_consts(&self) -> Ref<Tuple> {
        let is_function = self.bytecode.flags.any(CodeFlags::OPTIMIZED);
        let doc = is_function.then(|| self.bytecode.doc.as_ref().map_or(V::NONE, constant_value));
        let others = self.tables().constants.iter().filter(|constant| doc.as_ref().is_none_or(|doc| !doc.is(constant)));
        let children = (0..self.bytecode.body().children.len()).map(|index| self.child(ChildId(index as _)).to_value());
        Tuple::from_vec(doc.iter().chain(others).cloned().chain(children).collect())
    }
}

/// The same code, starting on another line.
fn moved_to(mut code: bytecode::Code, line: u32) -> bytecode::Code {
    let shift = line.wrapping_sub(std::mem::replace(&mut code.first_line, line));
    let mut body = code.body().clone();
    for span in &mut body.spans {
        (span.line, span.end_line) = (span.line.wrapping_add(shift), span.end_line.wrapping_add(shift));
    }
    code.with_body(body)
}
