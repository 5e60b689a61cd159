//! `atexit`.

use brevi_runtime::{Args, Dict, Immortal, List, Module, R, Tuple, V, bail, builtins, ops};

use crate::report::unraisable;

/// Each is `(function, positional arguments, keywords)`.
static CALLBACKS: Immortal<List> = Immortal::new();

pub fn init(module: &Module) -> R<()> {
    module.add_functions(AtExit::BUILTINS);
    Ok(())
}

fn callbacks() -> &'static List {
    CALLBACKS.get_or_init(|| List::new(Vec::new()))
}

fn parts(callback: &V) -> (&V, &Tuple, &Dict) {
    let parts = callback
        .downcast()
        .map(Tuple::items)
        .and_then(|parts| Some((&parts[0], parts[1].downcast()?, parts[2].downcast()?)));
    parts.expect("`register` made the callback")
}

/// Runs the callbacks, the latest first. One that is registered meanwhile does not run.
pub fn run_all() {
    for callback in
        callbacks().to_vec().iter().rev().filter(|callback| callbacks().iter().any(|kept| kept.is(callback)))
    {
        let (function, positional, keywords) = parts(callback);
        if let Err(raised) = ops::call_with_dict(function, positional.items(), keywords) {
            unraisable::report(&raised.take(), Some("Exception ignored in atexit callback"), function);
        }
    }
    AtExit::_clear();
}

struct AtExit;

#[builtins]
impl AtExit {
    fn register(args: Args) -> R<V> {
        let Some((function, rest)) = args.split_first() else {
            bail!(TypeError, "register() takes at least 1 argument (0 given)")
        };
        if !ops::is_callable(function) {
            bail!(TypeError, "the first argument must be callable");
        }
        callbacks().push((function, Tuple::from_slice(rest.positional()), rest.keywords_dict()).into());
        Ok(function.clone())
    }

    fn unregister(function: &V) -> R<()> {
        let mut kept = Vec::new();
        for callback in callbacks().iter() {
            kept.extend((!ops::equals(parts(&callback).0, function)?).then_some(callback));
        }
        callbacks().replace_all(kept);
        Ok(())
    }

    fn _run_exitfuncs() {
        run_all();
    }

    fn _clear() {
        callbacks().replace_all(Vec::new());
    }

    fn _ncallbacks() -> usize {
        callbacks().len()
    }
}
