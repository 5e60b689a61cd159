//! The iterators that share one source: `groupby` and `tee`.

use std::cell::{Cell, OnceCell, RefCell};

use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::{
    Class, ClassDef, Field, Header, Nullable, Object, R, Ref, Tuple, V, args, bail, builtins, name, object, ops,
};

iterator_classes!(GROUP_BY: GroupBy = "groupby");

static GROUP: ClassDef = ClassDef::of::<Group>("itertools._grouper").builtins(&[Group::BUILTINS, Shared::ITERATOR]);
static TEE: ClassDef = ClassDef::of::<Tee>("itertools._tee").weakrefs().builtins(&[Tee::BUILTINS, Shared::ITERATOR]);
static BLOCK: ClassDef = ClassDef::of::<Block>("itertools._tee_dataobject");

#[object(GROUP_BY)]
struct GroupBy {
    source: V,
    key: Option<V>,
    /// The key and the item that have been read and not yet given.
    ahead: Field<Option<(V, V)>>,
    group_key: Field<Option<V>>,
    /// Counts the groups, of which only the latest gives items.
    groups: Cell<usize>,
}

impl GroupBy {
    /// The key of the next item.
    fn peek(&self) -> R<Option<V>> {
        if let Some((key, _)) = self.ahead.get() {
            return Ok(Some(key));
        }
        let Some(item) = ops::next(&self.source)? else { return Ok(None) };
        let key = self.key.as_ref().map_or_else(|| Ok(item.clone()), |key| ops::call(key, args![item]))?;
        self.ahead.set(Some((key.clone(), item)));
        Ok(Some(key))
    }
}

#[builtins]
impl GroupBy {
    fn __new__(class: &Class, #[keyword] iterable: &V, key: Nullable<V>) -> R<Ref<GroupBy>> {
        let (source, (ahead, group_key, groups)) = (ops::iter(iterable)?, Default::default());
        Ok(Ref::with_class(class, GroupBy { header: Header::new(), source, key, ahead, group_key, groups }))
    }

    fn __next__(&self) -> R<Option<V>> {
        self.groups.update(|groups| groups + 1);
        while let Some(key) = self.peek()? {
            if !self.group_key.get().map_or(Ok(false), |current| ops::equals(&current, &key))? {
                self.group_key.set(Some(key.clone()));
                let group =
                    Group { header: Header::new(), parent: self.to_ref(), key: key.clone(), number: self.groups.get() };
                return Ok(Some((key, Ref::new(group)).into()));
            }
            self.ahead.set(None);
        }
        Ok(None)
    }
}

#[object(GROUP)]
struct Group {
    parent: Ref<GroupBy>,
    key: V,
    number: usize,
}

#[builtins]
impl Group {
    fn __next__(&self) -> R<Option<V>> {
        if self.number == self.parent.groups.get()
            && let Some(key) = self.parent.peek()?
            && ops::equals(&self.key, &key)?
        {
            return Ok(self.parent.ahead.take().map(|(_, item)| item));
        }
        Ok(None)
    }
}

/// A link in the chain of items that some copies have read and others have not.
#[object(BLOCK)]
struct Block {
    source: V,
    items: RefCell<Vec<V>>,
    next: OnceCell<Ref<Block>>,
    is_reading: Cell<bool>,
}

impl Block {
    const CAPACITY: usize = 57;

    fn new(source: V) -> Ref<Block> {
        let (items, next, is_reading) = Default::default();
        Ref::new(Block { header: Header::new(), source, items, next, is_reading })
    }

    /// The index is at most the number of items read.
    fn item(&self, index: usize) -> R<Option<V>> {
        if let Some(item) = self.items.borrow().get(index) {
            return Ok(Some(item.clone()));
        }
        if self.is_reading.replace(true) {
            bail!(RuntimeError, "cannot re-enter the tee iterator");
        }
        let item = ops::next(&self.source);
        self.is_reading.set(false);
        Ok(item?.inspect(|item| self.items.borrow_mut().push(item.clone())))
    }
}

#[object(TEE)]
struct Tee {
    block: Field<Ref<Block>>,
    index: Cell<usize>,
}

impl Tee {
    fn at(block: Ref<Block>, index: usize) -> Ref<Tee> {
        Ref::new(Tee { header: Header::new(), block: Field::new(block), index: Cell::new(index) })
    }
}

#[builtins]
impl Tee {
    fn __next__(&self) -> R<Option<V>> {
        let mut block = self.block.get();
        if self.index.get() == Block::CAPACITY {
            block = block.next.get_or_init(|| Block::new(block.source.clone())).clone();
            self.index.set(0);
            self.block.set(block.clone());
        }
        let index = self.index.get();
        Ok(block.item(index)?.inspect(|_| self.index.set(index + 1)))
    }

    fn __copy__(&self) -> Ref<Tee> {
        Tee::at(self.block.get(), self.index.get())
    }
}

pub struct Functions;

#[builtins]
impl Functions {
    fn tee(iterable: &V, #[default(2)] n: isize) -> R<Ref<Tuple>> {
        let Ok(count) = usize::try_from(n) else { bail!(ValueError, "n must be >= 0") };
        let mut copies = Vec::new();
        copies.try_reserve_exact(count)?;
        if count > 0 {
            let source = ops::iter(iterable)?;
            let is_copyable = ops::find_attr(&source, name!("__copy__"))?.is_some();
            copies.push(if is_copyable { source } else { Tee::at(Block::new(source), 0).into() });
        }
        while copies.len() < count {
            copies.push(ops::call_method(&copies[0], name!("__copy__"), &[])?);
        }
        Ok(Tuple::from_vec(copies))
    }
}
