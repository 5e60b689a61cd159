//! `function`, and the `method` that binds one to an object.

mod attributes;
mod bind;
mod method;

use std::cell::{OnceCell, RefCell};

pub use bind::{Argument, plan_binding};
pub use method::{METHOD, Method};

use crate::heap::flag;
use crate::interpreter::Unit;
use crate::tier::assumptions::{self, Assumption};
use crate::{Args, Cell, ClassDef, Code, Dict, Field, Header, Object, R, Ref, Str, Trace, Tuple, V, object};

pub static FUNCTION: ClassDef = ClassDef::of::<Function>("function")
    .attributes()
    .weakrefs()
    .builtins(&[Function::BUILTINS])
    .readonly(&["__globals__", "__closure__", "__builtins__"]);

#[object(FUNCTION, Function)]
pub struct Function {
    pub unit: Field<Ref<Unit>>,
    /// A cell for each free variable.
    pub closure: Ref<Tuple>,
    defaults: Field<Option<Ref<Tuple>>>,
    details: OnceCell<Box<Details>>,
}

/// What most functions never set. An unbound field takes its value from the code.
#[derive(Trace)]
struct Details {
    keyword_defaults: Field<Option<Ref<Dict>>>,
    /// `None`, a dict, or a tuple of names and values that becomes one when it is asked for.
    annotations: Field,
    name: Field,
    qualname: Field,
    doc: Field,
    module: Field,
    /// Units that `__code__` has replaced, whose compiled code may still be running.
    retired: RefCell<Vec<Ref<Unit>>>,
}

impl Function {
    #[inline]
    pub fn new(unit: Ref<Unit>, closure: Ref<Tuple>) -> Ref<Function> {
        let (defaults, details) = Default::default();
        Ref::new(Function { header: Header::new(), unit: Field::new(unit), closure, defaults, details })
    }

    /// # Safety
    /// The borrow ends before any Python code runs, unless something else holds the unit.
    #[inline(always)]
    pub(crate) unsafe fn peek_unit(&self) -> &Unit {
        // SAFETY: the caller's promise.
        unsafe { self.unit.peek() }
    }

    #[inline]
    pub fn call(&self, args: Args<'_>) -> R<V> {
        // SAFETY: the callee takes its own reference, or has its unit retired rather than dropped.
        let unit = unsafe { self.peek_unit() };
        if args.names().is_none() && unit.takes_exactly(args.values().len()) {
            return unit.enter(self, args.values());
        }
        if args.names().is_none()
            && let Some(defaults) = self.defaults()
            && let Some(omitted) = (unit.arity as usize).checked_sub(args.values().len())
            && let Some(first) = defaults.len().checked_sub(omitted)
        {
            let mut values = args.values().iter().chain(&defaults.items()[first..]);
            return unit.enter_with(self, unit.arity as usize, |_| values.next().cloned().unwrap_or_default());
        }
        bind::call(self, unit, args)
    }

    pub fn code(&self) -> Ref<Code> {
        self.unit.get().code.clone()
    }

    #[inline(always)]
    pub fn free_cell(&self, index: u16) -> &Cell {
        self.closure.items()[usize::from(index)].downcast().expect("a closure holds cells")
    }

    fn details(&self) -> &Details {
        let unset = || Field::new(V::UNBOUND);
        self.details.get_or_init(|| {
            let (keyword_defaults, annotations, retired) = Default::default();
            Box::new(Details {
                keyword_defaults,
                annotations,
                name: unset(),
                qualname: unset(),
                doc: unset(),
                module: unset(),
                retired,
            })
        })
    }

    fn detail(&self, field: fn(&Details) -> &Field) -> Option<V> {
        field(self.details.get()?).get().bound()
    }

    pub fn name(&self) -> V {
        self.detail(|details| &details.name).unwrap_or_else(|| Str::intern(&self.code().bytecode.name).into())
    }

    pub fn qualname(&self) -> V {
        self.detail(|details| &details.qualname).unwrap_or_else(|| Str::intern(&self.code().bytecode.qualname).into())
    }

    /// Whether the name or the qualified name has been assigned.
    #[inline]
    pub(crate) fn is_renamed(&self) -> bool {
        self.detail(|details| &details.name).or_else(|| self.detail(|details| &details.qualname)).is_some()
    }

    pub fn defaults(&self) -> Option<Ref<Tuple>> {
        self.defaults.get()
    }

    pub fn keyword_defaults(&self) -> Option<Ref<Dict>> {
        self.details.get()?.keyword_defaults.get()
    }

    pub fn set_defaults(&self, defaults: Option<Ref<Tuple>>) {
        self.changed();
        self.defaults.set(defaults);
    }

    pub fn set_keyword_defaults(&self, defaults: Option<Ref<Dict>>) {
        self.details().keyword_defaults.set(defaults);
    }

    pub(crate) fn set_annotations(&self, annotations: V) {
        self.details().annotations.set(annotations);
    }

    /// The assumption that the code and the positional defaults stay as they are.
    pub fn assume_unchanged(&self) -> Assumption {
        self.header.set(flag::WATCHED);
        Assumption::Function(self.address())
    }

    fn changed(&self) {
        if self.header.has(flag::WATCHED) {
            assumptions::invalidate(Assumption::Function(self.address()));
        }
    }
}
