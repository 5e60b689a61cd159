//! Matches a call's arguments to a function's parameters.

use brevi_bytecode::CodeFlags;
use smallvec::SmallVec;

use crate::interpreter::Unit;
use crate::{Args, Dict, Function, Object, R, Raised, Ref, Str, Tuple, V, error};

/// Where a named parameter's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An index into the call's values.
    Given(u32),
    /// An index into the function's positional defaults.
    Default(u32),
    /// A keyword-only parameter's default if it has one, and otherwise an error.
    Missing,
}

/// What a call with `count` values, the last ones called `names`, binds. It needs no values, so the optimizer uses it
/// too.
pub struct Plan {
    pub named: SmallVec<[Argument; 8]>,
    /// The indices into `names` that go to `**kwargs`.
    pub extra_keywords: SmallVec<[usize; 4]>,
}

pub enum Mismatch {
    Repeated(usize),
    Unexpected(usize),
}

#[inline(always)]
pub fn plan_binding(unit: &Unit, defaults: usize, count: usize, names: &[V]) -> Result<Plan, Mismatch> {
    let (code, given) = (&unit.code.bytecode, count - names.len());
    let (positional, signature) = (usize::from(code.signature.positional), code.signature);
    let unnamed = |index: usize| match index {
        _ if index >= positional => Argument::Missing,
        _ if index < given => Argument::Given(index as u32),
        _ => (index + defaults).checked_sub(positional).map_or(Argument::Missing, |at| Argument::Default(at as u32)),
    };
    let named = (0..positional + usize::from(signature.keyword_only)).map(unnamed).collect();
    let mut plan = Plan { named, extra_keywords: SmallVec::new() };
    let first = usize::from(signature.positional_only);
    for (index, name) in names.iter().enumerate() {
        let candidates = &unit.code.tables().locals[first..plan.named.len()];
        let has_text = |own: &Ref<Str>| name.downcast().is_some_and(|name| own.equals(name));
        let found =
            candidates.iter().position(|own| own.as_value().is(name)).or_else(|| candidates.iter().position(has_text));
        match found.map(|offset| &mut plan.named[first + offset]) {
            Some(Argument::Given(_)) => return Err(Mismatch::Repeated(index)),
            Some(argument) => *argument = Argument::Given((given + index) as u32),
            None if code.flags.any(CodeFlags::VARKEYWORDS) => plan.extra_keywords.push(index),
            None => return Err(Mismatch::Unexpected(index)),
        }
    }
    Ok(plan)
}

#[inline(never)]
pub(super) fn call(function: &Function, unit: &Unit, args: Args<'_>) -> R<V> {
    let (values, names, given) = (args.values(), args.names().map_or(&[][..], Tuple::items), args.positional());
    let defaults = function.defaults();
    let defaults = defaults.as_deref().map_or(&[][..], Tuple::items);
    let plan = plan_binding(unit, defaults.len(), values.len(), names)
        .map_err(|fault| refuse_keyword(function, names, fault))?;
    let (flags, positional) = (unit.code.bytecode.flags, usize::from(unit.code.bytecode.signature.positional));
    if given.len() > positional && !flags.any(CodeFlags::VARARGS) {
        return Err(refuse_surplus(function, given.len(), &plan));
    }

    let mut parameters = SmallVec::<[V; 12]>::new();
    for (index, argument) in plan.named.iter().enumerate() {
        let value = match *argument {
            Argument::Given(index) => Some(values[index as usize].clone()),
            Argument::Default(index) => Some(defaults[index as usize].clone()),
            Argument::Missing => keyword_default(function, index),
        };
        parameters.push(value.ok_or_else(|| refuse_missing(function, &plan))?);
    }
    if flags.any(CodeFlags::VARARGS) {
        parameters.push(Tuple::from_slice(given.get(positional..).unwrap_or_default()).into());
    }
    if flags.any(CodeFlags::VARKEYWORDS) {
        let extra = Dict::with_capacity(plan.extra_keywords.len());
        for &index in &plan.extra_keywords {
            extra.set_str(names[index].downcast().expect("keywords are strings"), &values[given.len() + index]);
        }
        parameters.push(extra.into());
    }
    unit.enter_with(function, parameters.len(), |index| std::mem::take(&mut parameters[index]))
}

fn keyword_default(function: &Function, index: usize) -> Option<V> {
    let code = function.code();
    let is_keyword_only = index >= code.bytecode.signature.positional.into();
    function.keyword_defaults().filter(|_| is_keyword_only)?.get_str(&code.tables().locals[index])
}

fn refuse(function: &Function, complaint: std::fmt::Arguments<'_>) -> Raised {
    error!(TypeError, "{}() {complaint}", text(&function.qualname()))
}

fn text(name: &V) -> Ref<Str> {
    name.downcast().map_or_else(Str::empty, Object::to_ref)
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

#[cold]
fn refuse_keyword(function: &Function, names: &[V], fault: Mismatch) -> Raised {
    let code = function.code();
    let positional_only = code.tables().locals[..code.bytecode.signature.positional_only.into()].iter();
    let misplaced: Vec<_> = positional_only
        .filter(|own| names.iter().any(|name| text(name).equals(own)))
        .map(|own| own.to_string())
        .collect();
    match fault {
        Mismatch::Repeated(index) => {
            refuse(function, format_args!("got multiple values for argument '{}'", text(&names[index])))
        }
        Mismatch::Unexpected(index) if misplaced.is_empty() => {
            refuse(function, format_args!("got an unexpected keyword argument '{}'", text(&names[index])))
        }
        Mismatch::Unexpected(_) => refuse(
            function,
            format_args!("got some positional-only arguments passed as keyword arguments: '{}'", misplaced.join(", ")),
        ),
    }
}

#[cold]
fn refuse_surplus(function: &Function, given: usize, plan: &Plan) -> Raised {
    let most = usize::from(function.code().bytecode.signature.positional);
    let takes = match function.defaults().map_or(0, |defaults| defaults.len()) {
        0 => format!("{most} positional argument{}", plural(most)),
        defaults => format!("from {} to {most} positional arguments", most as isize - defaults as isize),
    };
    let were = match plan.named[most..].iter().filter(|argument| matches!(argument, Argument::Given(_))).count() {
        0 if given == 1 => "was".to_owned(),
        0 => "were".to_owned(),
        named => {
            format!("positional argument{} (and {named} keyword-only argument{}) were", plural(given), plural(named))
        }
    };
    refuse(function, format_args!("takes {takes} but {given} {were} given"))
}

#[cold]
fn refuse_missing(function: &Function, plan: &Plan) -> Raised {
    let code = function.code();
    let missing = |indices: std::ops::Range<usize>| -> Vec<String> {
        let absent = indices
            .filter(|&index| plan.named[index] == Argument::Missing && keyword_default(function, index).is_none());
        absent.map(|index| format!("'{}'", code.tables().locals[index])).collect()
    };
    let positional = usize::from(code.bytecode.signature.positional);
    let (kind, names) = match missing(0..positional) {
        names if names.is_empty() => ("keyword-only", missing(positional..plan.named.len())),
        names => ("positional", names),
    };
    let list = match names.as_slice() {
        [first, second] => format!("{first} and {second}"),
        [others @ .., last] if !others.is_empty() => format!("{}, and {last}", others.join(", ")),
        _ => names.concat(),
    };
    refuse(function, format_args!("missing {} required {kind} argument{}: {list}", names.len(), plural(names.len())))
}
