//! The instruction set, declared once.

use serde::{Deserialize, Serialize};

use crate::operand::{CellSlot, ChildId, ConstId, Label, NameId, Operand, Reg, Src, Srcs, Targets};

/// Declares [`Instr`]. Each field is `name: Role(Type)`, where the role is a variant of [`Operand`].
macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $role:ident($ty:ty)),* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Instr {
            $($(#[$doc])* $name { $($field: $ty),* },)*
        }

        impl Instr {
            pub fn mnemonic(&self) -> &'static str {
                match self {
                    $(Instr::$name { .. } => stringify!($name),)*
                }
            }

            /// Visits the fields in the order of their declaration.
            pub fn for_each_operand(&mut self, mut visit: impl FnMut(Operand<'_>)) {
                match self {
                    $(Instr::$name { $($field),* } => { $(visit(Operand::$role($field));)* })*
                }
            }
        }
    };
}

instructions! {
    Move { dst: Write(Reg), src: Read(Src) }
    /// For a constant that has no register of its own.
    LoadConst { dst: Write(Reg), constant: Const(ConstId) }
    /// Empties a temporary, or unbinds a local whether or not it was bound.
    Clear { reg: InPlace(Reg) }
    /// Raises `UnboundLocalError` if the local is unbound.
    CheckBound { local: InPlace(Reg) }

    LoadGlobal { dst: Write(Reg), name: Name(NameId) }
    StoreGlobal { name: Name(NameId), value: Read(Src) }
    DeleteGlobal { name: Name(NameId) }
    /// Module and class bodies: looks in the frame's namespace, then the globals, then the builtins.
    LoadName { dst: Write(Reg), name: Name(NameId) }
    StoreName { name: Name(NameId), value: Read(Src) }
    DeleteName { name: Name(NameId) }

    /// Wraps the local's value, or its absence, in a new cell. These open a body, one for each shared local.
    MakeCell { local: InPlace(Reg) }
    LoadCell { dst: Write(Reg), cell: Cell(CellSlot) }
    StoreCell { cell: Cell(CellSlot), value: Read(Src) }
    /// Empties the cell. An empty one is a `NameError` or `UnboundLocalError`.
    DeleteCell { cell: Cell(CellSlot) }
    /// Class bodies: looks for the variable's name in the namespace, then in the cell.
    LoadNameOrCell { dst: Write(Reg), cell: Cell(CellSlot) }

    Unary { op: Immediate(UnaryOp), dst: Write(Reg), value: Read(Src) }
    /// For `x += y` on a local, `dst` and `left` are that local, which lets strings grow in place.
    Binary { op: Immediate(BinaryOp), in_place: Immediate(bool), dst: Write(Reg), left: Read(Src), right: Read(Src) }
    Compare { op: Immediate(CompareOp), dst: Write(Reg), left: Read(Src), right: Read(Src) }

    LoadAttr { dst: Write(Reg), object: Read(Src), name: Name(NameId) }
    StoreAttr { object: Read(Src), name: Name(NameId), value: Read(Src) }
    /// Puts a function and its receiver in two temporaries, or the attribute in `callee` and nothing in `receiver`.
    /// Both count as occupied until a `Call` with `method` set takes them.
    LoadMethod { callee: Write(Reg), receiver: Write(Reg), object: Read(Src), name: Name(NameId) }
    /// `super().name` in a method, as `LoadMethod`. The list is: the global `super`, `__class__`, the first argument.
    /// The receiver goes in the temporary after `callee`.
    LoadSuperMethod { callee: Write(Reg), parts: ReadList(Srcs), name: Name(NameId) }
    GetItem { dst: Write(Reg), object: Read(Src), key: Read(Src) }
    SetItem { object: Read(Src), key: Read(Src), value: Read(Src) }
    /// `object[start:stop]`, with `None` for a missing bound.
    GetSlice { dst: Write(Reg), object: Read(Src), start: Read(Src), stop: Read(Src) }

    BuildTuple { dst: Write(Reg), items: ReadList(Srcs) }
    BuildList { dst: Write(Reg), items: ReadList(Srcs) }
    /// List comprehensions and long or starred displays. `list` is exactly a list.
    ListAppend { list: InPlace(Reg), value: Read(Src) }
    /// Draws all the items, then assigns them from left to right.
    Unpack { source: Read(Src), targets: WriteList(Targets) }
    /// As `Unpack`; the target at index `star` gets a list.
    UnpackStarred { source: Read(Src), targets: WriteList(Targets), star: Immediate(u16) }
    /// One field of an f-string. `spec` is `None` when there is none.
    Format { conversion: Immediate(Conversion), dst: Write(Reg), value: Read(Src), spec: Read(Src) }

    /// With `method`, the first argument is the `receiver` of a `LoadMethod`. With `keywords`, the list ends with a
    /// constant tuple of names, which belong to the last arguments before it.
    Call { method: Immediate(bool), keywords: Immediate(bool), dst: Write(Reg), callee: Read(Src), args: ReadList(Srcs) }
    /// Captures the cells that the child's [`Code::captures`](crate::Code::captures) lists.
    MakeFunction { dst: Write(Reg), child: Child(ChildId) }
    SetFunctionPart { part: Immediate(FunctionPart), function: InPlace(Reg), value: Read(Src) }
    /// Gives the cell itself. A class body returns its `__class__` cell, and stores it as `__classcell__`.
    LoadCellObject { dst: Write(Reg), cell: Cell(CellSlot) }
    /// An operation that no tier specialises by type. Those with no result write `None`, and do not occupy `dst`.
    Intrinsic { op: Immediate(Intrinsic), dst: Write(Reg), args: ReadList(Srcs) }

    Jump { target: Jump(Label) }
    /// The backward jump, where signals are noticed and a running loop can change tier.
    Loop { header: Jump(Label) }
    /// Jumps if the value's truth is `when`.
    JumpIf { when: Immediate(bool), value: Read(Src), target: Jump(Label) }
    /// Jumps if the truth of the comparison is `when`.
    JumpIfCompare { op: Immediate(CompareOp), when: Immediate(bool), left: Read(Src), right: Read(Src), target: Jump(Label) }
    GetIter { dst: Write(Reg), iterable: Read(Src) }
    /// Writes the next item. At the end it clears `iterator`, a temporary, leaves `dst` alone and jumps.
    ForNext { dst: Write(Reg), iterator: InPlace(Reg), done: Jump(Label) }
    Return { value: Read(Src) }

    /// `raise exception`, where it may be a class.
    Raise { exception: Read(Src) }
    RaiseFrom { exception: Read(Src), cause: Read(Src) }
    /// A bare `raise`.
    RaiseHandled {}
    /// Lets an exception that a handler received go on its way, adding no traceback entry.
    Reraise { exception: Read(Src) }
    /// Makes `exception` the one being handled, and keeps the previous one (or `None`) in `saved`.
    PushHandled { saved: Write(Reg), exception: Read(Src) }
    PopHandled { saved: Read(Src) }
    /// Looks up `__enter__` and `__exit__` (or the async pair), keeps the bound exit, and calls the first.
    EnterWith { is_async: Immediate(bool), exit: Write(Reg), dst: Write(Reg), manager: Read(Src) }

    /// Suspends. What is sent in goes to `dst`. In an async generator this is the `yield` that the consumer sees.
    Yield { dst: Write(Reg), value: Read(Src) }
    /// `yield from` and `await`: runs the iterator, a temporary, to its end, clears it, and writes its result.
    Delegate { dst: Write(Reg), iterator: InPlace(Reg) }
}

const _: () = assert!(size_of::<Instr>() == 12);

impl Instr {
    /// Where the instruction can jump to, exceptions aside.
    pub fn target(mut self) -> Option<Label> {
        let mut target = None;
        self.for_each_operand(|operand| {
            if let Operand::Jump(label) = operand {
                target = Some(*label);
            }
        });
        target
    }

    pub fn falls_through(self) -> bool {
        use Instr::*;
        !matches!(
            self,
            Jump { .. }
                | Loop { .. }
                | Return { .. }
                | Raise { .. }
                | RaiseFrom { .. }
                | RaiseHandled {}
                | Reraise { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum UnaryOp {
    Neg,
    Pos,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    MatMul,
    TrueDiv,
    FloorDiv,
    Mod,
    Pow,
    LShift,
    RShift,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum CompareOp {
    Lt,
    Le,
    Eq,
    Ne,
    Gt,
    Ge,
    Is,
    IsNot,
    In,
    NotIn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum Conversion {
    None,
    Str,
    Repr,
    Ascii,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum FunctionPart {
    /// A tuple.
    Defaults,
    /// A dict.
    KeywordDefaults,
    /// A tuple of names and values, alternating.
    Annotations,
}

/// The operations of [`Instr::Intrinsic`], each with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum Intrinsic {
    /// `(key, value, ...)`
    BuildDict,
    /// `(item, ...)`
    BuildSet,
    /// `(start, stop, step)`
    BuildSlice,
    /// `(str, ...)`: the pieces of an f-string.
    Concat,
    /// `(list)`
    ListToTuple,
    /// `(list, iterable)`, no result.
    ListExtend,
    /// `(set, item)`, no result.
    SetAdd,
    /// `(set, iterable)`, no result.
    SetUpdate,
    /// `(dict, mapping)`, no result: `{**mapping}`.
    DictUpdate,
    /// `(dict, mapping, callee)`, no result: `callee(**mapping)`, which refuses a repeated key.
    KeywordsUpdate,
    /// `(callee, iterable, dict or None)`
    CallSpread,
    /// `(object, name)`, no result.
    DeleteAttr,
    /// `(object, key)`, no result.
    DeleteItem,
    /// `(name, fromlist, level)`
    Import,
    /// `(module, name)`
    ImportFrom,
    /// `(module)`, no result.
    ImportStar,
    /// `()`: the builtin `__build_class__`.
    LoadBuildClass,
    /// `()`: the class `AssertionError`.
    LoadAssertionError,
    /// `()`, no result: gives the namespace an `__annotations__` if it has none.
    SetupAnnotations,
    /// `(value)`, no result: an expression statement at the prompt.
    Display,
    /// `(exception, class or tuple)`: a bool.
    ExceptionMatches,
    /// `(exception or None, class or tuple)`: the tuple `(match, rest)` for `except*`, with `None` for an empty part.
    /// A match becomes the exception being handled.
    SplitExceptionGroup,
    /// `(original, list)`: what to raise after `except*`, or `None`. The list holds what the clauses raised, then
    /// the unmatched rest or `None`.
    MergeExceptionGroups,
    /// `(exit, exception)`: calls `exit(type, exception, traceback)`.
    ExitWith,
    /// `(iterable)`: the iterator for `yield from`.
    GetYieldFromIter,
    /// `(value, origin)`: the iterator for `await`. The origin is 0, 1 for `__aenter__` or 2 for `__aexit__`.
    GetAwaitable,
    /// `(iterable)`
    GetAsyncIter,
    /// `(async iterator)`: the iterator that awaits its next item.
    GetAsyncNext,
    /// `(exception)`: whether it is a `StopAsyncIteration`.
    IsStopAsyncIteration,
    /// `(subject, measures)`: -1 unless it is a sequence to `match`. Otherwise its length if `measures`, or 0.
    MatchSequence,
    /// `(subject, measures)`: the same for a mapping.
    MatchMapping,
    /// `(subject, tuple of keys)`: a tuple of their values, or `None`.
    MatchKeys,
    /// `(subject, class, positional count, tuple of names)`: a tuple of the attributes, or `None`.
    MatchClass,
}

impl Intrinsic {
    pub fn has_result(self) -> bool {
        use Intrinsic::*;
        !matches!(
            self,
            ListExtend
                | SetAdd
                | SetUpdate
                | DictUpdate
                | KeywordsUpdate
                | DeleteAttr
                | DeleteItem
                | ImportStar
                | SetupAnnotations
                | Display
        )
    }
}
