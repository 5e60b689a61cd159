//! `code`: bytecode, with its constants and names as Python objects.

mod attributes;

use std::cell::OnceCell;
use std::rc::Rc;

use brevi_bytecode::{self as bytecode, ChildId, Constant};

use super::set::FROZEN_SET;
use crate::{Bytes, ClassDef, Complex, Header, Ref, Set, Str, Trace, Tuple, V, object};

pub static CODE: ClassDef = ClassDef::of::<Code>("code").weakrefs().builtins(&[Code::BUILTINS]);

#[object(CODE)]
pub struct Code {
    #[untraced]
    pub bytecode: Rc<bytecode::Code>,
    pub filename: Ref<Str>,
    tables: OnceCell<Tables>,
}

/// The body's tables, made when it first runs.
#[derive(Trace)]
pub struct Tables {
    pub constants: Box<[V]>,
    pub names: Box<[Ref<Str>]>,
    /// The names of the locals, parameters first.
    pub locals: Box<[Ref<Str>]>,
    children: Box<[OnceCell<Ref<Code>>]>,
}

impl Code {
    pub fn new(bytecode: Rc<bytecode::Code>, filename: Ref<Str>) -> Ref<Code> {
        Ref::new(Code { header: Header::new(), bytecode, filename, tables: OnceCell::new() })
    }

    #[inline]
    pub fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let body = self.bytecode.body();
            Tables {
                constants: body.constants.iter().map(constant_value).collect(),
                names: body.names.iter().map(|name| Str::intern(name)).collect(),
                locals: body.locals.iter().map(|local| Str::intern(&local.name)).collect(),
                children: body.children.iter().map(|_| OnceCell::new()).collect(),
            }
        })
    }

    pub fn child(&self, id: ChildId) -> &Ref<Code> {
        let child = || Code::new(self.bytecode.body().children[id.0 as usize].clone(), self.filename.clone());
        self.tables().children[id.0 as usize].get_or_init(child)
    }
}

pub fn constant_value(constant: &Constant) -> V {
    const LONGEST_INTERNED: usize = 64;
    match constant {
        Constant::None => V::NONE,
        Constant::Ellipsis => V::ELLIPSIS,
        Constant::Bool(truth) => V::bool(*truth),
        Constant::Int(int) => V::int(*int),
        Constant::BigInt(int) => int.clone().into(),
        Constant::Float(float) => V::float(*float),
        Constant::Complex(real, imag) => Complex::new(*real, *imag).into(),
        Constant::Str(text) if text.len() <= LONGEST_INTERNED => Str::intern_bytes(text).into(),
        Constant::Str(text) => Str::from_bytes(text).into(),
        Constant::Bytes(bytes) => Bytes::new(bytes).into(),
        Constant::Tuple(items) => Tuple::from_vec(items.iter().map(constant_value).collect()).into(),
        Constant::FrozenSet(items) => {
            // CPython builds such a constant twice, the second time from the first, which shows in its order.
            let first = frozen_set(items.iter().map(constant_value));
            frozen_set(first.entries().map(|(_, item)| item)).into()
        }
    }
}

fn frozen_set(mut items: impl Iterator<Item = V>) -> Ref<Set> {
    let set = Set::with_class(FROZEN_SET.class());
    items.try_for_each(|item| set.add(&item)).expect("constants hash and compare without failing");
    set
}
