//! `_collections`.

mod default_dict;
mod deque;
mod ordered_dict;

use brevi_runtime::objects::descriptor::TUPLE_FIELD;
use brevi_runtime::objects::dict::DICT;
use brevi_runtime::{BinaryOp, Builtin, Dict, Module, R, Special, V, args, builtins, name, ops};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::BUILTINS);
    module.add_classes(&[&deque::DEQUE, &deque::ITERATOR, &deque::REVERSE_ITERATOR]);
    module.add_classes(&[&default_dict::DEFAULT_DICT, &ordered_dict::ORDERED_DICT, &TUPLE_FIELD]);
    Ok(())
}

struct Functions;

#[builtins]
impl Functions {
    fn _count_elements(mapping: &V, iterable: &V) -> R<()> {
        let (class, zero, one) = (mapping.class(), V::int(0), V::int(1));
        let inherits_get = class
            .lookup(name!("get"))
            .is_some_and(|get| get.downcast::<Builtin>().is_some_and(|get| get.belongs_to(&DICT)));
        let Some(dict) = mapping.downcast::<Dict>().filter(|_| inherits_get && class.inherits(Special::SetItem, &DICT))
        else {
            let get = ops::get_attr(mapping, name!("get"))?;
            return ops::for_each(iterable, |key| {
                ops::set_item(mapping, &key, ops::binary(BinaryOp::Add, &ops::call(&get, args![key, zero])?, &one)?)
            });
        };
        ops::for_each(iterable, |key| {
            let hash = ops::hash(&key)?;
            let Some(position) = dict.find(hash, &key)? else {
                dict.push_new(hash, key, one.clone());
                return Ok(());
            };
            let count = dict.value_at(position);
            match ops::immediate_binary(BinaryOp::Add, &count, &one) {
                Some(count) => drop(dict.replace_at(position, count)),
                None => dict.set_hashed(hash, &key, ops::binary(BinaryOp::Add, &count, &one)?)?,
            }
            Ok(())
        })
    }
}
