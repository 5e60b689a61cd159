//! `_operator`.

mod getters;

use brevi_runtime::{
    Args, BinaryOp, Buffer, CompareOp, Kind, Module, R, Special, Str, UnaryOp, V, bail, builtins, error, ops,
};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::OPERATORS);
    module.add_functions(Functions::BUILTINS);
    module.add_classes(&[&getters::ATTR_GETTER, &getters::ITEM_GETTER, &getters::METHOD_CALLER]);
    module.add("__doc__", "The operators of Python, as functions.");
    Ok(())
}

struct Functions;

macro_rules! operators {
    ([$($binary:ident $plain:ident $in_place:ident),+] [$($compare:ident $test:ident),+] [$($unary:ident $apply:ident),+]) => {
        #[builtins(OPERATORS)]
        impl Functions {
            $(fn $plain(a: &V, b: &V) -> R<V> {
                ops::binary(BinaryOp::$binary, a, b)
            }

            fn $in_place(a: &V, b: &V) -> R<V> {
                ops::in_place(BinaryOp::$binary, a, b)
            })+

            $(fn $test(a: &V, b: &V) -> R<V> {
                ops::compare(CompareOp::$compare, a, b)
            })+

            $(fn $apply(a: &V) -> R<V> {
                ops::unary(UnaryOp::$unary, a)
            })+
        }
    };
}

operators!(
    [
        Add add iadd, Sub sub isub, Mul mul imul, MatMul matmul imatmul, TrueDiv truediv itruediv,
        FloorDiv floordiv ifloordiv, Mod r#mod imod, Pow pow ipow, LShift lshift ilshift, RShift rshift irshift,
        And and_ iand, Or or_ ior, Xor xor ixor
    ]
    [Lt lt, Le le, Eq eq, Ne ne, Gt gt, Ge ge, Is is_, IsNot is_not]
    [Neg neg, Pos pos, Invert invert, Invert inv, Not not_]
);

fn check_sequence(value: &V) -> R<&V> {
    if value.kind() == Kind::Dict || value.class().special(Special::GetItem).is_none() {
        bail!(TypeError, "'{}' object can't be concatenated", value.class_name());
    }
    Ok(value)
}

/// Takes a time that depends only on the length of `right`.
fn equal_in_constant_time(left: &[u8], right: &[u8]) -> bool {
    let (compared, differs) = if left.len() == right.len() { (left, 0) } else { (right, 1) };
    compared.iter().zip(right).fold(differs, |differs, (left, right)| std::hint::black_box(differs | (left ^ right)))
        == 0
}

#[builtins]
impl Functions {
    fn truth(a: bool) -> bool {
        a
    }

    fn abs(a: &V) -> R<V> {
        ops::abs(a)
    }

    fn index(a: &V) -> R<V> {
        ops::index(a)
    }

    fn concat(a: &V, b: &V) -> R<V> {
        ops::binary(BinaryOp::Add, check_sequence(a)?, b)
    }

    fn iconcat(a: &V, b: &V) -> R<V> {
        ops::in_place(BinaryOp::Add, check_sequence(a)?, b)
    }

    fn contains(a: &V, b: &V) -> R<bool> {
        ops::contains(a, b)
    }

    fn countOf(a: &V, b: &V) -> R<usize> {
        let mut count = 0;
        ops::for_each(a, |item| ops::equals(&item, b).map(|is_equal| count += usize::from(is_equal)))?;
        Ok(count)
    }

    fn indexOf(a: &V, b: &V) -> R<usize> {
        let (iterator, mut index) = (ops::iter(a)?, 0);
        while let Some(item) = ops::next(&iterator)? {
            if ops::equals(&item, b)? {
                return Ok(index);
            }
            index += 1;
        }
        bail!(ValueError, "sequence.index(x): x not in sequence")
    }

    fn getitem(a: &V, b: &V) -> R<V> {
        ops::get_item(a, b)
    }

    fn setitem(a: &V, b: &V, c: V) -> R<()> {
        ops::set_item(a, b, c)
    }

    fn delitem(a: &V, b: &V) -> R<()> {
        ops::delete_item(a, b)
    }

    fn length_hint(obj: &V, #[default(0)] default: isize) -> R<isize> {
        ops::length_hint(obj, default as usize).map(|hint| hint as isize)
    }

    fn call(args: Args) -> R<V> {
        let (callee, args) =
            args.split_first().ok_or_else(|| error!(TypeError, "call expected at least 1 argument, got 0"))?;
        ops::call_with(callee, args)
    }

    fn _compare_digest(a: &V, b: &V) -> R<bool> {
        if let (Some(a), Some(b)) = (a.downcast::<Str>(), b.downcast::<Str>()) {
            if !a.is_ascii() || !b.is_ascii() {
                bail!(TypeError, "comparing strings with non-ASCII characters is not supported");
            }
            return Ok(equal_in_constant_time(a.bytes(), b.bytes()));
        } else if Buffer::try_new(a)?.or(Buffer::try_new(b)?).is_none() {
            let (a, b) = (a.class_name(), b.class_name());
            bail!(TypeError, "unsupported operand types(s) or combination of types: '{a}' and '{b}'");
        }
        Ok(equal_in_constant_time(&Buffer::new(a)?, &Buffer::new(b)?))
    }
}
