//! Weak references. A flag in the target's header says that it has some, and a table finds them.

mod methods;
mod proxy;

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

pub use proxy::{CALLABLE_PROXY, PROXY};

use crate::heap::flag;
use crate::{Class, ClassDef, ClassFlags, Field, Header, Locked, Object, R, Ref, V, args, bail, error, object, ops};

pub static WEAK_REF: ClassDef =
    ClassDef::of::<WeakRef>("weakref.ReferenceType").subclassable().builtins(methods::METHODS);

#[object(WEAK_REF)]
pub struct WeakRef {
    target: Cell<Option<NonNull<Header>>>,
    pub callback: Field,
    /// The target's hash, which outlives it.
    pub hash: Cell<Option<i64>>,
}

/// By the target's address, oldest first.
type References = FxHashMap<usize, SmallVec<[NonNull<WeakRef>; 2]>>;
static REFERENCES: Locked<RefCell<References>> = Locked::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

impl WeakRef {
    /// A new reference. `class` is stored as this struct, and `callback` may be `None`.
    pub fn new(class: &Class, target: &V, callback: V) -> R<Ref<WeakRef>> {
        let Some(header) = target.header().filter(|_| target.class().has(ClassFlags::WEAKREFS)) else {
            bail!(TypeError, "cannot create weak reference to '{}' object", target.class_name());
        };
        let (callback, hash) = (Field::new(callback), Cell::new(None));
        let new = Ref::with_class(
            class,
            WeakRef { header: Header::new(), target: Cell::new(Some(header.into())), callback, hash },
        );
        header.set(flag::WEAKLY_REFERENCED);
        REFERENCES.borrow_mut().entry(target.bits() as usize).or_default().push(NonNull::from(&*new));
        Ok(new)
    }

    #[inline]
    pub fn get(&self) -> Option<V> {
        // SAFETY: the target clears its references before it is freed.
        let target = unsafe { self.target.get()?.as_ref() };
        (target.count() > 0).then(|| target.borrowed().to_value())
    }

    /// Runs the callback, now that the target has gone.
    pub(crate) fn notify(&self) {
        if let Some(callback) = self.callback.take().non_none() {
            error::preserving(|| {
                ops::call(&callback, args![self]).map(drop).unwrap_or_else(|raised| raised.report_unraisable(&callback))
            });
        }
    }
}

impl Drop for WeakRef {
    fn drop(&mut self) {
        let (this, mut table) = (NonNull::from(&*self), REFERENCES.borrow_mut());
        if let Some(references) = self.target.get().and_then(|target| table.get_mut(&(target.as_ptr() as usize))) {
            references.retain(|reference| *reference != this);
        }
    }
}

fn live(references: &[NonNull<WeakRef>]) -> impl DoubleEndedIterator<Item = Ref<WeakRef>> {
    // SAFETY: a reference leaves the table when it is dropped.
    references
        .iter()
        .map(|reference| unsafe { reference.as_ref() })
        .filter(|it| it.header.count() > 0)
        .map(Object::to_ref)
}

/// Oldest first.
pub fn references_to(target: &V) -> Vec<Ref<WeakRef>> {
    REFERENCES.borrow().get(&(target.bits() as usize)).map_or_else(Vec::new, |references| live(references).collect())
}

/// Kills the references to a dying object, and returns those that have callbacks, newest first.
pub(crate) fn clear(target: &Header) -> Vec<Ref<WeakRef>> {
    target.unset(flag::WEAKLY_REFERENCED);
    let references = REFERENCES.borrow_mut().remove(&(std::ptr::from_ref(target) as usize)).unwrap_or_default();
    // SAFETY: a reference leaves the table when it is dropped.
    references.iter().for_each(|reference| unsafe { reference.as_ref() }.target.set(None));
    live(&references).rev().filter(|reference| !reference.callback.get().is_none()).collect()
}
