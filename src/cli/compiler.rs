//! Joins the optimizer to Cranelift, as the compiler that the runtime is handed.

use std::cell::{OnceCell, RefCell};
use std::time::Instant;

use brevi_ir::{Backend, BackendError};
use brevi_jit::{Cranelift, Options, Worker};
use brevi_runtime::heap;
use brevi_runtime::tier::{self, Compiler, Group, Request, Ticket};

use crate::report;

/// Nothing is set up until the first request, since most short runs never make one.
#[derive(Default)]
struct Jit {
    here: OnceCell<Result<RefCell<Cranelift>, BackendError>>,
    background: OnceCell<RefCell<Worker>>,
}

/// Compiling this many instructions takes megabytes, which the program should not be left holding.
const LARGE_GROUP: usize = 500;

/// `BREVI_LOG`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Log {
    Nothing,
    Groups,
    Ir,
}

impl Log {
    fn from_env() -> Log {
        match std::env::var("BREVI_LOG").as_deref() {
            Ok("groups") => Log::Groups,
            Ok("ir") => Log::Ir,
            _ => Log::Nothing,
        }
    }
}

pub fn install() {
    tier::set_compiler(Box::<Jit>::default());
}

fn options() -> Options {
    Options { perf_map: std::env::var_os("BREVI_PERF_MAP").is_some(), ..Options::from_env() }
}

impl Compiler for Jit {
    /// If the back end fails, the ticket is never finished, and the interpreter goes on.
    fn compile(&self, request: &Request<'_>, ticket: Ticket) -> Option<Group> {
        let (log, started) = (Log::from_env(), Instant::now());
        let (function, group) = brevi_optimizer::translate(request)?;
        let (size, translating) = (group.size, started.elapsed());
        if size > LARGE_GROUP {
            heap::trim();
        }
        if log == Log::Ir {
            let mut shown = function.clone();
            brevi_ir::optimize(&mut shown);
            report(&shown.to_string());
        }
        let job = move |backend: &mut dyn Backend| {
            let (name, started) = (function.name.clone(), Instant::now());
            let code = brevi_optimizer::generate(function, backend);
            if log == Log::Groups {
                report(&format!(
                    "{name}: {size} instructions, IR {translating:.1?}, Cranelift {:.1?}",
                    started.elapsed()
                ));
            }
            match code {
                Ok(code) => ticket.finish(code),
                Err(failure) => debug_assert!(false, "{name}: {failure}"),
            }
            if size > LARGE_GROUP {
                heap::trim();
            }
        };
        if request.is_urgent {
            job(&mut *self
                .here
                .get_or_init(|| Cranelift::new(options()).map(RefCell::new))
                .as_ref()
                .ok()?
                .borrow_mut());
        } else {
            self.background.get_or_init(|| Worker::new(options()).into()).borrow_mut().submit(job).ok()?;
        }
        Some(group)
    }
}
