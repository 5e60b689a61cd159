//! `_ast`: the node classes, and `compile` to and from trees.

mod convert;

use brevi_frontend::{Options, Source};
use brevi_runtime::class::{TYPE, create, storage};
use brevi_runtime::{
    Args, Class, ClassDef, Code, Dict, Header, Immortal, Module, Object, R, Ref, Str, Tuple, V, bail, builtins, name,
    object, ops, system,
};

use crate::source;

pub const ONLY_AST: u32 = 0x400;

/// A class and its fields on each line, indented if it derives from the last that is not. `@` marks the nodes that
/// have a place in the source, and `?` a field that defaults to `None`.
const NODES: &str = include_str!("nodes.txt");
const PLACE: [&str; 4] = ["lineno", "col_offset", "end_lineno", "end_col_offset"];

static AST: ClassDef =
    ClassDef::of::<Node>("ast.AST").subclassable().attributes().builtins(&[Node::BUILTINS]).setup(|class| {
        for name in [name!("_fields"), name!("_attributes"), name!("__match_args__")] {
            class.dict().set_str(name, Tuple::empty());
        }
    });

pub fn init(module: &Module) -> R<()> {
    module.add_classes(&[&AST]);
    module.add("PyCF_ONLY_AST", ONLY_AST);
    module.add("PyCF_TYPE_COMMENTS", 0x1000);
    module.add("PyCF_ALLOW_TOP_LEVEL_AWAIT", 0x2000);
    module.dict().merge(&classes()?.borrowed())
}

/// The node classes, by name.
fn classes() -> R<&'static Dict> {
    static CLASSES: Immortal<Dict> = Immortal::new();
    if let Some(classes) = CLASSES.get() {
        return Ok(classes);
    }
    let (classes, no_keywords, mut family) = (Dict::new(), Dict::new(), V::NONE);
    let names =
        |names: &[&str]| Tuple::from_exact(names.iter().map(|name| Str::intern(name.trim_end_matches('?')).into()));
    for line in NODES.lines() {
        let mut fields: Vec<&str> = line.split_ascii_whitespace().collect();
        let (name, is_member, namespace) = (Str::intern(fields.remove(0)), line.starts_with(' '), Dict::new());
        let place = if fields.first() == Some(&"@") { &PLACE[..] } else { &[] };
        let fields = &fields[place.len().min(1)..];
        namespace.set_str(name!("_fields"), names(fields));
        namespace.set_str(name!("__match_args__"), names(fields));
        namespace.set_str(name!("__module__"), name!("ast"));
        if !is_member {
            namespace.set_str(name!("_attributes"), names(place));
        }
        let optional = fields.iter().filter_map(|field| field.strip_suffix('?')).chain(place.iter().skip(2).copied());
        optional.for_each(|field| namespace.set_str(&Str::intern(field), V::NONE));
        let bases = Tuple::from_array([if is_member { family.clone() } else { AST.class().to_value() }]);
        let class = create::new_class(TYPE.class(), &name, &bases, &namespace, &no_keywords)?;
        classes.set_str(&name, &class);
        family = if is_member { family } else { class };
    }
    Ok(CLASSES.get_or_init(|| classes))
}

pub fn is_node(value: &V) -> bool {
    value.downcast::<Node>().is_some()
}

pub fn parse(text: &str, filename: &Str, options: &Options) -> R<V> {
    source::check_nulls(text)?;
    let source = Source::new(text);
    let tree = brevi_frontend::parse(&source, options).map_err(|mistake| source::raise(mistake, filename))?;
    convert::Converter::new(&source, classes()?).module(&tree, options.mode)
}

/// Compiles the tree's text, so the code's line numbers are those of `ast.unparse(tree)`.
pub fn compile(tree: &V, filename: &Str, options: &Options) -> R<Ref<Code>> {
    let text = ops::str(&ops::call(&system::import_from("ast", "unparse")?, std::slice::from_ref(tree))?)?;
    source::compile(&format!("{}\n", text.to_str()?), filename, options)
}

#[object(AST)]
struct Node {}

#[builtins]
impl Node {
    fn __new__(class: &Class, _args: Args) -> Ref<Node> {
        Ref::with_class(class, Node { header: Header::new() })
    }

    fn __init__(&self, args: Args) -> R<()> {
        let (fields, class) =
            (ops::to_tuple(&ops::get_attr(&self.class().borrowed(), name!("_fields"))?)?, self.class().name());
        if args.positional().len() > fields.len() {
            let plural = if fields.len() == 1 { "" } else { "s" };
            bail!(TypeError, "{class} constructor takes at most {} positional argument{plural}", fields.len());
        }
        for (field, value) in fields.items().iter().zip(args.positional()) {
            let field = ops::str(field)?;
            if args.keyword(field.to_str()?).is_some() {
                bail!(TypeError, "{class} got multiple values for argument '{field}'");
            }
            ops::set_attr(&self.borrowed(), &field, value.clone())?;
        }
        args.keywords().try_for_each(|(field, value)| ops::set_attr(&self.borrowed(), field, value.clone()))
    }

    fn __reduce__(&self) -> V {
        (self.class(), Tuple::empty(), storage::dict(&self.header)).into()
    }
}
