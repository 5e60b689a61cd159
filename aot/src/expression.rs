//! The Rust expression for each value and instruction.

use brevi_ir::{BinaryOp, FloatCondition, Function, IntCondition, Op, Place, Type, UnaryOp, Value, Width};

pub(crate) fn operand(function: &Function, value: Value) -> String {
    match (function.op(value), function.ty(value)) {
        (&Op::Constant(bits), Type::I64) if (bits as i64) < 0 => format!("({}i64)", bits as i64),
        (&Op::Constant(bits), Type::I64) => format!("{bits}i64"),
        (&Op::Constant(bits), Type::F64) => format!("f64::from_bits({bits:#x})"),
        (&Op::Constant(bits), Type::Bool) => (bits != 0).to_string(),
        (Op::Link(index), _) => format!("link({}, {index})", function.params()[0]),
        (Op::RecordAddress, _) => "record".into(),
        (Op::ScratchAddress, _) => "scratch".into(),
        _ => value.to_string(),
    }
}

pub(crate) fn list<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(", ")
}

pub(crate) fn instruction(function: &Function, value: Value) -> String {
    let text = |value| operand(function, value);
    let suffix = |place: Place| if place.region == brevi_ir::Region::VOLATILE { "volatile" } else { "unaligned" };
    let pointer = |place: Place| format!("at::<{}>({}, {})", place.width, text(place.address), place.offset);
    match *function.op(value) {
        Op::Unary(op, a) => unary(op, &text(a)),
        Op::Binary(op, a, b) => binary(op, &text(a), &text(b)),
        Op::IntCompare(condition, a, b) => int_compare(condition, &text(a), &text(b)),
        Op::FloatCompare(condition, a, b) => format!("{} {} {}", text(a), float_operator(condition), text(b)),
        Op::Select(condition, a, b) => format!("if {} {{ {} }} else {{ {} }}", text(condition), text(a), text(b)),
        Op::Load(place) => format!("{}.read_{}(){}", pointer(place), suffix(place), if_narrow(place.width, " as i64")),
        Op::Store(place, stored) => {
            format!("{}.write_{}({}{})", pointer(place), suffix(place), text(stored), if_narrow(place.width, " as _"))
        }
        Op::Call(ref call) if call.state.is_none() => {
            let params = list(&call.args, |&arg| function.ty(arg).to_string());
            let result = call.result.map_or(String::new(), |ty| format!(" -> {ty}"));
            let args = list(&call.args, |&arg| text(arg));
            format!("transmute::<*const (), extern \"C\" fn({params}){result}>({} as _)({args})", text(call.target))
        }
        _ => format!("compile_error!(\"{value} is not lowered\")"),
    }
}

fn if_narrow(width: Width, text: &str) -> &str {
    if width.bytes() < 8 { text } else { "" }
}

fn unary(op: UnaryOp, a: &str) -> String {
    match op {
        UnaryOp::Clz => format!("{a}.leading_zeros() as i64"),
        UnaryOp::Popcount => format!("{a}.count_ones() as i64"),
        UnaryOp::Not => format!("!{a}"),
        UnaryOp::FNeg => format!("-{a}"),
        UnaryOp::FAbs => format!("{a}.abs()"),
        UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc => format!("{op}({a})"),
        UnaryOp::Nearest => format!("rint({a})"),
        UnaryOp::IntToFloat => format!("{a} as f64"),
        UnaryOp::FloatToInt | UnaryOp::BoolToInt => format!("{a} as i64"),
        UnaryOp::FloatToBits => format!("{a}.to_bits() as i64"),
        UnaryOp::BitsToFloat => format!("f64::from_bits({a} as u64)"),
    }
}

fn binary(op: BinaryOp, a: &str, b: &str) -> String {
    match op {
        BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul => format!("{a}.wrapping_{op}({b})"),
        BinaryOp::And => format!("{a} & {b}"),
        BinaryOp::Or => format!("{a} | {b}"),
        BinaryOp::Xor => format!("{a} ^ {b}"),
        BinaryOp::Shl => format!("{a}.wrapping_shl({b} as u32)"),
        BinaryOp::Shr => format!("({a} as u64).wrapping_shr({b} as u32) as i64"),
        BinaryOp::Sar => format!("{a}.wrapping_shr({b} as u32)"),
        BinaryOp::Rotl => format!("{a}.rotate_left({b} as u32)"),
        BinaryOp::Rotr => format!("{a}.rotate_right({b} as u32)"),
        BinaryOp::SDiv => format!("{a}.checked_div({b}).unwrap_unchecked()"),
        BinaryOp::SRem => format!("{a}.checked_rem({b}).unwrap_unchecked()"),
        BinaryOp::UDiv => format!("({a} as u64).checked_div({b} as u64).unwrap_unchecked() as i64"),
        BinaryOp::URem => format!("({a} as u64).checked_rem({b} as u64).unwrap_unchecked() as i64"),
        BinaryOp::UMulHi => format!("(({a} as u64 as u128 * {b} as u64 as u128) >> 64) as i64"),
        BinaryOp::SMulHi => format!("(({a} as i128 * {b} as i128) >> 64) as i64"),
        BinaryOp::AddOverflows => format!("{a}.overflowing_add({b}).1"),
        BinaryOp::SubOverflows => format!("{a}.overflowing_sub({b}).1"),
        BinaryOp::MulOverflows => format!("{a}.overflowing_mul({b}).1"),
        BinaryOp::FAdd => format!("{a} + {b}"),
        BinaryOp::FSub => format!("{a} - {b}"),
        BinaryOp::FMul => format!("{a} * {b}"),
        BinaryOp::FDiv => format!("{a} / {b}"),
        BinaryOp::Copysign => format!("{a}.copysign({b})"),
    }
}

fn int_compare(condition: IntCondition, a: &str, b: &str) -> String {
    use IntCondition::{Eq, Ge, Gt, Le, Lt, Ne, UGe, UGt, ULe, ULt};
    let operator = match condition {
        Eq => "==",
        Ne => "!=",
        Lt | ULt => "<",
        Le | ULe => "<=",
        Gt | UGt => ">",
        Ge | UGe => ">=",
    };
    match condition {
        ULt | ULe | UGt | UGe => format!("({a} as u64) {operator} ({b} as u64)"),
        _ => format!("{a} {operator} {b}"),
    }
}

fn float_operator(condition: FloatCondition) -> &'static str {
    match condition {
        FloatCondition::Eq => "==",
        FloatCondition::Ne => "!=",
        FloatCondition::Lt => "<",
        FloatCondition::Le => "<=",
        FloatCondition::Gt => ">",
        FloatCondition::Ge => ">=",
    }
}
