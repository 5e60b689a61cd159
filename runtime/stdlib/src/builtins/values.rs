//! The builtin functions on one value: its attributes, its class, and arithmetic.

use brevi_runtime::objects::float;
use brevi_runtime::ops::{self, AttrName};
use brevi_runtime::{BinaryOp, Nullable, R, Ref, Special, Str, V, args, bail, builtins, error};

pub struct Values;

fn with_prefix(number: &V, prefix: &str, radix: u32) -> R<Ref<Str>> {
    Ok(ops::index(number)?.as_int().expect("an index is an int").with_prefix(prefix, radix))
}

#[builtins]
impl Values {
    fn abs(x: &V) -> R<V> {
        ops::abs(x)
    }

    fn divmod(x: &V, y: &V) -> R<V> {
        ops::divmod(x, y)
    }

    fn pow(#[keyword] base: &V, exp: &V, r#mod: Nullable<&V>) -> R<V> {
        let Some(modulus) = r#mod else { return ops::binary(BinaryOp::Pow, base, exp) };
        let operands = [base, exp, modulus].map(V::clone);
        if let Some(result) = ops::call_special(Special::Pow, &operands)?.filter(|it| !it.is_not_implemented()) {
            return Ok(result);
        }
        if operands.iter().any(|operand| operand.as_float().is_some()) {
            bail!(TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
        }
        let [base, exp, modulus] = [base, exp, modulus].map(V::class_name);
        bail!(TypeError, "unsupported operand type(s) for ** or pow(): '{base}', '{exp}', '{modulus}'")
    }

    fn round(#[keyword] number: &V, ndigits: Nullable<&V>) -> R<V> {
        let rounded = match (number.as_small_float(), ndigits) {
            (Some(real), None) => return float::truncate(real.round_ties_even()),
            (_, None) => ops::call_special(Special::Round, args![number])?,
            (_, Some(digits)) => ops::call_special(Special::Round, args![number, digits])?,
        };
        rounded.ok_or_else(|| error!(TypeError, "type {} doesn't define __round__ method", number.class_name()))
    }

    fn bin(number: &V) -> R<Ref<Str>> {
        with_prefix(number, "0b", 2)
    }

    fn oct(number: &V) -> R<Ref<Str>> {
        with_prefix(number, "0o", 8)
    }

    fn hex(number: &V) -> R<Ref<Str>> {
        with_prefix(number, "0x", 16)
    }

    fn callable(obj: &V) -> bool {
        ops::is_callable(obj)
    }

    fn hash(obj: &V) -> R<i64> {
        ops::hash(obj)
    }

    fn id(obj: &V) -> u64 {
        obj.bits()
    }

    fn len(obj: &V) -> R<usize> {
        ops::len(obj)
    }

    fn isinstance(obj: &V, classes: &V) -> R<bool> {
        ops::is_instance(obj, classes)
    }

    fn issubclass(cls: &V, classes: &V) -> R<bool> {
        ops::is_subclass(cls, classes)
    }

    fn getattr(obj: &V, name: AttrName, default: Option<&V>) -> R<V> {
        match default {
            None => ops::get_attr(obj, &name),
            Some(default) => Ok(ops::find_attr(obj, &name)?.unwrap_or_else(|| default.clone())),
        }
    }

    fn hasattr(obj: &V, name: AttrName) -> R<bool> {
        Ok(ops::find_attr(obj, &name)?.is_some())
    }

    fn setattr(obj: &V, name: AttrName, value: V) -> R<()> {
        ops::set_attr(obj, &name, value)
    }

    fn delattr(obj: &V, name: AttrName) -> R<()> {
        ops::delete_attr(obj, &name)
    }
}
