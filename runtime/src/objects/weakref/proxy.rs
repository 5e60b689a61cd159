//! `weakref.proxy`: a weak reference that passes every operation on to its target.

use super::WeakRef;
use crate::objects::{float, int};
use crate::ops::AttrName;
use crate::{
    Args, BinaryOp, ClassDef, CompareOp, Object, R, Ref, Str, UnaryOp, V, bail, binary_operators, builtins, error,
    name, ops, rich_comparisons,
};

pub static PROXY: ClassDef = ClassDef::of::<WeakRef>("weakref.ProxyType").unhashable().builtins(&[
    Proxy::BUILTINS,
    Proxy::OPERATORS,
    Proxy::IN_PLACE,
    Proxy::COMPARISONS,
]);
pub static CALLABLE_PROXY: ClassDef = ClassDef::of::<WeakRef>("weakref.CallableProxyType").unhashable().builtins(&[
    Proxy::BUILTINS,
    Proxy::OPERATORS,
    Proxy::IN_PLACE,
    Proxy::COMPARISONS,
    Proxy::CALLABLE,
]);

struct Proxy;

/// The target of a proxy, or any other value as it is.
fn target(value: &V) -> R<V> {
    match value.downcast::<WeakRef>().filter(|it| it.class().is(&PROXY) || it.class().is(&CALLABLE_PROXY)) {
        Some(proxy) => proxy.get().ok_or_else(|| error!(ReferenceError, "weakly-referenced object no longer exists")),
        None => Ok(value.clone()),
    }
}

fn compare(op: CompareOp, left: &V, right: &V) -> R<V> {
    ops::compare(op, &target(left)?, &target(right)?)
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    ops::binary(op, &target(left)?, &target(right)?)
}

macro_rules! operators {
    ($($op:ident $forward:ident $reflected:ident $in_place:ident),+) => {
        binary_operators!(Proxy, operate; $($op $forward $reflected),+);

        #[builtins(IN_PLACE)]
        impl Proxy {$(
            fn $in_place(this: &V, other: &V) -> R<V> {
                ops::in_place(BinaryOp::$op, &target(this)?, &target(other)?)
            }
        )+}
    };
}

rich_comparisons!(Proxy, &V, compare);
operators!(
    Add __add__ __radd__ __iadd__, Sub __sub__ __rsub__ __isub__, Mul __mul__ __rmul__ __imul__,
    MatMul __matmul__ __rmatmul__ __imatmul__, TrueDiv __truediv__ __rtruediv__ __itruediv__,
    FloorDiv __floordiv__ __rfloordiv__ __ifloordiv__, Mod __mod__ __rmod__ __imod__, Pow __pow__ __rpow__ __ipow__,
    LShift __lshift__ __rlshift__ __ilshift__, RShift __rshift__ __rrshift__ __irshift__,
    And __and__ __rand__ __iand__, Or __or__ __ror__ __ior__, Xor __xor__ __rxor__ __ixor__
);

#[builtins(CALLABLE)]
impl Proxy {
    fn __call__(this: &V, args: Args) -> R<V> {
        ops::call_with(&target(this)?, args)
    }
}

#[builtins]
impl Proxy {
    fn __repr__(this: &WeakRef) -> String {
        let target = V::from(this.get());
        format!("<weakproxy at {:#x} to {} at {:#x}>", this.address(), target.class_name(), target.bits())
    }

    fn __str__(this: &V) -> R<Ref<Str>> {
        ops::str(&target(this)?)
    }

    fn __bytes__(this: &V) -> R<V> {
        ops::call_method(&target(this)?, name!("__bytes__"), &[])
    }

    fn __getattribute__(this: &V, name: AttrName) -> R<V> {
        ops::get_attr(&target(this)?, &name)
    }

    fn __setattr__(this: &V, name: AttrName, value: V) -> R<()> {
        ops::set_attr(&target(this)?, &name, value)
    }

    fn __delattr__(this: &V, name: AttrName) -> R<()> {
        ops::delete_attr(&target(this)?, &name)
    }

    fn __bool__(this: &V) -> R<bool> {
        ops::truth(&target(this)?)
    }

    fn __len__(this: &V) -> R<usize> {
        ops::len(&target(this)?)
    }

    fn __contains__(this: &V, item: &V) -> R<bool> {
        ops::contains(&target(this)?, item)
    }

    fn __getitem__(this: &V, key: &V) -> R<V> {
        ops::get_item(&target(this)?, &target(key)?)
    }

    fn __setitem__(this: &V, key: &V, value: V) -> R<()> {
        ops::set_item(&target(this)?, key, value)
    }

    fn __delitem__(this: &V, key: &V) -> R<()> {
        ops::delete_item(&target(this)?, key)
    }

    fn __iter__(this: &V) -> R<V> {
        ops::iter(&target(this)?)
    }

    fn __reversed__(this: &V) -> R<V> {
        ops::call_method(&target(this)?, name!("__reversed__"), &[])
    }

    fn __next__(this: &V) -> R<Option<V>> {
        let iterator = target(this)?;
        if !ops::is_iterator(&iterator) {
            bail!(TypeError, "Weakref proxy referenced a non-iterator '{}' object", iterator.class_name());
        }
        ops::next(&iterator)
    }

    fn __neg__(this: &V) -> R<V> {
        ops::unary(UnaryOp::Neg, &target(this)?)
    }

    fn __pos__(this: &V) -> R<V> {
        ops::unary(UnaryOp::Pos, &target(this)?)
    }

    fn __invert__(this: &V) -> R<V> {
        ops::unary(UnaryOp::Invert, &target(this)?)
    }

    fn __abs__(this: &V) -> R<V> {
        ops::abs(&target(this)?)
    }

    fn __divmod__(this: &V, other: &V) -> R<V> {
        ops::divmod(&target(this)?, &target(other)?)
    }

    fn __rdivmod__(this: &V, other: &V) -> R<V> {
        Proxy::__divmod__(other, this)
    }

    fn __int__(this: &V) -> R<V> {
        int::convert(&target(this)?)
    }

    fn __float__(this: &V) -> R<V> {
        float::convert(&target(this)?)
    }

    fn __index__(this: &V) -> R<V> {
        ops::index(&target(this)?)
    }
}
