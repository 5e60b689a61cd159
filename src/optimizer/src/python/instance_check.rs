//! `isinstance`, answered by a value's kind or shape.

use brevi_runtime::objects::object::OBJECT;
use brevi_runtime::tier::Blueprint;
use brevi_runtime::value::encoding;
use brevi_runtime::{Class, Kind, Tuple, V};

use crate::machine::memory::QUIET;
use crate::machine::{Flow, Kinds, NodeId, Translator, helper};

impl Translator<'_> {
    /// For a constant class, or tuple of them, whose metaclass is `type`.
    pub(super) fn is_instance(&mut self, value: NodeId, seen: Kinds, classes: NodeId) -> Flow<Option<NodeId>> {
        let listed = self.fields(classes, Blueprint::Tuple).map_or(vec![classes], |items| items.to_vec());
        let Some(listed) = listed.into_iter().map(|class| self.known_value(class)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let listed = listed.iter().flat_map(|class| class.exact().map_or(std::slice::from_ref(class), Tuple::items));
        let Some(classes) = listed.map(V::exact::<Class>).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let answer =
            |t: &mut Self, own: &Class| Ok(t.constant(&V::bool(classes.iter().any(|class| own.is_subclass(class)))));
        let ask = |t: &mut Self| {
            let (word, mut any) = (t.word(value), t.b.bconst(false));
            for &class in &classes {
                let class = t.object_link(class);
                let verdict = t.try_helper(helper!(plain_is_instance), &[word, class], QUIET);
                let verdict = t.is_word(verdict, encoding::TRUE);
                any = t.b.or(any, verdict);
            }
            Ok(t.bool(any))
        };
        if let Some(own) =
            self.kinds(value).first().filter(|_| self.kinds(value).count() == 1).and_then(Kind::only_class)
        {
            return answer(self, own.class()).map(Some);
        }
        // Exact builtin classes are told by the kind alone, unless the value is of a subclass.
        let wanted: Option<Vec<_>> = classes
            .iter()
            .map(|class| {
                Kind::ALL
                    .iter()
                    .copied()
                    .filter(|kind| kind.only_class().is_some_and(|own| own.class().is_subclass(class)))
                    .collect::<Vec<_>>()
            })
            .map(|kinds| (!kinds.is_empty()).then_some(kinds))
            .collect();
        if let Some(wanted) =
            wanted.filter(|_| seen.is_within(Kinds::WITH_ONE_CLASS) && !classes.iter().any(|class| class.is(&OBJECT)))
        {
            let is_wanted = self.has_kind_among(value, Kinds::any_of(&wanted.concat()));
            return Ok(Some(self.bool(is_wanted)));
        }
        let shapes = self
            .operand_shapes(0, value)
            .filter(|shapes| shapes.iter().all(|shape| shape.get().class().traits().reports_own_class));
        let otherwise: Option<super::methods::Generic<'_, '_>> =
            (shapes.is_none() || !seen.is_within(Kinds::any_of(&[Kind::Instance, Kind::Native]))).then_some(&ask);
        self.by_shape(value, &shapes.unwrap_or_default(), &|t, shape| answer(t, shape.get().class()), otherwise)
            .map(Some)
    }
}
