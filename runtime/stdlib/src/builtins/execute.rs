//! The builtins that run code or look at the running code's variables.

use std::borrow::Cow;

use brevi_bytecode::CodeFlags;
use brevi_frontend::{Mode, Options};
use brevi_runtime::class::{Special, create};
use brevi_runtime::objects::buffer;
use brevi_runtime::objects::frame::FrameObject;
use brevi_runtime::{
    Args, Bytes, Cell, Code, Dict, Nullable, Object, R, Ref, Str, Tuple, V, bail, builtins, error, exc, interpreter,
    name, ops, system,
};

use crate::{ast, os_text, source};

/// The bits of every `__future__` feature, and of the options in `ast` and `codeop`.
const KNOWN_FLAGS: u32 = 0x1FE_7610;

pub struct Execute;

#[builtins]
impl Execute {
    fn __build_class__(args: Args) -> R<V> {
        create::build_class(args)
    }

    fn globals() -> R<Ref<Dict>> {
        interpreter::current_globals().ok_or_else(|| error!(SystemError, "frame does not exist"))
    }

    fn locals() -> R<V> {
        frame()?.locals()
    }

    fn vars(object: Option<&V>) -> R<V> {
        let Some(object) = object else { return Execute::locals() };
        ops::find_attr(object, name!("__dict__"))?
            .ok_or_else(|| error!(TypeError, "vars() argument must have __dict__ attribute"))
    }

    fn dir(object: Option<&V>) -> R<V> {
        let names = match object {
            None => ops::call_method(&Execute::locals()?, name!("keys"), &[])?,
            Some(object) => match ops::find_special(object, name!("__dir__"))? {
                Some(method) => ops::call(&method, &[])?,
                None => bail!(TypeError, "object does not provide __dir__"),
            },
        };
        let names = V::from(ops::collect(&names)?);
        ops::call_method(&names, name!("sort"), &[]).map(|_| names)
    }

    fn compile(
        #[keyword] source: &V,
        filename: &V,
        mode: &str,
        #[default(0)] flags: i32,
        #[default(false)] dont_inherit: bool,
        #[default(-1)] optimize: i32,
        #[keyword_only] __feature_version: Option<i32>,
    ) -> R<V> {
        let (filename, flags) = (os_text::decode(os_text::to_path(filename)?), flags as u32);
        if flags & !KNOWN_FLAGS != 0 {
            bail!(ValueError, "compile(): unrecognised flags");
        }
        let mut options = if dont_inherit { source::default_options() } else { inherited_options() };
        options.future_annotations |= flags & CodeFlags::FUTURE_ANNOTATIONS != 0;
        options.mode = match mode {
            "exec" => Mode::Exec,
            "eval" => Mode::Eval,
            // Such code shows its values through `sys.displayhook`.
            "single" => crate::sys::ensure().map(|_| Mode::Single)?,
            _ => bail!(ValueError, "compile() mode must be 'exec', 'eval' or 'single'"),
        };
        match optimize {
            -1 => {}
            0..=2 => options.optimize = optimize as u8,
            _ => bail!(ValueError, "compile(): invalid optimize value"),
        }
        // This is how `importlib` compiles a module.
        if let (Some(bytes), "exec", 0, true, -1) = (source.downcast::<Bytes>(), mode, flags, dont_inherit, optimize) {
            return source::compile_module(bytes.bytes(), &filename).map(V::from);
        }
        let wants_tree = flags & ast::ONLY_AST != 0;
        if ast::is_node(source) {
            return if wants_tree {
                Ok(source.clone())
            } else {
                ast::compile(source, &filename, &options).map(V::from)
            };
        }
        let text = source_text(source, &filename, "compile() arg 1 must be a string, bytes or AST object")?;
        if wants_tree {
            ast::parse(&text, &filename, &options)
        } else {
            source::compile(&text, &filename, &options).map(V::from)
        }
    }

    fn eval(source: &V, globals: Nullable<&V>, locals: Nullable<&V>) -> R<V> {
        if locals.is_some_and(|locals| !is_mapping(locals)) {
            bail!(TypeError, "locals must be a mapping");
        }
        let refuse = |globals: &V| match is_mapping(globals) {
            true => error!(TypeError, "globals must be a real dict; try eval(expr, {{}}, mapping)"),
            false => error!(TypeError, "globals must be a dict"),
        };
        let (globals, locals) =
            namespaces(globals.map(|globals| globals.downcast().ok_or_else(|| refuse(globals))).transpose()?, locals)?;
        let code = to_code(source, "eval", Mode::Eval)?;
        if !code.bytecode.captures.is_empty() {
            bail!(TypeError, "code object passed to eval() may not contain free variables");
        }
        interpreter::run_code(code, globals, &locals)
    }

    fn exec(source: &V, globals: Nullable<&V>, locals: Nullable<&V>, #[keyword_only] closure: Nullable<&V>) -> R<()> {
        let refuse = |globals: &V| error!(TypeError, "exec() globals must be a dict, not {}", globals.class_name());
        let (globals, locals) =
            namespaces(globals.map(|globals| globals.downcast().ok_or_else(|| refuse(globals))).transpose()?, locals)?;
        if !is_mapping(&locals) {
            bail!(TypeError, "locals must be a mapping or None, not {}", locals.class_name());
        }
        let code = to_code(source, "exec", Mode::Exec)?;
        let free = code.bytecode.captures.len();
        let fits =
            |cells: &&Tuple| cells.len() == free && cells.items().iter().all(|cell| cell.downcast::<Cell>().is_some());
        let cells = match closure {
            Some(_) if source.downcast::<Code>().is_none() => {
                bail!(TypeError, "closure can only be used when source is a code object")
            }
            Some(_) if free == 0 => bail!(TypeError, "cannot use a closure with this code object"),
            None if free == 0 => Tuple::empty(),
            _ => match closure.and_then(V::exact).filter(fits) {
                Some(cells) => cells.to_ref(),
                None => bail!(TypeError, "code object requires a closure of exactly length {free}"),
            },
        };
        interpreter::run_with_closure(code, globals, &locals, cells).map(drop)
    }
}

fn frame() -> R<Ref<FrameObject>> {
    interpreter::current_frame().ok_or_else(|| error!(SystemError, "frame does not exist"))
}

fn is_mapping(value: &V) -> bool {
    value.class().special(Special::GetItem).is_some()
}

fn namespaces(globals: Option<&Dict>, locals: Option<&V>) -> R<(Ref<Dict>, V)> {
    let locals = locals.cloned().or_else(|| globals.map(V::from)).map_or_else(Execute::locals, Ok)?;
    let globals = globals.map(Dict::to_ref).map_or_else(Execute::globals, Ok)?;
    if globals.get_str(name!("__builtins__")).is_none() {
        globals.set_str(name!("__builtins__"), system::builtins());
    }
    Ok((globals, locals))
}

/// The default options, with the running code's `__future__` features.
fn inherited_options() -> Options {
    let caller = interpreter::current_frame().map(|frame| frame.code());
    let future_annotations = caller.is_some_and(|code| code.bytecode.flags.any(CodeFlags::FUTURE_ANNOTATIONS));
    Options { future_annotations, ..source::default_options() }
}

fn source_text<'a>(source: &'a V, filename: &Str, refusal: &str) -> R<Cow<'a, str>> {
    if let Some(text) = source.downcast::<Str>() {
        return text.to_str().map(Cow::from);
    }
    let bytes = buffer::to_vec(source)
        .or_else(|raised| raised.catch(&exc::TypeError).and_then(|_| bail!(TypeError, "{refusal}")))?;
    Ok(source::decode(&bytes, filename)?.into_owned().into())
}

fn to_code(source: &V, caller: &str, mode: Mode) -> R<Ref<Code>> {
    if let Some(code) = source.downcast::<Code>() {
        return Ok(code.to_ref());
    }
    let text =
        source_text(source, name!("<string>"), &format!("{caller}() arg 1 must be a string, bytes or code object"))?;
    let text = if mode == Mode::Eval { text.trim_start_matches([' ', '\t']) } else { &text };
    source::compile(text, name!("<string>"), &Options { mode, ..inherited_options() })
}
