//! Code that is legal but almost surely a mistake, for which CPython gives a `SyntaxWarning`.

use brevi_bytecode::Constant;
use ruff_python_ast::{CmpOp, Expr, ExprCompare, ExprContext, StmtAssert};

use crate::fold::Folder;

const HINT: &str = "perhaps you missed a comma?";

pub(crate) fn assertion(assertion: &StmtAssert) -> Option<String> {
    let is_always_true = assertion.test.as_tuple_expr().is_some_and(|tuple| !tuple.is_empty());
    is_always_true.then(|| "assertion is always true, perhaps remove parentheses?".to_owned())
}

pub(crate) fn expression(expr: &Expr, folder: &Folder<'_>) -> Option<String> {
    match expr {
        Expr::Compare(comparison) => identity_test(comparison, folder),
        Expr::Call(call) => {
            let callee = evident_class(&call.func, folder).filter(|&class| class != "function")?;
            Some(format!("'{callee}' object is not callable; {HINT}"))
        }
        Expr::Subscript(item) if item.ctx == ExprContext::Load => match evident_class(&item.value, folder)? {
            "dict" => None,
            sequence @ ("str" | "bytes" | "tuple" | "list") => {
                let index = evident_class(&item.slice, folder).filter(|&class| !matches!(class, "int" | "bool"))?;
                Some(format!("{sequence} indices must be integers or slices, not {index}; {HINT}"))
            }
            other => Some(format!("'{other}' object is not subscriptable; {HINT}")),
        },
        _ => None,
    }
}

fn identity_test(comparison: &ExprCompare, folder: &Folder<'_>) -> Option<String> {
    let is_literal =
        |expr| !matches!(folder.value(expr), None | Some(Constant::None | Constant::Ellipsis | Constant::Bool(_)));
    let lefts = std::iter::once(&*comparison.left).chain(&comparison.comparators);
    comparison.ops.iter().zip(lefts.zip(&comparison.comparators)).find_map(|(op, (left, right))| {
        let (written, meant) = match op {
            CmpOp::Is => ("is", "=="),
            CmpOp::IsNot => ("is not", "!="),
            _ => return None,
        };
        (is_literal(left) || is_literal(right))
            .then(|| format!("\"{written}\" with a literal. Did you mean \"{meant}\"?"))
    })
}

/// The class of the expression's value, where its form alone tells.
fn evident_class(expr: &Expr, folder: &Folder<'_>) -> Option<&'static str> {
    Some(match expr {
        Expr::Tuple(_) => "tuple",
        Expr::List(_) | Expr::ListComp(_) => "list",
        Expr::Dict(_) | Expr::DictComp(_) => "dict",
        Expr::Set(_) | Expr::SetComp(_) => "set",
        Expr::Generator(_) => "generator",
        Expr::Lambda(_) => "function",
        Expr::FString(_) => "str",
        _ => match folder.value(expr)? {
            Constant::None => "NoneType",
            Constant::Ellipsis => "ellipsis",
            Constant::Bool(_) => "bool",
            Constant::Int(_) | Constant::BigInt(_) => "int",
            Constant::Float(_) => "float",
            Constant::Complex(..) => "complex",
            Constant::Str(_) => "str",
            Constant::Bytes(_) => "bytes",
            Constant::Tuple(_) => "tuple",
            Constant::FrozenSet(_) => "frozenset",
        },
    })
}
