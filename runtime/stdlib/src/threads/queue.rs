//! `_queue`. Unlike its Python twin, `put` is safe in a finaliser or a signal handler.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Instant;

use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::{
    Args, Class, ClassDef, Exception, Header, Module, Nullable, R, Ref, Special, V, bail, builtins, error, exc, object,
};

use super::locks::Gate;

static EMPTY: ClassDef = ClassDef::of::<Exception>("_queue.Empty").subclassable().bases(&[&exc::Exception]);
static QUEUE: ClassDef =
    ClassDef::of::<Queue>("_queue.SimpleQueue").subclassable().weakrefs().builtins(&[Queue::BUILTINS, Shared::GENERIC]);

pub fn init(module: &Module) -> R<()> {
    module.add_classes(&[&EMPTY, &QUEUE]);
    Ok(())
}

#[object(QUEUE)]
struct Queue {
    items: RefCell<VecDeque<V>>,
    /// Held from when a reader finds the queue empty until there is an item.
    #[untraced]
    gate: Gate,
}

#[builtins]
impl Queue {
    fn __new__(class: &Class, args: Args) -> R<Ref<Queue>> {
        if !args.values().is_empty() && class.inherits(Special::Init, &brevi_runtime::objects::object::OBJECT) {
            let kind = if args.positional().is_empty() { "keyword" } else { "positional" };
            bail!(TypeError, "SimpleQueue() takes no {kind} arguments");
        }
        Ok(Ref::with_class(class, Queue { header: Header::new(), items: RefCell::default(), gate: Gate::default() }))
    }

    fn put(&self, #[keyword] item: V, _block: Option<&V>, _timeout: Option<&V>) {
        self.put_nowait(item);
    }

    fn put_nowait(&self, #[keyword] item: V) {
        self.items.borrow_mut().push_back(item);
        self.gate.release();
    }

    fn get(
        &self,
        #[keyword]
        #[default(true)]
        block: bool,
        timeout: Nullable<f64>,
    ) -> R<V> {
        if block && timeout.is_some_and(|timeout| timeout < 0.0) {
            bail!(ValueError, "'timeout' must be a non-negative number");
        }
        let limit = timeout.filter(|_| block).map(|timeout| (timeout, Instant::now()));
        let mut has_waited = false;
        loop {
            if let Some(item) = self.items.borrow_mut().pop_front() {
                if has_waited {
                    self.gate.release();
                }
                return Ok(item);
            }
            let left = limit.map_or(-1.0, |(timeout, start)| (timeout - start.elapsed().as_secs_f64()).max(0.0));
            if !self.gate.acquire(block, left)? {
                return Err(error::raise_args(&EMPTY, &[]));
            }
            has_waited = true;
        }
    }

    fn get_nowait(&self) -> R<V> {
        self.get(false, None)
    }

    fn empty(&self) -> bool {
        self.items.borrow().is_empty()
    }

    fn qsize(&self) -> usize {
        self.items.borrow().len()
    }
}
