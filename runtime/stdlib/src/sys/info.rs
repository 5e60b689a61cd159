//! The attributes of `sys` that describe the interpreter and its host.

use brevi_runtime::objects::namespace::Namespace;
use brevi_runtime::objects::struct_sequence::new;
use brevi_runtime::{R, Set, V, name, ops, struct_sequence, system, vm};

use crate::host::{Host, host};
use crate::import::machinery;
use crate::os_text;
use crate::settings::settings;

type Make = fn() -> R<V>;

pub const LAZY: &[(&str, Make)] = &[
    ("path", path),
    ("meta_path", machinery::meta_path),
    ("path_hooks", machinery::path_hooks),
    ("path_importer_cache", || Ok(machinery::importer_cache())),
    ("executable", executable),
    ("_base_executable", executable),
    ("orig_argv", || {
        Ok(std::env::args_os().map(|argument| os_text::decode(argument).into()).collect::<Vec<V>>().into())
    }),
    ("prefix", || folder(|host| &host.prefix)),
    ("exec_prefix", || folder(|host| &host.exec_prefix)),
    ("base_prefix", || folder(|host| &host.base_prefix)),
    ("base_exec_prefix", || folder(|host| &host.base_exec_prefix)),
    ("_stdlib_dir", || folder(|host| &host.library)),
    ("platlibdir", || Ok(host().map_or("lib", |host| &host.platlibdir).into())),
    ("version", || {
        Ok(host()
            .map_or_else(|_| format!("{}.0 (main) [Brevi]", vm().version.get()), |host| host.banner.clone())
            .into())
    }),
    ("version_info", || Ok(version_info())),
    ("hexversion", || Ok(hexversion())),
    ("implementation", || Ok(implementation())),
    ("builtin_module_names", || Ok(super::builtin_module_names())),
    ("stdlib_module_names", stdlib_module_names),
    ("flags", || Ok(flags())),
    ("float_info", || Ok(float_info())),
    ("int_info", || Ok(new(&INT_INFO, [30, 4, 4300, 640].map(V::from)).into())),
    ("hash_info", || Ok(hash_info())),
    ("thread_info", || Ok(new(&THREAD_INFO, ["pthread".into(), "mutex+cond".into(), V::NONE]).into())),
];

struct_sequence!(VERSION_INFO = "sys.version_info" [major minor micro releaselevel serial]);
struct_sequence!(INT_INFO = "sys.int_info" [bits_per_digit sizeof_digit default_max_str_digits str_digits_check_threshold]);
struct_sequence!(HASH_INFO = "sys.hash_info" [width modulus inf nan imag algorithm hash_bits seed_bits cutoff]);
struct_sequence!(THREAD_INFO = "sys.thread_info" [name lock version]);
struct_sequence!(FLOAT_INFO = "sys.float_info" [max max_exp max_10_exp min min_exp min_10_exp dig mant_dig epsilon radix rounds]);
struct_sequence!(FLAGS = "sys.flags" [
    debug inspect interactive optimize dont_write_bytecode no_user_site no_site ignore_environment verbose bytes_warning
    quiet hash_randomization isolated dev_mode utf8_mode warn_default_encoding safe_path int_max_str_digits
]);

fn path() -> R<V> {
    let entries =
        settings().search_path.iter().chain(host().iter().flat_map(|host| &host.search_path).collect::<Vec<_>>());
    Ok(entries.map(|entry| os_text::decode(entry).into()).collect::<Vec<V>>().into())
}

fn executable() -> R<V> {
    Ok(os_text::decode(std::env::current_exe().unwrap_or_default()).into())
}

fn folder(choose: fn(&Host) -> &std::path::PathBuf) -> R<V> {
    Ok(host().map_or_else(|_| "".into(), |host| os_text::decode(choose(host)).into()))
}

fn micro() -> u8 {
    host().map_or(0, |host| host.micro)
}

fn version_info() -> V {
    new(&VERSION_INFO, [3.into(), vm().version.get().minor.into(), micro().into(), "final".into(), 0.into()]).into()
}

fn hexversion() -> V {
    u32::from_be_bytes([3, vm().version.get().minor, micro(), 0xF0]).into()
}

/// Programs take CPython's branches, but `importlib` must not take CPython's bytecode.
fn implementation() -> V {
    let attributes = [
        ("name", "cpython".into()),
        ("cache_tag", format!("brevi-3{}", vm().version.get().minor).into()),
        ("version", version_info()),
        ("hexversion", hexversion()),
        ("_multiarch", host().map_or("", |host| &host.multiarch).into()),
    ];
    Namespace::new(attributes).into()
}

fn stdlib_module_names() -> R<V> {
    let names = Set::new();
    names.update(&super::builtin_module_names())?;
    let folders = host().into_iter().flat_map(|host| [host.library.clone(), host.library.join("lib-dynload")]);
    for entry in folders.flat_map(std::fs::read_dir).flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let stem = name
            .split('.')
            .next()
            .filter(|stem| !stem.contains('-') && !["test", "__pycache__", "LICENSE"].contains(stem));
        stem.map_or(Ok(()), |stem| names.add(&stem.into()))?;
    }
    ops::call(&system::builtin(name!("frozenset"))?, &[names.into()])
}

fn flags() -> V {
    let is_random = i32::from(settings().hash_seed != Some(0));
    let numbers = [0, 0, 0, settings().optimize.into(), 0, 0, 0, 0, 0, 0, 0, is_random, 0].map(V::from);
    new(&FLAGS, numbers.into_iter().chain([V::FALSE, 0.into(), 0.into(), V::FALSE, (-1).into()])).into()
}

fn float_info() -> V {
    let largest = [f64::MAX.into(), f64::MAX_EXP.into(), f64::MAX_10_EXP.into()];
    let smallest = [f64::MIN_POSITIVE.into(), f64::MIN_EXP.into(), f64::MIN_10_EXP.into()];
    let precision = [f64::DIGITS.into(), f64::MANTISSA_DIGITS.into(), f64::EPSILON.into(), f64::RADIX.into(), 1.into()];
    new(&FLOAT_INFO, largest.into_iter().chain(smallest).chain(precision)).into()
}

fn hash_info() -> V {
    let numbers = [64, (1 << 61) - 1, 314_159, 0, 1_000_003].map(V::int);
    new(&HASH_INFO, numbers.into_iter().chain(["siphash13".into(), 64.into(), 128.into(), 0.into()])).into()
}
