//! Joins the optimizer to Cranelift, as the compiler that the runtime is handed.

use std::cell::{OnceCell, RefCell};

use brevi_ir::{Backend, BackendError};
use brevi_jit::{Cranelift, Options, Worker};
use brevi_runtime::tier::{self, Compiler, Group, Request, Ticket};

/// Nothing is set up until the first request, since most short runs never make one.
#[derive(Default)]
struct Jit {
    here: OnceCell<Result<RefCell<Cranelift>, BackendError>>,
    background: OnceCell<RefCell<Worker>>,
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
        let started = std::time::Instant::now();
        let (function, group) = brevi_optimizer::translate(request)?;
        let log = std::env::var("BREVI_LOG").ok();
        let translated = started.elapsed();
        if log.as_deref() == Some("ir") {
            let mut function = function.clone();
            brevi_ir::optimize(&mut function);
            eprintln!("{function}");
        }
        let job = move |backend: &mut dyn Backend| {
            let (name, size, started) = (function.name.clone(), function.size(), std::time::Instant::now());
            let code = brevi_optimizer::generate(function, backend);
            if log.is_some() {
                eprintln!(
                    "compiled {name}: {size} instructions, IR {translated:.1?}, Cranelift {:.1?}",
                    started.elapsed()
                );
            }
            debug_assert!(code.is_ok(), "{name}: {:?}", code.as_ref().err());
            code.into_iter().zip([ticket]).for_each(|(code, ticket)| ticket.finish(code));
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
