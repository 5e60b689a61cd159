//! Builtins that expand to IR, and direct calls of the others.

use brevi_bytecode::{BinaryOp, CompareOp};
use brevi_ir::{IntCondition, Region, UnaryOp, Width};
use brevi_runtime::interpreter::access::Access;
use brevi_runtime::objects::bytes::BYTE_ARRAY;
use brevi_runtime::objects::dict::DICT;
use brevi_runtime::objects::list::LIST;
use brevi_runtime::tier::{Blueprint, Link};
use brevi_runtime::value::encoding;
use brevi_runtime::{Builtin, Class, Def, Kind, Object, Str, V};

use super::calls::Names;
use super::items::SEQUENCES;
use crate::machine::memory::QUIET;
use crate::machine::{Flow, Kinds, NodeId, Range, Translator};

const INT: Kinds = Kinds::of(Kind::SmallInt);
const BOOL: Kinds = Kinds::of(Kind::Bool);
const FLOAT: Kinds = Kinds::of(Kind::Float);
const STR: Kinds = Kinds::of(Kind::Str);
const LIST_KIND: Kinds = Kinds::of(Kind::List);

/// Builtins that run no Python code and change nothing that compiled code reads, when every argument but the
/// receiver is an exact number, string or bytes. Each has the kinds of its result.
const QUIET_BUILTINS: &[(&str, &[&str], Kinds)] = &[
    ("str", &["startswith", "endswith", "isdigit", "isalpha", "isalnum", "isspace", "isupper", "islower"], BOOL),
    (
        "str",
        &["lower", "upper", "strip", "lstrip", "rstrip", "replace", "ljust", "rjust", "zfill", "capitalize", "title"],
        STR,
    ),
    ("str", &["find", "rfind", "index", "count"], INT),
    ("str", &["split", "rsplit", "splitlines"], LIST_KIND),
    ("str", &["partition", "rpartition"], Kinds::of(Kind::Tuple)),
    ("int", &["bit_length", "bit_count"], INT),
    (
        "math",
        &["tan", "atan", "atan2", "asin", "acos", "tanh", "hypot", "log", "log2", "log10", "pow", "fmod", "copysign"],
        FLOAT,
    ),
    ("int", &["__new__"], Kinds::INTS),
    ("float", &["__new__"], FLOAT),
    ("math", &["gcd", "isqrt"], Kinds::INTS),
    ("builtins", &["round", "pow"], Kinds::ANY),
    ("builtins", &["chr"], STR),
    ("builtins", &["ord"], INT),
    ("_random.Random", &["random"], FLOAT),
    ("_random.Random", &["getrandbits"], Kinds::INTS),
];

/// The module or class that defines a builtin.
fn home(def: &Def, owner: Option<&V>) -> String {
    let defines = |class: &Class| {
        class
            .lookup(&Str::intern(def.signature.name))
            .is_some_and(|own| own.downcast::<Builtin>().is_some_and(|own| std::ptr::eq(own.def, def)))
    };
    match owner {
        Some(owner) => owner
            .downcast::<Class>()
            .map_or_else(|| owner.downcast::<Str>().map(Str::to_string), |class| Some(class.def().name.to_owned())),
        None => [&LIST, &DICT, &BYTE_ARRAY]
            .into_iter()
            .find(|class| defines(class.class()))
            .map(|class| class.name.to_owned()),
    }
    .unwrap_or_default()
}

/// A call's arguments, with the kinds that each has had.
struct Arguments {
    nodes: Vec<NodeId>,
    kinds: Vec<Kinds>,
}

impl Translator<'_> {
    /// `receiver` is what the builtin is bound to, which the site's profile does not cover.
    fn arguments(&mut self, receiver: Option<NodeId>, args: &[NodeId]) -> Arguments {
        let is_call = matches!(self.step().instr, brevi_bytecode::Instr::Call { .. });
        let seen = args
            .iter()
            .enumerate()
            .map(|(index, &arg)| if is_call { self.expected(index.min(1), arg) } else { self.kinds(arg) });
        Arguments {
            kinds: receiver.map(|it| self.kinds(it)).into_iter().chain(seen).collect(),
            nodes: receiver.iter().chain(args).copied().collect(),
        }
    }

    pub(super) fn call_builtin(
        &mut self,
        def: &'static Def,
        owner: Option<&V>,
        receiver: Option<NodeId>,
        args: &[NodeId],
        names: Names<'_>,
    ) -> Flow<NodeId> {
        let (home, name, args) = (home(def, owner), def.signature.name, self.arguments(receiver, args));
        let may_expand = names.is_none() && self.is_optimistic();
        if may_expand && let Some(result) = self.expand(&home, name, &args)? {
            return Ok(result);
        }
        let quiet =
            QUIET_BUILTINS.iter().find(|(own, names, _)| *own == home && names.contains(&name)).filter(|_| may_expand);
        // The first argument is exempt if it is the class to construct, or a native object that holds no other.
        let is_own_class =
            |t: &Self| t.known_value(args.nodes[0]).zip(owner).is_some_and(|(class, owner)| class.is(owner));
        let skipped = usize::from(home.starts_with('_') || (name == "__new__" && is_own_class(self)));
        let is_simple = |kinds: &Kinds| kinds.is_within(Kinds::NUMBERS) || kinds.is(Kind::Str) || kinds.is(Kind::Bytes);
        let quiet = quiet.filter(|_| args.kinds.iter().skip(skipped).all(is_simple));
        if quiet.is_some() {
            for (&arg, &kinds) in args.nodes.iter().zip(&args.kinds).skip(skipped) {
                self.guard_numbers(arg, kinds)?;
            }
        }
        let ([array, len], names, target) =
            (self.value_array(&args.nodes), self.names_word(names), self.link(Link::Builtin(def)));
        Ok(match quiet {
            Some(&(_, _, kinds)) => self.call_quietly(target, &[array, len, names], QUIET, kinds),
            None => self.call_python(target, &[array, len, names], &args.nodes, Kinds::ANY),
        })
    }

    fn expand(&mut self, home: &str, name: &str, Arguments { nodes, kinds }: &Arguments) -> Flow<Option<NodeId>> {
        let are_reals = kinds.iter().all(|kinds| kinds.is_within(Kinds::REALS));
        let sized = SEQUENCES | Kinds::any_of(&[Kind::Dict, Kind::Set]);
        let could_be = |kind| kinds.first().is_some_and(|&kinds| kinds.is(kind) || kinds == Kinds::ANY);
        Ok(Some(match (home, name, nodes.as_slice()) {
            ("builtins", "len", &[value]) if kinds[0].is_within(sized) && kinds[0].count() <= 3 => {
                self.by_kind(value, kinds[0], &|t, kind| {
                    let len = t.len(value, kind);
                    Ok(t.int(len, Range::LENGTH))
                })?
            }
            ("builtins", "abs", &[value]) if are_reals => {
                self.by_kind(value, kinds[0], &|t, kind| Ok(t.absolute(value, kind)))?
            }
            ("builtins", "min" | "max", [first, rest @ ..]) if are_reals && (1..=3).contains(&rest.len()) => {
                let op = if name == "min" { CompareOp::Lt } else { CompareOp::Gt };
                self.extreme(op, *first, kinds[0], rest, &kinds[1..])?
            }
            ("builtins", "divmod", &[a, b]) if kinds.iter().all(|kinds| kinds.is(Kind::SmallInt)) => {
                self.guard_int(a)?;
                self.guard_int(b)?;
                let parts = [BinaryOp::FloorDiv, BinaryOp::Mod]
                    .map(|op| self.int_binary(op, a, b).expect("the call is optimistic"));
                self.tuple(&parts)
            }
            ("builtins", "isinstance", &[value, classes]) => return self.is_instance(value, kinds[0], classes),
            ("builtins", "ord", &[text]) if kinds[0].is(Kind::Str) => {
                self.guard_kind(text, Kind::Str)?;
                let word = self.word(text);
                let size = self.load(word, Str::SIZE_OFFSET, Region::IMMUTABLE);
                let is_ascii_character = self.b.icmp_imm(IntCondition::Eq, size, 1);
                self.guard(is_ascii_character);
                let code = self.b.load(Width::U8, word, Str::BYTES_OFFSET as i32, Region::IMMUTABLE);
                self.int(code, Range::BYTE)
            }
            ("builtins", "round", &[value]) if kinds[0].is(Kind::Float) => {
                self.round(value, kinds[0], UnaryOp::Nearest)?
            }
            ("math", "floor", &[value]) if are_reals => self.round(value, kinds[0], UnaryOp::Floor)?,
            ("math", "ceil", &[value]) if are_reals => self.round(value, kinds[0], UnaryOp::Ceil)?,
            ("math", "sqrt" | "fabs" | "sin" | "cos" | "exp" | "log", &[value]) if are_reals => {
                let value = self.guard_real(value, kinds[0])?;
                let result = self.math(name, value);
                self.float(result)
            }
            ("list", "append", &[list, value]) if could_be(Kind::List) => {
                self.guard_kind(list, Kind::List)?;
                self.append_to_list(list, value);
                self.stored()
            }
            ("list", "pop", &[list]) if could_be(Kind::List) => {
                self.guard_kind(list, Kind::List)?;
                let item = self.pop_from_list(list);
                self.state.outcome = Some(item);
                item
            }
            ("bytearray", "append", &[bytes, value]) if could_be(Kind::ByteArray) && kinds[1].is(Kind::SmallInt) => {
                self.guard_kind(bytes, Kind::ByteArray)?;
                self.append_to_bytes(bytes, value)?;
                self.stored()
            }
            ("dict", "get", &[dict, key, ref default @ ..]) if could_be(Kind::Dict) && default.len() <= 1 => {
                self.guard_kind(dict, Kind::Dict)?;
                let (found, default) =
                    (self.look_up(dict, key), default.first().copied().unwrap_or_else(|| self.none()));
                let word = self.word(found);
                let is_absent = self.is_word(word, encoding::UNBOUND);
                self.either(
                    |t| t.split(is_absent),
                    |_| Ok(default),
                    |t| {
                        t.narrow(found, Kinds::ANY);
                        Ok(found)
                    },
                )?
            }
            ("tuple", "__new__", &[class, items]) => return Ok(self.tuple_of_class(class, items)),
            ("object", "__setattr__", &[object, name, value]) => {
                return Ok(self.set_plain_attribute(object, name, value));
            }
            _ => return Ok(None),
        }))
    }

    /// Calls of builtin classes.
    pub(super) fn expand_class(&mut self, class: &Class, args: &[NodeId]) -> Flow<Option<NodeId>> {
        let Arguments { kinds, .. } = self.arguments(None, args);
        let are_all = |allowed: Kinds| kinds.iter().all(|kinds| kinds.is_within(allowed));
        Ok(Some(match (class.def().name, args) {
            _ if !self.is_optimistic() => return Ok(None),
            ("range", [_] | [_, _] | [_, _, _]) if are_all(INT) => self.range(args)?,
            ("int", &[value]) if are_all(Kinds::REALS) => self.round(value, kinds[0], UnaryOp::Trunc)?,
            ("float", &[value]) if are_all(Kinds::REALS) => self.by_kind(value, kinds[0], &|t, kind| {
                let real = t.real(value);
                Ok(if kind == Kind::Float { value } else { t.float(real) })
            })?,
            ("float", &[text])
                if let Some(infinity) = self.known_value(text).and_then(|text| spelled_infinity(&text)) =>
            {
                self.constant(&infinity)
            }
            ("bool", &[value])
                if !kinds[0].has(Kind::Instance)
                    && !kinds[0].has(Kind::Native)
                    && let Some(truth) = self.plain_truth(value, kinds[0]) =>
            {
                self.bool(truth?)
            }
            ("type", &[value]) if let Some(shape) = self.node(value).shape() => {
                self.constant(&shape.get().class().borrowed())
            }
            ("enumerate", &[items, ref start @ ..])
                if self.is_plainly_iterable(kinds[0])
                    && start.len() <= 1
                    && kinds[1..].iter().all(|kinds| kinds.is(Kind::SmallInt)) =>
            {
                let start = start.first().copied().unwrap_or_else(|| self.constant(&V::int(0)));
                self.guard_int(start)?;
                self.guard_range(start, Range { low: -Range::LENGTH.high, ..Range::LENGTH });
                let iterator = self.virtual_iterator(items, kinds[0])?.expect("it is plainly iterable");
                self.virtual_object(Blueprint::Enumerate, &[iterator, start])
            }
            ("zip", [_, _] | [_, _, _]) if kinds.iter().all(|&kinds| self.is_plainly_iterable(kinds)) => {
                let parts = args
                    .iter()
                    .zip(&kinds)
                    .map(|(&arg, &kinds)| Ok(self.virtual_iterator(arg, kinds)?.expect("it is plainly iterable")));
                let parts = parts.collect::<Flow<Vec<_>>>()?;
                self.virtual_object(Blueprint::Zip, &parts)
            }
            _ => return Ok(None),
        }))
    }

    fn range(&mut self, args: &[NodeId]) -> Flow<NodeId> {
        for &arg in args {
            self.guard_kind(arg, Kind::SmallInt)?;
            self.guard_range(arg, Range::SMALL);
        }
        let [zero, one] = [0, 1].map(|int| self.constant(&V::int(int)));
        let bounds = match *args {
            [stop] => [zero, stop, one],
            [start, stop] => [start, stop, one],
            _ => [args[0], args[1], args[2]],
        };
        let step = self.int_parts(bounds[2]).0;
        let moves = self.b.icmp_imm(IntCondition::Ne, step, 0);
        self.guard(moves);
        Ok(self.virtual_object(Blueprint::Range, &bounds))
    }

    /// `object.__setattr__`, as a frozen dataclass initialises its fields.
    fn set_plain_attribute(&mut self, object: NodeId, name: NodeId, value: NodeId) -> Option<NodeId> {
        let shape = self.node(object).shape().filter(|shape| shape.get().def().kind() == Kind::Instance)?;
        let name = self.known_value(name)?.exact::<Str>()?.interned();
        self.write_slot(object, shape, Access::for_plain_store(shape.get(), &name), value)
    }
}

/// `float("inf")`, which programs write where they mean a constant.
fn spelled_infinity(text: &V) -> Option<V> {
    match text.exact::<Str>()?.bytes() {
        b"inf" => Some(V::float(f64::INFINITY)),
        b"-inf" => Some(V::float(f64::NEG_INFINITY)),
        _ => None,
    }
}
