//! Binds the arguments of a builtin, and words the errors as CPython does.

use super::{Args, FromArg, Parameter};
use crate::{Class, R, Raised, V, bail, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Function,
    Method,
    ClassMethod,
    New,
    Getter,
    Setter,
}

/// The parameters after the receiver. `#[builtins]` writes it.
pub struct Signature {
    pub name: &'static str,
    pub role: Role,
    pub parameters: &'static [&'static str],
    pub positional_only: usize,
    pub positional: usize,
    /// A bit for each parameter.
    pub required: u32,
    pub variadic: bool,
}

type Bound<'a, const N: usize> = ([Option<&'a V>; N], &'a [V]);

impl Signature {
    #[inline(always)]
    pub fn split_receiver<'a>(&self, args: Args<'a>) -> R<(&'a V, Args<'a>)> {
        args.split_first().ok_or_else(|| self.no_receiver())
    }

    #[cold]
    fn no_receiver(&self) -> Raised {
        error!(TypeError, "unbound method {}() needs an argument", self.name)
    }

    #[inline(always)]
    pub fn receiver<'a, T: FromArg<'a>>(&'static self, value: &'a V) -> R<T> {
        T::from_arg(value, Parameter::Receiver(self))
    }

    #[inline(always)]
    pub fn convert<'a, T: FromArg<'a>>(&'static self, value: &'a V, index: usize) -> R<T> {
        T::from_arg(value, Parameter::At(self, index))
    }

    /// A value or nothing for each parameter, and the surplus positional ones.
    #[inline(always)]
    pub fn bind<'a, const N: usize>(&self, receiver: &V, args: Args<'a>) -> R<Bound<'a, N>> {
        let values = args.values();
        let least = (u32::BITS - self.required.leading_zeros()) as usize;
        let fits = least <= values.len().min(self.positional) && (self.variadic || values.len() <= self.positional);
        if args.names().is_none() && fits {
            let bound = std::array::from_fn(|index| values.get(index).filter(|_| index < self.positional));
            return Ok((bound, values.get(self.positional..).unwrap_or_default()));
        }
        let mut bound = [None; N];
        let rest = self.bind_in_full(receiver, args, &mut bound)?;
        Ok((bound, rest))
    }

    #[inline(never)]
    fn bind_in_full<'a>(&self, receiver: &V, args: Args<'a>, bound: &mut [Option<&'a V>]) -> R<&'a [V]> {
        let (given, name) = (args.positional(), || self.short_name(receiver));
        let takes_keywords = self.positional_only < self.parameters.len();
        if args.has_keywords() && !takes_keywords {
            bail!(TypeError, "{}() takes no keyword arguments", self.qualified_name(receiver));
        }
        let least = (self.required.trailing_ones() as usize).min(self.positional_only);
        if given.len() < least || (given.len() > self.positional && !self.variadic) {
            return Err(self.wrong_count(receiver, given.len(), least));
        }
        let (own, rest) = given.split_at(given.len().min(self.positional));
        bound.iter_mut().zip(own).for_each(|(slot, value)| *slot = Some(value));
        for (keyword, value) in args.keywords() {
            let is_it = |&index: &usize| self.parameters[index].as_bytes() == keyword.bytes();
            let Some(index) = (self.positional_only..self.parameters.len()).find(is_it) else {
                bail!(TypeError, "'{keyword}' is an invalid keyword argument for {}()", name());
            };
            if bound[index].replace(value).is_some() {
                bail!(TypeError, "argument for {}() given by name ('{keyword}') and position ({})", name(), index + 1);
            }
        }
        if let Some(index) = (0..bound.len()).find(|&index| self.required >> index & 1 != 0 && bound[index].is_none()) {
            bail!(TypeError, "{}() missing required argument '{}' (pos {})", name(), self.parameters[index], index + 1);
        }
        Ok(rest)
    }

    #[cold]
    fn wrong_count(&self, receiver: &V, given: usize, least: usize) -> Raised {
        if self.role == Role::Setter {
            return error!(TypeError, "cannot delete attribute '{}'", self.name);
        }
        let (name, most) = (self.short_name(receiver), self.positional);
        let is_fixed = least == most && !self.variadic;
        let (bound, count) = match () {
            () if is_fixed => ("", least),
            () if given < least => ("at least ", least),
            () => ("at most ", most),
        };
        let s = if count == 1 { "" } else { "s" };
        if self.positional_only < self.parameters.len() {
            let bound = if is_fixed { "exactly " } else { bound };
            return match count {
                0 => error!(TypeError, "{name}() takes no positional arguments"),
                _ if given > self.parameters.len() => {
                    let (all, s) = (self.parameters.len(), if self.parameters.len() == 1 { "" } else { "s" });
                    error!(TypeError, "{name}() takes at most {all} argument{s} ({given} given)")
                }
                _ => error!(TypeError, "{name}() takes {bound}{count} positional argument{s} ({given} given)"),
            };
        }
        let qualified = self.qualified_name(receiver);
        match count {
            _ if self.is_slot() => error!(TypeError, "expected {bound}{count} argument{s}, got {given}"),
            0 if is_fixed => error!(TypeError, "{qualified}() takes no arguments ({given} given)"),
            1 if is_fixed && !self.is_constructor() => {
                error!(TypeError, "{qualified}() takes exactly one argument ({given} given)")
            }
            _ => error!(TypeError, "{name} expected {bound}{count} argument{s}, got {given}"),
        }
    }

    pub(super) fn is_constructor(&self) -> bool {
        self.role == Role::New || self.name == "__init__"
    }

    /// Whether CPython implements a method of this name through a slot of the type.
    pub(super) fn is_slot(&self) -> bool {
        self.role == Role::Method && !self.is_constructor() && crate::class::Special::is_slot(self.name)
    }

    fn owner(&self, receiver: &V) -> &'static str {
        let is_class = matches!(self.role, Role::New | Role::ClassMethod);
        let class = receiver.downcast::<Class>().filter(|_| is_class).unwrap_or_else(|| receiver.class());
        class.def().name.rsplit('.').next().unwrap_or_default()
    }

    fn short_name(&self, receiver: &V) -> &'static str {
        if self.is_constructor() { self.owner(receiver) } else { self.name }
    }

    fn qualified_name(&self, receiver: &V) -> String {
        if self.role == Role::Function || self.is_constructor() {
            return self.short_name(receiver).to_owned();
        }
        format!("{}.{}", self.owner(receiver), self.name)
    }
}
