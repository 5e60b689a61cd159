//! The special methods, which each class resolves once and keeps in a table.

use brevi_bytecode::{BinaryOp, CompareOp};

use crate::{Immortal, Str};

macro_rules! specials {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Special { $($variant),* }

        const NAMES: &[&str] = &[$(concat!("__", $name, "__")),*];
    };
}

specials! {
    New "new" Init "init" Del "del" Call "call" Repr "repr" Str "str" Format "format" Hash "hash" Bool "bool"
    GetAttribute "getattribute" GetAttr "getattr" SetAttr "setattr" DelAttr "delattr"
    Get "get" Set "set" Delete "delete" InstanceCheck "instancecheck" SubclassCheck "subclasscheck"
    Len "len" GetItem "getitem" SetItem "setitem" DelItem "delitem" Contains "contains" Missing "missing"
    Iter "iter" Next "next" Await "await" AIter "aiter" ANext "anext"
    Enter "enter" Exit "exit" AEnter "aenter" AExit "aexit"
    Index "index" Int "int" Float "float" Abs "abs" Round "round" Neg "neg" Pos "pos" Invert "invert"
    Lt "lt" Le "le" Eq "eq" Ne "ne" Gt "gt" Ge "ge"
    Add "add" RAdd "radd" IAdd "iadd" Sub "sub" RSub "rsub" ISub "isub" Mul "mul" RMul "rmul" IMul "imul"
    MatMul "matmul" RMatMul "rmatmul" IMatMul "imatmul" TrueDiv "truediv" RTrueDiv "rtruediv" ITrueDiv "itruediv"
    FloorDiv "floordiv" RFloorDiv "rfloordiv" IFloorDiv "ifloordiv" Mod "mod" RMod "rmod" IMod "imod"
    Pow "pow" RPow "rpow" IPow "ipow" LShift "lshift" RLShift "rlshift" ILShift "ilshift"
    RShift "rshift" RRShift "rrshift" IRShift "irshift" And "and" RAnd "rand" IAnd "iand"
    Or "or" ROr "ror" IOr "ior" Xor "xor" RXor "rxor" IXor "ixor" DivMod "divmod" RDivMod "rdivmod"
}

/// An operator's three methods and its spelling.
#[derive(Clone, Copy)]
pub struct Operator {
    pub left: Special,
    pub right: Special,
    pub in_place: Special,
    pub symbol: &'static str,
}

impl Special {
    pub const COUNT: usize = NAMES.len();

    pub fn name(self) -> &'static Str {
        static INTERNED: [Immortal<Str>; Special::COUNT] = [const { Immortal::new() }; Special::COUNT];
        INTERNED[self as usize].get_or_init(|| Str::intern(NAMES[self as usize]))
    }

    /// Whether CPython's builtin types implement the method of this name as a slot wrapper.
    pub(crate) fn is_slot(name: &str) -> bool {
        use Special::*;
        let plain = [Format, InstanceCheck, SubclassCheck, Missing, Enter, Exit, AEnter, AExit, Round];
        name.starts_with("__") && NAMES.contains(&name) && !plain.iter().any(|&special| NAMES[special as usize] == name)
    }

    pub fn operator(op: BinaryOp) -> Operator {
        use Special::*;
        let (left, right, in_place, symbol) = match op {
            BinaryOp::Add => (Add, RAdd, IAdd, "+"),
            BinaryOp::Sub => (Sub, RSub, ISub, "-"),
            BinaryOp::Mul => (Mul, RMul, IMul, "*"),
            BinaryOp::MatMul => (MatMul, RMatMul, IMatMul, "@"),
            BinaryOp::TrueDiv => (TrueDiv, RTrueDiv, ITrueDiv, "/"),
            BinaryOp::FloorDiv => (FloorDiv, RFloorDiv, IFloorDiv, "//"),
            BinaryOp::Mod => (Mod, RMod, IMod, "%"),
            BinaryOp::Pow => (Pow, RPow, IPow, "**"),
            BinaryOp::LShift => (LShift, RLShift, ILShift, "<<"),
            BinaryOp::RShift => (RShift, RRShift, IRShift, ">>"),
            BinaryOp::And => (And, RAnd, IAnd, "&"),
            BinaryOp::Or => (Or, ROr, IOr, "|"),
            BinaryOp::Xor => (Xor, RXor, IXor, "^"),
        };
        Operator { left, right, in_place, symbol }
    }

    /// The method of a rich comparison, the one tried on the other operand, and its spelling.
    pub fn comparison(op: CompareOp) -> (Special, Special, &'static str) {
        use Special::*;
        match op {
            CompareOp::Lt => (Lt, Gt, "<"),
            CompareOp::Le => (Le, Ge, "<="),
            CompareOp::Eq => (Eq, Eq, "=="),
            CompareOp::Ne => (Ne, Ne, "!="),
            CompareOp::Gt => (Gt, Lt, ">"),
            CompareOp::Ge => (Ge, Le, ">="),
            CompareOp::Is | CompareOp::IsNot | CompareOp::In | CompareOp::NotIn => unreachable!("{op:?} is not rich"),
        }
    }
}
