//! Exceptions that have no caller to go to, such as those of finalisers.

use brevi_runtime::objects::struct_sequence;
use brevi_runtime::{Exception, Object, R, Tuple, V, bail, name, ops, struct_sequence};

use super::{Report, attempt, class_label, custom_hook, printable, triple};
use crate::io::streams;

struct_sequence!(HOOK_ARGS = "UnraisableHookArgs" [exc_type exc_value exc_traceback err_msg object]);

/// Passes it to `sys.unraisablehook`. `heading` replaces "Exception ignored in".
pub fn report(exception: &Exception, heading: Option<&str>, source: &V) {
    let Some(hook) = custom_hook(name!("unraisablehook")) else { return print(exception, heading, source) };
    let (class, value, traceback) = triple(exception);
    let described = struct_sequence::new(&HOOK_ARGS, [class, value, traceback, heading.into(), source.clone()]);
    if let Err(raised) = ops::call(&hook, &[described.into()]) {
        print(&raised.take(), Some("Exception ignored in sys.unraisablehook"), &hook);
    }
}

/// The default `sys.unraisablehook`.
pub fn print_described(described: &V) -> R<()> {
    let fields = described.downcast::<Tuple>().filter(|fields| fields.class().is(&HOOK_ARGS));
    let Some([_, value, _, heading, source]) = fields.map(Tuple::items) else {
        bail!(TypeError, "sys.unraisablehook argument type must be UnraisableHookArgs");
    };
    let heading = heading.downcast().map(printable);
    value.downcast().inspect(|exception| print(exception, heading.as_deref(), source));
    Ok(())
}

fn print(exception: &Exception, heading: Option<&str>, source: &V) {
    let mut report = Report::default();
    if !source.is_none() {
        let source = attempt(ops::repr(source)).map_or("<object repr() failed>".into(), |text| printable(&text));
        report.line(&format!("{}: {source}", heading.unwrap_or("Exception ignored in")));
    } else if let Some(heading) = heading {
        report.line(&format!("{heading}:"));
    }
    report.traceback(exception);
    let message =
        attempt(ops::str(&exception.borrowed())).map_or("<exception str() failed>".into(), |text| printable(&text));
    report.line(&format!("{}: {message}", class_label(exception.class())));
    streams::write_error(&report.text);
}
