//! `collections.OrderedDict`. It is stored as a plain dict, whose entries can be moved to either end.

use std::cell::Cell;

use brevi_runtime::objects::dict::{DICT, DICT_ITEMS, DICT_KEYS, DICT_VALUES, DictView, Part};
use brevi_runtime::objects::protocol::Shared;
use brevi_runtime::objects::sequence;
use brevi_runtime::{
    Args, BinaryOp, Class, ClassDef, CompareOp, Dict, Field, Header, Kind, Object, R, Ref, Str, Tuple, V, args, bail,
    binary_operators, builtins, error, name, object, ops, rich_comparisons, system,
};

pub static ORDERED_DICT: ClassDef = ClassDef::of::<Dict>("collections.OrderedDict")
    .bases(&[&DICT])
    .subclassable()
    .attributes()
    .weakrefs()
    .unhashable()
    .builtins(&[OrderedDict::BUILTINS, OrderedDict::OPERATORS, OrderedDict::COMPARISONS]);

static KEYS: ClassDef = ClassDef::of::<DictView>("odict_keys").bases(&[&DICT_KEYS]).builtins(&[View::BUILTINS]);
static VALUES: ClassDef = ClassDef::of::<DictView>("odict_values").bases(&[&DICT_VALUES]).builtins(&[View::BUILTINS]);
static ITEMS: ClassDef = ClassDef::of::<DictView>("odict_items").bases(&[&DICT_ITEMS]).builtins(&[View::BUILTINS]);
static ITERATOR: ClassDef =
    ClassDef::of::<OrderedIterator>("odict_iterator").builtins(&[OrderedIterator::BUILTINS, Shared::ITERATOR]);

struct OrderedDict;

fn is_ordered(value: &V) -> bool {
    value.class().is_subclass(ORDERED_DICT.class())
}

/// Adds the items of a mapping or the pairs of an iterable, through the target's own `__setitem__`.
fn update(target: &V, source: &V) -> R<()> {
    if let Some(keys) = ops::find_attr(source, name!("keys"))? {
        return ops::for_each(&ops::call(&keys, &[])?, |key| ops::set_item(target, &key, ops::get_item(source, &key)?));
    }
    let items = ops::find_attr(source, name!("items"))?.map(|items| ops::call(&items, &[])).transpose()?;
    ops::for_each(items.as_ref().unwrap_or(source), |pair| match ops::to_tuple(&pair)?.items() {
        [key, value] => ops::set_item(target, key, value.clone()),
        [] => bail!(ValueError, "need more than 0 values to unpack"),
        [_] => bail!(ValueError, "need more than 1 value to unpack"),
        _ => bail!(ValueError, "too many values to unpack (expected 2)"),
    })
}

fn merged(_: BinaryOp, left: &V, right: &V) -> R<V> {
    if left.kind() != Kind::Dict || right.kind() != Kind::Dict {
        return Ok(V::NOT_IMPLEMENTED);
    }
    let result = ops::call(&if is_ordered(left) { left } else { right }.class().borrowed(), args![left])?;
    update(&result, right).map(|()| result)
}

fn compare(op: CompareOp, left: &Dict, other: &V) -> R<V> {
    let Some(right) = other.downcast::<Dict>() else { return Ok(V::NOT_IMPLEMENTED) };
    let is_equal = left.equals(right)?;
    if is_equal && is_ordered(other) {
        return ops::compare_sequences(op, left.keys(), right.keys());
    }
    Ok(V::bool(is_equal == (op == CompareOp::Eq)))
}

rich_comparisons!(OrderedDict, &Dict, compare; Eq __eq__ Ne __ne__);
binary_operators!(OrderedDict, merged; Or __or__ __ror__);

#[builtins]
impl OrderedDict {
    fn __init__(this: &V, args: Args) -> R<()> {
        match args.positional().len() {
            0 | 1 => OrderedDict::update(this, args),
            given => bail!(TypeError, "expected at most 1 argument, got {given}"),
        }
    }

    fn update(this: &V, args: Args) -> R<()> {
        match args.positional() {
            [] => {}
            [source] => update(this, source)?,
            given => bail!(TypeError, "update() takes at most 1 positional argument ({} given)", given.len()),
        }
        args.keywords().try_for_each(|(name, value)| ops::set_item(this, &name.borrowed(), value.clone()))
    }

    fn __ior__(this: &V, other: &V) -> R<V> {
        update(this, other).map(|()| this.clone())
    }

    fn __iter__(this: &Dict) -> Ref<OrderedIterator> {
        OrderedIterator::new(this, Part::Keys, false)
    }

    fn __reversed__(this: &Dict) -> Ref<OrderedIterator> {
        OrderedIterator::new(this, Part::Keys, true)
    }

    fn __repr__(this: &V) -> R<Ref<Str>> {
        let name = this.class().name();
        if ops::len(this)? == 0 {
            return Ok(Str::new(&format!("{name}()")));
        }
        let items = || ops::collect(&ops::call_method(this, name!("items"), &[])?);
        sequence::show_once(this, "...", || sequence::show(&format!("{name}(["), items()?, "])"))
    }

    fn __reduce__(this: &V) -> R<V> {
        let state = ops::call_method(this, name!("__getstate__"), &[])?;
        Ok((this.class(), Tuple::empty(), state, (), ops::iter(&ops::call_method(this, name!("items"), &[])?)?).into())
    }

    fn keys(this: &Dict) -> Ref<DictView> {
        DictView::with_class(KEYS.class(), this, Part::Keys)
    }

    fn values(this: &Dict) -> Ref<DictView> {
        DictView::with_class(VALUES.class(), this, Part::Values)
    }

    fn items(this: &Dict) -> Ref<DictView> {
        DictView::with_class(ITEMS.class(), this, Part::Items)
    }

    fn move_to_end(this: &Dict, #[keyword] key: &V, #[default(true)] last: bool) -> R<()> {
        let position = this.find(ops::hash(key)?, key)?.ok_or_else(|| error::key_error(key))?;
        if last {
            this.move_to_back(position);
        } else if position != this.first_position() {
            this.move_to_front(position);
        }
        Ok(())
    }

    fn popitem(
        this: &Dict,
        #[keyword]
        #[default(true)]
        last: bool,
    ) -> R<(V, V)> {
        let item = if last || this.is_empty() { this.pop_last() } else { Some(this.remove_at(this.first_position())) };
        item.ok_or_else(|| error!(KeyError, "dictionary is empty"))
    }

    fn pop(this: &Dict, #[keyword] key: &V, default: Option<V>) -> R<V> {
        this.remove(key)?.or(default).ok_or_else(|| error::key_error(key))
    }

    fn setdefault(this: &V, #[keyword] key: &V, default: Option<&V>) -> R<V> {
        if ops::contains(this, key)? {
            return ops::get_item(this, key);
        }
        ops::set_item(this, key, default.into()).map(|()| default.into())
    }

    fn copy(this: &Dict) -> R<V> {
        let copy = ops::call(&this.class().borrowed(), &[])?;
        let keys = this.keys().collect::<Vec<_>>();
        keys.iter().try_for_each(|key| ops::set_item(&copy, key, ops::get_item(&this.borrowed(), key)?))?;
        Ok(copy)
    }

    fn fromkeys(class: &Class, #[keyword] iterable: &V, value: Option<&V>) -> R<V> {
        let result = ops::call(&class.borrowed(), &[])?;
        ops::for_each(iterable, |key| ops::set_item(&result, &key, value.into()))?;
        Ok(result)
    }
}

struct View;

#[builtins]
impl View {
    fn __iter__(this: &DictView) -> Ref<OrderedIterator> {
        OrderedIterator::new(&this.dict, this.part, false)
    }

    fn __reversed__(this: &DictView) -> Ref<OrderedIterator> {
        OrderedIterator::new(&this.dict, this.part, true)
    }
}

#[object(ITERATOR)]
struct OrderedIterator {
    /// Dropped at the end.
    dict: Field<Option<Ref<Dict>>>,
    /// Where the search for the next entry starts, or in reverse, ends.
    position: Cell<usize>,
    remaining: Cell<usize>,
    outline: [usize; 3],
    #[untraced]
    part: Part,
    is_reversed: bool,
}

/// Something that adding, removing or moving an entry changes.
fn outline(dict: &Dict) -> [usize; 3] {
    [dict.first_position(), dict.end(), dict.len()]
}

impl OrderedIterator {
    fn new(dict: &Dict, part: Part, is_reversed: bool) -> Ref<OrderedIterator> {
        let outline @ [first, end, len] = outline(dict);
        let (position, remaining) = (Cell::new(if is_reversed { end } else { first }), Cell::new(len));
        let dict = Field::new(Some(dict.to_ref()));
        Ref::new(OrderedIterator { header: Header::new(), dict, position, remaining, outline, part, is_reversed })
    }
}

#[builtins]
impl OrderedIterator {
    fn __next__(&self) -> R<Option<V>> {
        let Some(dict) = self.dict.take().filter(|_| self.remaining.get() > 0) else { return Ok(None) };
        let from = self.position.get();
        let found = if self.is_reversed { dict.previous_position(from) } else { dict.next_position(from) };
        let Some(position) = found.filter(|_| outline(&dict) == self.outline) else {
            bail!(RuntimeError, "OrderedDict mutated during iteration");
        };
        self.position.set(position + usize::from(!self.is_reversed));
        self.remaining.update(|remaining| remaining - 1);
        let item = self.part.at(&dict, position);
        self.dict.set(Some(dict));
        Ok(Some(item))
    }

    fn __reduce__(&self) -> R<V> {
        let (dict, position, remaining) = (Field::new(self.dict.get()), self.position.clone(), self.remaining.clone());
        let copy = Ref::new(OrderedIterator { header: Header::new(), dict, position, remaining, ..*self });
        Ok((system::builtin(name!("iter"))?, (ops::collect(copy.as_value())?,)).into())
    }
}
