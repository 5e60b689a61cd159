//! The life of a program: starting the library, running `__main__`, and shutting down.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use brevi_runtime::heap::exit::finalize_all;
use brevi_runtime::objects::exception::os::strerror;
use brevi_runtime::{Dict, Exception, Locked, Module, Object, R, Ref, Str, V, exc, interpreter, name, ops, system, vm};

use crate::io::streams;
use crate::settings::{self, Settings, settings};
use crate::{atexit, import, io, os_text, report, signal, source};

pub enum Program {
    File(PathBuf),
    /// `-c`.
    Command(String),
    /// `-m`.
    Module(String),
    StandardInput,
}

/// How the process should end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Status(i32),
    /// By `SIGINT`, so that a shell stops its script too.
    Interrupted,
}

static IS_FINALIZING: Locked<Cell<bool>> = Locked::new(Cell::new(false));

pub(crate) fn is_finalizing() -> bool {
    IS_FINALIZING.get()
}

/// Runs the program to its end and flushes all that it wrote. Call it once, inside `vm::start`.
pub fn run(program: &Program, settings: Settings) -> Ending {
    settings::install(settings);
    vm().hooks.flush_output.set(streams::flush_quietly);
    vm().hooks.report_unraisable.set(|exception, source| report::unraisable::report(exception, None, source));
    signal::install();
    let main = Module::new(name!("__main__"));
    let outcome = start(&main).and_then(|()| execute(program, &main));
    let ending = outcome.unwrap_or_else(|raised| conclude(&raised.take()));
    if shut_down(&main.dict()) { ending } else { Ending::Status(120) }
}

fn start(main: &Module) -> R<()> {
    streams::open_standard()?;
    main.add("__annotations__", Dict::new());
    main.add("__builtins__", import::import(name!("builtins"))?);
    system::modules().set_str(name!("__main__"), main);
    if !settings().warning_options.is_empty() {
        import::import(name!("warnings"))?;
    }
    Ok(())
}

fn execute(program: &Program, main: &Module) -> R<Ending> {
    let run_module = |name: &str, sets_argv: bool| {
        ops::call(&system::import_from("runpy", "_run_module_as_main")?, &[name.into(), sets_argv.into()])
            .map(|_| Ending::Status(0))
    };
    let code = match program {
        Program::Module(name) => return run_module(name, true),
        Program::Command(text) => source::compile(text, name!("<string>"), &source::default_options())?,
        Program::StandardInput => {
            let mut text = Vec::new();
            std::io::Read::read_to_end(&mut std::io::stdin(), &mut text)?;
            main.add("__file__", "<stdin>");
            source::compile_script(&text, name!("<stdin>"))?
        }
        Program::File(path) => {
            let path = if path.is_absolute() { path.clone() } else { std::env::current_dir()?.join(path) };
            let file = os_text::decode(&path);
            let text = match std::fs::read(&path) {
                Ok(text) if !text.starts_with(b"PK\x03\x04") => text,
                Err(failure) if !path.is_dir() => return Ok(cannot_open(&path, &failure)),
                // A folder or an archive, which has a `__main__` module.
                _ => {
                    ops::set_item(&system::import_from("sys", "path")?, &V::int(0), file.into())?;
                    return run_module("__main__", false);
                }
            };
            main.add("__loader__", import::machinery::main_loader(&file));
            main.add("__file__", file.clone());
            main.add("__cached__", V::NONE);
            source::compile_script(&text, &file)?
        }
    };
    let outcome = interpreter::run_code(code, main.dict(), main.dict().as_value());
    // What the program printed comes before any report of its failure.
    brevi_runtime::error::preserving(streams::flush_quietly);
    outcome.map(|_| Ending::Status(0))
}

fn cannot_open(path: &Path, failure: &std::io::Error) -> Ending {
    let errno = failure.raw_os_error().unwrap_or(libc::EINVAL);
    streams::write_error(&format!(
        "brevi: can't open file '{}': [Errno {errno}] {}\n",
        path.display(),
        strerror(errno)
    ));
    Ending::Status(2)
}

/// Reports the exception that ended the program.
fn conclude(exception: &Exception) -> Ending {
    if exception.class().is_subclass(exc::SystemExit.class()) {
        return Ending::Status(exit_status(exception));
    }
    let (class, value, traceback) = report::triple(exception);
    for (name, part) in
        [(name!("last_type"), &class), (name!("last_value"), &value), (name!("last_traceback"), &traceback)]
    {
        system::sys().set_str(name, part);
    }
    match report::custom_hook(name!("excepthook")).map(|hook| ops::call(&hook, &[class, value.clone(), traceback])) {
        None if settings().json_errors => streams::write_error(&report::json::line(exception)),
        None => streams::write_error(&report::render(&value)),
        Some(Ok(_)) => {}
        Some(Err(raised)) if raised.matches(&exc::SystemExit) => return conclude(&raised.take()),
        Some(Err(raised)) => {
            let (own, original) = (report::render(raised.take().as_value()), report::render(&value));
            streams::write_error(&format!("Error in sys.excepthook:\n{own}\nOriginal exception was:\n{original}"));
        }
    }
    if exception.class().is(&exc::KeyboardInterrupt) { Ending::Interrupted } else { Ending::Status(1) }
}

fn exit_status(exit: &Exception) -> i32 {
    let code = ops::get_attr(&exit.borrowed(), name!("code")).unwrap_or_else(|raised| raised.take().into());
    if let Some(status) = code.as_int() {
        return status.fit::<i64>().map_or(-1, |status| status as i32);
    } else if code.is_none() {
        return 0;
    }
    let message: Ref<Str> = ops::str(&code).map_err(|raised| raised.take()).unwrap_or_else(|_| Str::empty());
    streams::write_error(&format!("{message}\n"));
    1
}

/// Returns whether the standard output could be flushed.
fn shut_down(globals: &Dict) -> bool {
    if let Some(threading) = system::modules().get_str(name!("threading")).and_then(V::non_none)
        && let Err(raised) = ops::call_method(&threading, name!("_shutdown"), &[])
    {
        raised.report_unraisable(&threading);
    }
    atexit::run_all();
    let is_flushed = streams::flush_standard();
    IS_FINALIZING.set(true);
    // Files stay open to the end, so that a finaliser can still write to any of them.
    let files = finalize_all(&globals.borrowed(), io::is_plain_file);
    let is_flushed = is_flushed && streams::flush_standard();
    io::flush_abandoned(&files);
    is_flushed
}
