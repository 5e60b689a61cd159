//! Calls: finding the callee, binding its arguments, and inlining it or calling it directly.

use std::mem::offset_of;

use brevi_bytecode::{CodeFlags, Instr, Reg};
use brevi_ir::{IntCondition, Region, Value};
use brevi_runtime::class::TYPE;
use brevi_runtime::interpreter::Unit;
use brevi_runtime::interpreter::access::{Access, Route};
use brevi_runtime::interpreter::step::Mark;
use brevi_runtime::objects::descriptor::StaticMethod;
use brevi_runtime::objects::function::{Argument, plan_binding};
use brevi_runtime::tier::assumptions::Assumption;
use brevi_runtime::tier::{Blueprint, Link};
use brevi_runtime::value::encoding;
use brevi_runtime::{Builtin, Class, ClassFlags, Def, Function, Kind, Method, Object, Ref, Role, Special, Tuple, V};

use super::methods::{Generic, MOST_CASES};
use crate::machine::memory::{QUIET, regions};
use crate::machine::{self, DEEPEST_INLINING, Flow, Hold, Kinds, NodeId, Translator, helper};

/// The names of a call's last arguments.
pub(super) type Names<'n> = Option<&'n Tuple>;

impl<'a> Translator<'a> {
    /// The `Call` instruction.
    pub(super) fn call(
        &mut self,
        register: Reg,
        callee: NodeId,
        operands: &[NodeId],
        is_method: bool,
        has_names: bool,
    ) -> Flow<NodeId> {
        let (mut args, names) =
            (&operands[..operands.len() - usize::from(has_names)], operands.last().filter(|_| has_names));
        let names = match names.map(|&names| self.known_value(names).and_then(|names| names.into_ref::<Tuple>().ok())) {
            // A loop was entered between loading the names and using them.
            Some(None) => return self.hand_over(),
            names => names.flatten(),
        };
        let names = names.as_deref();
        let mut candidates = Vec::new();
        if is_method && args[0] == NodeId::UNBOUND {
            args = &args[1..];
        } else if is_method && self.kinds(args[0]).overlaps(Kinds::UNBOUND) {
            return Ok(self.call_through(helper!(call_method), callee, args, names));
        } else if is_method {
            candidates = self.method_candidates.get(&(self.state.frames.len(), register)).cloned().unwrap_or_default();
        }
        if self.step().has(Mark::Unpredictable) {
            return Ok(self.call_anything(callee, args, names));
        }
        if let Some(result) = self.call_evident(callee, args, names) {
            return result;
        }
        if !candidates.is_empty() {
            return self.call_candidates(callee, &candidates, args, names);
        }
        let is_callee = |access: &Access| access.route != Route::Operand;
        let seen: Vec<_> = self.step().accesses().filter(is_callee).filter(|_| self.is_profiled()).collect();
        let is_open =
            seen.is_empty() || seen.len() > MOST_CASES || self.step().has(Mark::Megamorphic) || !self.is_optimistic();
        self.call_seen(callee, if seen.len() > MOST_CASES { &[] } else { &seen }, is_open, args, names)
    }

    /// Calls a constant or a virtual object.
    fn call_evident(&mut self, callee: NodeId, args: &[NodeId], names: Names<'_>) -> Option<Flow<NodeId>> {
        if let Some(known) = self.known_value(callee) {
            return Some(self.call_known(&known, args, names));
        }
        if let Some(parts) = self.fields(callee, Blueprint::Method) {
            return self.call_evident(parts[0], &[&[parts[1]], args].concat(), names);
        }
        let unit = self.known_value(self.fields(callee, Blueprint::Function)?[0])?.into_ref().ok()?;
        Some(self.call_function(callee, &unit, None, args, names))
    }

    fn call_candidates(&mut self, callee: NodeId, candidates: &[V], args: &[NodeId], names: Names<'_>) -> Flow<NodeId> {
        let Some((first, rest)) = candidates.split_first() else { return Ok(self.call_anything(callee, args, names)) };
        let others = |t: &mut Self| t.call_candidates(callee, rest, args, names);
        let is_last = rest.is_empty() && self.is_optimistic();
        self.if_is(callee, first, &|t| t.call_known(first, args, names), (!is_last).then_some(&others))
    }

    /// Tests for each callee that the site has seen. Functions are told by their unit, so closures share a case.
    fn call_seen(
        &mut self,
        callee: NodeId,
        seen: &[Access],
        is_open: bool,
        args: &[NodeId],
        names: Names<'_>,
    ) -> Flow<NodeId> {
        let Some((first, rest)) = seen.split_first() else {
            return if is_open { Ok(self.call_anything(callee, args, names)) } else { self.give_up() };
        };
        let others = |t: &mut Self| t.call_seen(callee, rest, is_open, args, names);
        let otherwise: Option<Generic<'_, 'a>> = (is_open || !rest.is_empty()).then_some(&others);
        let subject = first.key.object();
        let unit = subject.clone().and_then(|subject| subject.into_ref::<Unit>().ok());
        match (first.route, subject, unit) {
            (Route::CallClass, Some(class), _) => {
                self.if_is(callee, &class, &|t| t.call_known(&class, args, names), otherwise)
            }
            (Route::CallFunction, _, Some(unit)) => {
                let test =
                    |t: &mut Self, require: &mut dyn FnMut(&mut Self, Value)| t.require_unit(callee, &unit, require);
                self.if_passes(test, &|t| t.call_function(callee, &unit, None, args, names), otherwise)
            }
            (Route::CallMethod, _, Some(unit)) => {
                let test = |t: &mut Self, require: &mut dyn FnMut(&mut Self, Value)| {
                    t.require_kind(callee, Kind::Method, require)?;
                    let function = t.part_of(callee, offset_of!(Method, function));
                    t.require_unit(function, &unit, require)
                };
                let call = |t: &mut Self| {
                    let [function, receiver] = [offset_of!(Method, function), offset_of!(Method, receiver)]
                        .map(|part| t.part_of(callee, part));
                    t.narrow(function, Kinds::of(Kind::Function));
                    t.call_function(function, &unit, None, &[&[receiver], args].concat(), names)
                };
                self.if_passes(test, &call, otherwise)
            }
            // SAFETY: the target of this route is a static `Def`.
            (Route::CallBuiltin, ..) => self.call_seen_builtin(
                callee,
                unsafe { &*(first.target as *const Def) },
                first.index == 1,
                args,
                names,
                otherwise,
            ),
            _ => self.call_seen(callee, rest, true, args, names),
        }
    }

    fn call_seen_builtin(
        &mut self,
        callee: NodeId,
        def: &'static Def,
        is_bound: bool,
        args: &[NodeId],
        names: Names<'_>,
        otherwise: Option<Generic<'_, 'a>>,
    ) -> Flow<NodeId> {
        if matches!(def.signature.role, Role::New | Role::ClassMethod) {
            return Ok(self.call_anything(callee, args, names));
        }
        let test = |t: &mut Self, require: &mut dyn FnMut(&mut Self, Value)| {
            t.require_kind(callee, Kind::Builtin, require)?;
            let object = t.word(callee);
            let [own, receiver] = [offset_of!(Builtin, def), offset_of!(Builtin, receiver)]
                .map(|part| t.load(object, part, Region::IMMUTABLE));
            let (own, wanted) = (t.load(own, offset_of!(Def, call), Region::IMMUTABLE), t.link(Link::Builtin(def)));
            let binding = if is_bound { IntCondition::Ne } else { IntCondition::Eq };
            for condition in [t.b.eq(own, wanted), t.b.icmp_imm(binding, receiver, encoding::UNBOUND as i64)] {
                require(t, condition);
            }
            Ok(())
        };
        let call = |t: &mut Self| {
            let receiver = is_bound.then(|| t.part_of(callee, offset_of!(Builtin, receiver)));
            t.call_builtin(def, None, receiver, args, names)
        };
        self.if_passes(test, &call, otherwise)
    }

    fn if_passes(
        &mut self,
        test: impl FnOnce(&mut Self, &mut dyn FnMut(&mut Self, Value)) -> Flow<()>,
        then: Generic<'_, 'a>,
        otherwise: Option<Generic<'_, 'a>>,
    ) -> Flow<NodeId> {
        match otherwise {
            Some(otherwise) => self.either(|t| t.split_by(test), then, otherwise),
            None => test(self, &mut Self::guard).or_else(|_| self.give_up()).and_then(|()| then(self)),
        }
    }

    /// An immutable field of an object that exists.
    fn part_of(&mut self, object: NodeId, offset: usize) -> NodeId {
        let word = self.word(object);
        let part = self.load(word, offset, Region::IMMUTABLE);
        self.boxed(part, Kinds::ANY, self.hold_through(object))
    }

    fn require_unit(&mut self, function: NodeId, unit: &Unit, require: &mut dyn FnMut(&mut Self, Value)) -> Flow<()> {
        self.require_kind(function, Kind::Function, require)?;
        let function = self.word(function);
        let (own, wanted) = (self.load(function, offset_of!(Function, unit), regions::BINDING), self.object_link(unit));
        let is_it = self.b.eq(own, wanted);
        require(self, is_it);
        Ok(())
    }

    pub(super) fn names_word(&mut self, names: Names<'_>) -> Value {
        match names {
            Some(names) => self.object_link(names),
            None => self.b.iconst(0),
        }
    }

    pub(super) fn call_anything(&mut self, callee: NodeId, args: &[NodeId], names: Names<'_>) -> NodeId {
        self.call_through(helper!(call), callee, args, names)
    }

    fn call_through(
        &mut self,
        helper: brevi_runtime::tier::Helper,
        callee: NodeId,
        args: &[NodeId],
        names: Names<'_>,
    ) -> NodeId {
        let (word, [array, len], names, target) =
            (self.word(callee), self.value_array(args), self.names_word(names), self.helper(helper));
        self.call_python(target, &[word, array, len, names], &[&[callee], args].concat(), Kinds::ANY)
    }

    /// Calls this very object.
    pub(super) fn call_known(&mut self, callee: &V, args: &[NodeId], names: Names<'_>) -> Flow<NodeId> {
        let node = self.constant(callee);
        if let Some(function) = callee.downcast::<Function>() {
            self.assume(function.assume_unchanged());
            self.call_function(node, &function.unit.get(), Some(function), args, names)
        } else if let Some(method) = callee.downcast::<Method>() {
            let receiver = self.constant(&method.receiver);
            self.call_known(&method.function, &[&[receiver], args].concat(), names)
        } else if let Some(builtin) = callee.downcast::<Builtin>() {
            let receiver = builtin.receiver.clone().bound();
            let class = receiver.clone().or_else(|| self.known_value(*args.first()?));
            let needs_class = matches!(builtin.def.signature.role, Role::New | Role::ClassMethod);
            if needs_class && !class.is_some_and(|class| builtin.accepts_class(&class)) {
                return Ok(self.call_anything(node, args, names));
            }
            let receiver = receiver.map(|receiver| self.constant(&receiver));
            self.call_builtin(builtin.def, Some(&builtin.owner), receiver, args, names)
        } else if let Some(class) = callee.downcast::<Class>() {
            self.construct(class, args, names)
        } else {
            Ok(self.call_anything(node, args, names))
        }
    }

    /// `known` is the function itself if it is a constant, whose defaults can then be used.
    fn call_function(
        &mut self,
        function: NodeId,
        unit: &Ref<Unit>,
        known: Option<&Function>,
        args: &[NodeId],
        names: Names<'_>,
    ) -> Flow<NodeId> {
        let Some(parameters) = self.bind(unit, known, args, names) else {
            return Ok(self.call_anything(function, args, names));
        };
        if self.should_inline(unit) {
            self.empty_arguments();
            return self.inline(unit, function, parameters);
        }
        let word = self.word(function);
        let mut words = self.words(&parameters);
        self.empty_arguments();
        let mut lent = vec![function];
        for (index, &parameter) in parameters.iter().enumerate() {
            if unit.prepared().consumes(index) { words[index] = self.give(parameter) } else { lent.push(parameter) }
        }
        let (array, link) = (self.buffer(&words), self.object_link(&**unit));
        let table = self.load(link, offset_of!(Unit, table), Region::VOLATILE);
        let entry = self.load(table, 0, Region::VOLATILE);
        let kinds = if unit.is_resumable() { Kinds::of(Kind::Generator) } else { Kinds::ANY };
        Ok(self.call_python(entry, &[table, word, array], &lent, kinds))
    }

    /// Once a `Call` is sure to be made, the temporaries that hold its arguments let go of them.
    fn empty_arguments(&mut self) {
        if let Instr::Call { args, .. } = self.step().instr {
            let taken = self.unit().prepared().body().srcs(args).iter().filter(|src| src.is_taken());
            taken.for_each(|src| self.write(src.reg(), NodeId::UNBOUND));
        }
    }

    /// A value for each parameter, unless the call is an error or needs what can change.
    fn bind(
        &mut self,
        unit: &Unit,
        known: Option<&Function>,
        args: &[NodeId],
        names: Names<'_>,
    ) -> Option<Vec<NodeId>> {
        let (defaults, names) =
            (known.and_then(Function::defaults).unwrap_or_else(Tuple::empty), names.map_or(&[][..], Tuple::items));
        let plan = plan_binding(unit, defaults.len(), args.len(), names).ok()?;
        let (code, given) = (&unit.code.bytecode, args.len() - names.len());
        let surplus = args[..given].get(code.signature.positional.into()..).unwrap_or_default();
        if plan.named.contains(&Argument::Missing) || (!surplus.is_empty() && !code.flags.any(CodeFlags::VARARGS)) {
            return None;
        }
        let value = |t: &mut Self, argument: &Argument| match *argument {
            Argument::Given(index) => args[index as usize],
            Argument::Default(index) => t.constant(&defaults.items()[index as usize]),
            Argument::Missing => unreachable!("there are none"),
        };
        let mut parameters: Vec<_> = plan.named.iter().map(|argument| value(self, argument)).collect();
        if code.flags.any(CodeFlags::VARARGS) {
            parameters.push(self.tuple(surplus));
        }
        if code.flags.any(CodeFlags::VARKEYWORDS) {
            let pairs: Vec<_> = plan
                .extra_keywords
                .iter()
                .flat_map(|&index| [self.constant(&names[index]), args[given + index]])
                .collect();
            let pairs = self.value_array(&pairs);
            self.note_effect();
            let dict = self.call_helper(helper!(new_keywords), &pairs, Some(brevi_ir::Type::I64), QUIET);
            parameters.push(self.boxed(dict, Kinds::of(Kind::Dict), Hold::Owned));
        }
        Some(parameters)
    }

    fn should_inline(&self, unit: &Ref<Unit>) -> bool {
        const MOST_MEMBERS: usize = 16;
        const VALUES_PER_STEP: usize = 12;
        const TINY: usize = 16;
        const LARGEST_OUTSIDE_LOOPS: usize = 50;
        const LARGEST: usize = 100;
        /// In IR values. The back end's time and memory grow with them, at about 8 microseconds and 2 KB each.
        const BUDGET: usize = 2200;
        if !self.may_grow()
            || unit.is_resumable()
            || !unit.has_run()
            || !unit.code.bytecode.flags.any(CodeFlags::OPTIMIZED)
        {
            return false;
        }
        let (size, spent) = (unit.prepared().steps.len(), self.emitted());
        let is_worth_it = match size {
            ..=TINY => spent < BUDGET + BUDGET / 3,
            _ => {
                size <= if self.loop_depth > 0 { LARGEST } else { LARGEST_OUTSIDE_LOOPS }
                    && spent + size * VALUES_PER_STEP <= BUDGET
            }
        };
        let is_member = self.members.iter().any(|member| member.address() == unit.address());
        is_worth_it
            && (is_member || self.members.len() < MOST_MEMBERS)
            && self.state.frames.len() < DEEPEST_INLINING
            && self.state.frames.iter().all(|frame| frame.unit.as_ptr() as usize != unit.address())
            && machine::is_compilable(unit)
    }

    fn construct(&mut self, class: &Class, args: &[NodeId], names: Names<'_>) -> Flow<NodeId> {
        let node = self.constant(&class.borrowed());
        if class.is_builtin() {
            let expanded = if names.is_none() { self.expand_class(class, args)? } else { None };
            let traits = class.traits();
            return match (expanded, traits.native_new.filter(|_| !traits.has_init && !class.is(&TYPE))) {
                (Some(result), _) => Ok(result),
                (None, Some(new)) => self.call_builtin(new, Some(&class.borrowed()), Some(node), args, names),
                (None, None) => Ok(self.call_anything(node, args, names)),
            };
        }
        self.assume_class(class);
        if !class.class().inherits(Special::Call, &TYPE) {
            return Ok(self.call_anything(node, args, names));
        }
        let (init, has_init) = (class.special(Special::Init).unwrap_or_default(), class.traits().has_init);
        let new = class.special(Special::New).and_then(|new| new.exact().map(StaticMethod::function));
        // With no subclass, whatever `__new__` returns needs no `__init__`.
        if let Some(new) = new.filter(|_| !has_init && class.subclasses().is_empty()) {
            self.assume(Assumption::Childless(class.address()));
            return self.call_known(&new, &[&[node], args].concat(), names);
        }
        let shape = class.instance_shape();
        let is_plain = class.traits().has_plain_new
            && !class.has(ClassFlags::ABSTRACT)
            && !shape.has_finalizer()
            && shape.inline_slots() <= Self::MOST_FIELDS;
        if !is_plain || if has_init { init.kind() != Kind::Function } else { !args.is_empty() } {
            return Ok(self.call_anything(node, args, names));
        }
        let instance =
            self.virtual_object(Blueprint::Instance(shape.into()), &vec![NodeId::UNBOUND; shape.declared_slots()]);
        if !has_init {
            return Ok(instance);
        }
        // An exit before the call must run the whole instruction again, and one during it must finish it.
        self.state.frame_mut().constructing = instance;
        let result = self.call_known(&init, &[&[instance], args].concat(), names)?;
        self.guard_kind(result, Kind::None)?;
        let instance = std::mem::replace(&mut self.state.frame_mut().constructing, NodeId::UNBOUND);
        self.state.outcome = Some(instance);
        Ok(instance)
    }
}
