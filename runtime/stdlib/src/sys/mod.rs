//! `sys`. Attributes that need the host or `importlib` are made when they are first read.

mod info;

use std::cell::Cell;

use brevi_runtime::objects::frame::FrameObject;
use brevi_runtime::objects::generator::asynchronous;
use brevi_runtime::objects::int;
use brevi_runtime::objects::struct_sequence;
use brevi_runtime::{
    Args, Bytes, Dict, Exception, Immortal, Kind, List, Locked, Module, Object, R, Ref, Str, Tuple, V, bail, builtins,
    error, exc, interpreter, name, ops, stack, system, vm,
};

use crate::io::streams;
use crate::{MODULES, os_text, report, settings::settings};

brevi_runtime::struct_sequence!(ASYNC_HOOKS = "asyncgen_hooks" [firstiter finalizer]);

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Sys::BUILTINS);
    for hook in ["displayhook", "excepthook", "unraisablehook", "breakpointhook"] {
        module.add(&format!("__{hook}__"), module.dict().get_str(&Str::intern(hook)));
    }
    module.add("modules", system::modules());
    module.add("argv", settings().argv.iter().map(|argument| os_text::decode(argument).into()).collect::<Vec<V>>());
    module
        .add("warnoptions", settings().warning_options.iter().map(|option| option.as_str().into()).collect::<Vec<V>>());
    module.add("_xoptions", Dict::new());
    module.add("platform", "linux");
    module.add("byteorder", if cfg!(target_endian = "little") { "little" } else { "big" });
    module.add("maxsize", isize::MAX);
    module.add("maxunicode", brevi_text::utf8::MAX_CODE_POINT);
    module.add("dont_write_bytecode", true);
    module.add("pycache_prefix", V::NONE);
    module.add("float_repr_style", "short");
    module.add("api_version", 1013);
    module.add("abiflags", "");
    module.add("_framework", "");
    module.add("_home", V::NONE);
    module.add("_git", ("CPython", "", ""));
    module.add("copyright", "Brevi is free software, under the MIT licence.");
    Ok(())
}

/// The module, made if the program has not imported it.
pub fn ensure() -> R<V> {
    crate::import::import(name!("sys"))
}

fn builtin_module_names() -> V {
    let mut names: Vec<&str> =
        MODULES.iter().map(|(name, _)| *name).filter(|name| !name.starts_with("_frozen")).collect();
    names.sort_unstable();
    Tuple::from_exact(names.into_iter().map(V::from)).into()
}

static SWITCH_INTERVAL: Locked<Cell<f64>> = Locked::new(Cell::new(0.005));

pub struct Sys;

#[builtins]
impl Sys {
    fn __getattr__(name: &Str) -> R<V> {
        // Kept apart too, so that deleting an attribute in order to restore it brings back the same object.
        static MADE: Immortal<Dict> = Immortal::new();
        let made = MADE.get_or_init(Dict::new);
        let value = match (made.get_str(name), info::LAZY.iter().find(|(known, _)| known.as_bytes() == name.bytes())) {
            (Some(value), _) => value,
            (None, Some((_, make))) => make()?,
            (None, None) => return Err(ops::no_attribute(&ensure()?, name)),
        };
        made.set_str(name, value.clone());
        system::sys().set_str(name, value.clone());
        Ok(value)
    }

    fn __dir__() -> Vec<V> {
        let lazy =
            info::LAZY.iter().map(|(name, _)| Str::intern(name)).filter(|name| system::sys().get_str(name).is_none());
        system::sys().keys().chain(lazy.map(V::from)).collect()
    }

    fn exit(status: Option<V>) -> R<()> {
        let status = status.and_then(V::non_none);
        let args = status
            .as_ref()
            .map_or(&[][..], |status| status.downcast().map_or(std::slice::from_ref(status), Tuple::items));
        Err(error::raise_call(exc::SystemExit.class(), args))
    }

    fn exception() -> Option<Ref<Exception>> {
        error::handled()
    }

    fn exc_info() -> V {
        error::handled().map_or_else(|| ((), (), ()).into(), |handled| report::triple(&handled).into())
    }

    fn _getframe(#[default(0)] depth: i64) -> R<Ref<FrameObject>> {
        let mut frames = std::iter::successors(interpreter::current_frame(), |frame| frame.back());
        let first = if depth <= 0 { interpreter::current_frame() } else { frames.nth(depth as usize) };
        first.ok_or_else(|| error!(ValueError, "call stack is not deep enough"))
    }

    fn _current_frames() -> R<Ref<Dict>> {
        let frames = Dict::new();
        frames.set(&crate::threads::ident().into(), interpreter::current_frame().into()).map(|()| frames)
    }

    fn getrecursionlimit() -> i64 {
        stack::recursion_limit()
    }

    fn setrecursionlimit(limit: i32) -> R<()> {
        let depth = stack::depth() + 1;
        if limit < 1 {
            bail!(ValueError, "recursion limit must be greater or equal than 1");
        } else if depth >= limit.into() {
            bail!(
                RecursionError,
                "cannot set the recursion limit to {limit} at the recursion depth {depth}: the limit is too low"
            );
        }
        stack::set_recursion_limit(limit.into());
        Ok(())
    }

    fn intern(text: &Str) -> R<Ref<Str>> {
        if !text.is_exact() {
            bail!(TypeError, "can't intern subclass of string");
        }
        Ok(text.interned())
    }

    fn getrefcount(value: &V) -> u32 {
        value.header().map_or(1_000_000_000, brevi_runtime::Header::count)
    }

    fn getsizeof(#[keyword] object: &V, _default: Option<&V>) -> R<usize> {
        const COLLECTOR_HEADER: usize = 16;
        if let Some(size) = reference_size(object) {
            return Ok(size);
        }
        let Some(method) = ops::find_special(object, name!("__sizeof__"))? else {
            return Ok(object.class().def().size());
        };
        Ok(ops::to_machine_int::<usize>(&ops::call(&method, &[])?, "ssize_t")? + COLLECTOR_HEADER)
    }

    #[name("getdefaultencoding")]
    #[name("getfilesystemencoding")]
    fn encoding() -> &'static str {
        "utf-8"
    }

    fn getfilesystemencodeerrors() -> &'static str {
        "surrogateescape"
    }

    fn getswitchinterval() -> f64 {
        SWITCH_INTERVAL.get()
    }

    fn setswitchinterval(interval: f64) -> R<()> {
        if interval <= 0.0 {
            bail!(ValueError, "switch interval must be strictly positive");
        }
        SWITCH_INTERVAL.set(interval);
        Ok(())
    }

    fn get_int_max_str_digits() -> usize {
        int::max_str_digits()
    }

    fn set_int_max_str_digits(#[keyword] maxdigits: i32) -> R<()> {
        if maxdigits != 0 && maxdigits < 640 {
            bail!(ValueError, "maxdigits must be 0 or larger than 640");
        }
        int::set_max_str_digits(maxdigits as usize);
        Ok(())
    }

    fn is_finalizing() -> bool {
        crate::program::is_finalizing()
    }

    #[name("gettrace")]
    #[name("getprofile")]
    fn tracer() {}

    #[name("settrace")]
    #[name("setprofile")]
    fn set_tracer(function: &V) -> R<()> {
        if !function.is_none() {
            bail!(NotImplementedError, "Brevi does not support tracing or profiling functions");
        }
        Ok(())
    }

    /// No hook can be added, so there is nobody to tell.
    fn audit(_event: &Str, _arguments: &[V]) {}

    fn get_coroutine_origin_tracking_depth() -> u32 {
        vm().thread.origin_depth.get()
    }

    fn set_coroutine_origin_tracking_depth(#[keyword] depth: i32) -> R<()> {
        vm().thread.origin_depth.set(depth.try_into().map_err(|_| error!(ValueError, "depth must be >= 0"))?);
        Ok(())
    }

    fn get_asyncgen_hooks() -> V {
        struct_sequence::new(&ASYNC_HOOKS, asynchronous::hooks()).into()
    }

    fn set_asyncgen_hooks(#[keyword] firstiter: Option<V>, finalizer: Option<V>) -> R<()> {
        let mut hooks = asynchronous::hooks();
        for (index, name, hook) in [(1, "finalizer", finalizer), (0, "firstiter", firstiter)] {
            let Some(hook) = hook else { continue };
            if !hook.is_none() && !ops::is_callable(&hook) {
                bail!(TypeError, "callable {name} expected, got {}", hook.class_name());
            }
            hooks[index] = hook;
        }
        asynchronous::set_hooks(hooks);
        Ok(())
    }

    fn _clear_type_cache() {}

    fn displayhook(value: &V) -> R<()> {
        if value.is_none() {
            return Ok(());
        }
        system::builtins().set_str(name!("_"), V::NONE);
        let text = Str::concat([&*ops::repr(value)?, name!("\n")].into_iter())?;
        streams::write(&system::sys_attr(name!("stdout"))?, &text)?;
        system::builtins().set_str(name!("_"), value);
        Ok(())
    }

    fn excepthook(_class: &V, value: &V, traceback: &V) {
        if let Some(exception) = value.downcast::<Exception>().filter(|exception| exception.traceback.get().is_none()) {
            exception.traceback.set(traceback.clone().into_ref().ok());
        }
        streams::write_error(&report::render(value));
    }

    fn unraisablehook(unraisable: &V) -> R<()> {
        report::unraisable::print_described(unraisable)
    }

    fn breakpointhook(args: Args) -> R<V> {
        let target = std::env::var("PYTHONBREAKPOINT").ok().filter(|target| !target.is_empty());
        let (module, name) = match target.as_deref().unwrap_or("pdb.set_trace") {
            "0" => return Ok(V::NONE),
            target => target.rsplit_once('.').unwrap_or(("builtins", target)),
        };
        ops::call_with(&system::import_from(module, name)?, args)
    }
}

/// The size that CPython gives a builtin value of this length, when it has no spare room.
fn reference_size(value: &V) -> Option<usize> {
    Some(match value.exact_kind() {
        Kind::None | Kind::Singleton => 16,
        Kind::Float => 24,
        Kind::Bool | Kind::SmallInt | Kind::Int => {
            24 + 4 * value.as_int()?.to_big().bits().div_ceil(30).max(1) as usize
        }
        Kind::Bytes => 33 + value.downcast::<Bytes>()?.len(),
        Kind::Tuple => 40 + 8 * value.downcast::<Tuple>()?.len(),
        Kind::List => 56 + 8 * value.downcast::<List>()?.len(),
        Kind::Str => {
            let text = value.downcast::<Str>()?;
            match text.code_points().max().unwrap_or(0) {
                ..0x80 => 49 + text.len(),
                0x80..0x100 => 73 + text.len(),
                0x100..0x10000 => 74 + 2 * text.len(),
                _ => 76 + 4 * text.len(),
            }
        }
        _ => return None,
    })
}
