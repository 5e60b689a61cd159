//! Exception groups and `except*`.

use rustc_hash::FxHashSet;

use super::Exception;
use crate::class::{Special, storage};
use crate::stack::Depth;
use crate::{Args, Class, Kind, Object, R, Ref, Tuple, V, args, bail, builtins, exc, name, ops, system};

impl Exception {
    /// The exceptions in it, if it is a group.
    pub fn grouped(&self) -> Option<Vec<Ref<Exception>>> {
        let is_group = self.class().is_subclass(exc::BaseExceptionGroup.class());
        let members = is_group.then(|| storage::member(self, 1))?;
        Some(members.downcast::<Tuple>()?.items().iter().filter_map(V::downcast).map(Exception::to_ref).collect())
    }

    /// Whether one was derived from the other, and has not been raised anew since.
    fn has_history_of(&self, other: &Exception) -> bool {
        let history = |exception: &Exception| {
            [V::from(exception.traceback.get()), exception.cause.get().into(), exception.context.get().into()]
        };
        history(self).iter().zip(&history(other)).all(|(own, other)| own.is(other))
    }
}

type Matcher<'a> = &'a dyn Fn(&Exception) -> R<bool>;

/// The part that matches and, if it is wanted, the rest. Each is `None` if it is empty.
fn split(exception: &Exception, matches: Matcher<'_>, wants_rest: bool) -> R<(V, V)> {
    if matches(exception)? {
        return Ok((exception.to_value(), V::NONE));
    }
    let Some(members) = exception.grouped() else { return Ok((V::NONE, wants_rest.then_some(exception).into())) };
    let _depth = Depth::enter(" in exceptiongroup_split_recursive")?;
    let (mut matched, mut rest) = (Vec::new(), Vec::new());
    for member in members {
        let parts = split(&member, matches, wants_rest)?;
        matched.extend(parts.0.non_none());
        rest.extend(parts.1.non_none());
    }
    Ok((subset(exception, matched)?, subset(exception, rest)?))
}

/// A group like `original` that holds only `members`.
fn subset(original: &Exception, members: Vec<V>) -> R<V> {
    if members.is_empty() {
        return Ok(V::NONE);
    }
    let derived = ops::call_method(&original.borrowed(), name!("derive"), &[members.into()])?;
    let Some(group) = derived.downcast::<Exception>().filter(|derived| derived.grouped().is_some()) else {
        bail!(TypeError, "derive must return an instance of BaseExceptionGroup");
    };
    group.traceback.set(original.traceback.get());
    group.context.set(original.context.get());
    group.set_cause(original.cause.get().into());
    if let Some(notes) = ops::find_attr(&original.borrowed(), name!("__notes__"))?.filter(is_sequence) {
        ops::set_attr(&derived, name!("__notes__"), ops::collect(&notes)?.into())?;
    }
    Ok(derived)
}

fn is_sequence(value: &V) -> bool {
    value.kind() != Kind::Dict && value.class().special(Special::GetItem).is_some()
}

fn split_by(group: &Exception, condition: &V, wants_rest: bool) -> R<(V, V)> {
    let classes = condition.exact().map_or(std::slice::from_ref(condition), Tuple::items);
    if classes.iter().all(Exception::is_exception_class) {
        split(group, &|exception| exception.is_caught_by(condition), wants_rest)
    } else if condition.kind() == Kind::Function {
        split(group, &|exception| ops::truth(&ops::call(condition, args![exception])?), wants_rest)
    } else {
        bail!(TypeError, "expected a function, exception type or tuple of exception types")
    }
}

fn new_group(message: V, members: V) -> R<V> {
    ops::call(&exc::BaseExceptionGroup.class().borrowed(), &[message, members])
}

/// `Intrinsic::SplitExceptionGroup`: the part that `except* classes` handles, and the rest.
pub fn split_for_handler(exception: &V, classes: &V) -> R<(V, V)> {
    let alternatives = classes.downcast().map_or(std::slice::from_ref(classes), Tuple::items);
    if !alternatives.iter().all(Exception::is_exception_class) {
        bail!(TypeError, "catching classes that do not inherit from BaseException is not allowed");
    }
    if alternatives
        .iter()
        .filter_map(V::downcast::<Class>)
        .any(|class| class.is_subclass(exc::BaseExceptionGroup.class()))
    {
        bail!(TypeError, "catching ExceptionGroup with except* is not allowed. Use except instead.");
    }
    let Some(raised) = exception.downcast::<Exception>() else { return Ok((V::NONE, V::NONE)) };
    Ok(match (raised.is_caught_by(classes)?, raised.grouped().is_some()) {
        (true, true) => (exception.clone(), V::NONE),
        (true, false) => (new_group("".into(), (exception,).into())?, V::NONE),
        (false, false) => (V::NONE, exception.clone()),
        (false, true) => {
            let parts = ops::unpack(&ops::call_method(exception, name!("split"), args![classes])?, 2, None)?;
            (parts[0].clone(), if parts[0].is_none() { exception.clone() } else { parts[1].clone() })
        }
    })
}

/// `Intrinsic::MergeExceptionGroups`: what to raise after the handlers, or `None`.
///
/// Parts of the original that were raised again or never handled go back into its structure.
pub fn merge_after_handlers(original: &V, raised: &[V]) -> R<V> {
    let raised = raised.iter().filter_map(V::downcast::<Exception>);
    let Some(original) = original.downcast::<Exception>().filter(|original| original.grouped().is_some()) else {
        return Ok(raised.into_iter().next().into());
    };
    let (again, new): (Vec<_>, Vec<_>) = raised.partition(|exception| exception.has_history_of(original));
    let (mut leaves, mut unvisited) = (FxHashSet::default(), again.into_iter().map(Object::to_ref).collect::<Vec<_>>());
    while let Some(exception) = unvisited.pop() {
        match exception.grouped() {
            Some(members) => unvisited.extend(members),
            None => drop(leaves.insert(exception.address())),
        }
    }
    let (kept, _) = split(original, &|exception| Ok(leaves.contains(&exception.address())), false)?;
    let mut all: Vec<V> = new.into_iter().map(V::from).chain(kept.non_none()).collect();
    if all.len() > 1 { new_group("".into(), all.into()) } else { Ok(all.pop().into()) }
}

pub(super) struct Group;

#[builtins]
impl Group {
    fn __new__(class: &Class, args: Args) -> R<Ref<Exception>> {
        let [message, members] = args.positional() else {
            bail!(
                TypeError,
                "BaseExceptionGroup.__new__() takes exactly 2 arguments ({} given)",
                args.positional().len()
            );
        };
        if message.kind() != Kind::Str {
            bail!(TypeError, "BaseExceptionGroup.__new__() argument 1 must be str, not {}", message.class_name());
        }
        if !is_sequence(members) {
            bail!(TypeError, "second argument (exceptions) must be a sequence");
        }
        let members = ops::to_tuple(members)?;
        if members.is_empty() {
            bail!(ValueError, "second argument (exceptions) must be a non-empty sequence");
        }
        if let Some(index) = members.items().iter().position(|member| member.kind() != Kind::Exception) {
            bail!(ValueError, "Item {index} of second argument (exceptions) is not an exception");
        }
        let is_ordinary = |class: &Class| class.is_subclass(exc::Exception.class());
        let class = match members.items().iter().all(|member| is_ordinary(member.class())) {
            true if class.is(&exc::BaseExceptionGroup) => exc::ExceptionGroup.class(),
            false if class.is(&exc::ExceptionGroup) => {
                bail!(TypeError, "Cannot nest BaseExceptions in an ExceptionGroup")
            }
            false if is_ordinary(class) => bail!(TypeError, "Cannot nest BaseExceptions in '{}'", class.name()),
            _ => class,
        };
        let group = Exception::new(class, Tuple::from_slice(args.positional()));
        storage::set_member(&*group, 0, message);
        storage::set_member(&*group, 1, members);
        Ok(group)
    }

    fn __str__(this: &Exception) -> R<String> {
        let [message, members] = this.members();
        let count = ops::len(&members)?;
        Ok(format!("{} ({count} sub-exception{})", ops::str(&message)?, if count > 1 { "s" } else { "" }))
    }

    fn __class_getitem__(class: &Class, item: &V) -> R<V> {
        ops::call(&system::import_from("types", "GenericAlias")?, args![class, item])
    }

    fn derive(this: &Exception, members: V) -> R<V> {
        new_group(storage::member(this, 0), members)
    }

    fn split(this: &Exception, condition: &V) -> R<(V, V)> {
        split_by(this, condition, true)
    }

    fn subgroup(this: &Exception, condition: &V) -> R<V> {
        split_by(this, condition, false).map(|(matched, _)| matched)
    }
}
