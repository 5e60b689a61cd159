//! "Did you mean": the nearest name to one that was not found.

use brevi_bytecode::CodeFlags;
use brevi_runtime::{Exception, Object, Ref, Str, V, exc, name, ops, system};

use super::{attempt, entries};

const MOST_CANDIDATES: usize = 750;
const LONGEST_NAME: usize = 40;
const EDIT_COST: usize = 2;
const CASE_COST: usize = 1;

pub(super) fn for_exception(exception: &Exception) -> Option<Ref<Str>> {
    if exception.class().is(&exc::AttributeError) {
        let [name, object] = exception.members();
        let name = name.downcast()?;
        return nearest(name, &attempt(system::builtin(name!("dir")).and_then(|dir| ops::call(&dir, &[object])))?);
    } else if !exception.class().is(&exc::NameError) {
        return None;
    }
    let ([name], frame) = (exception.members(), entries(exception).pop()?.frame.clone());
    let (name, code) = (name.downcast()?, frame.code());
    let locals = attempt(ops::get_attr(&code.borrowed(), name!("co_varnames")))
        .filter(|_| code.bytecode.flags.any(CodeFlags::OPTIMIZED));
    locals.into_iter().chain([frame.globals().into(), frame.builtins().into()]).find_map(|names| nearest(name, &names))
}

fn nearest(name: &Str, candidates: &V) -> Option<Ref<Str>> {
    let candidates = attempt(ops::collect(candidates)).filter(|candidates| candidates.len() < MOST_CANDIDATES)?;
    let scored =
        candidates.iter().filter_map(V::downcast::<Str>).filter(|other| !other.equals(name)).filter_map(|other| {
            // No more than a third of the characters may need to change.
            let most = (name.size() + other.size() + 3) * EDIT_COST / 6;
            distance(name.bytes(), other.bytes()).filter(|&cost| cost <= most).map(|cost| (cost, other))
        });
    scored.min_by_key(|&(cost, _)| cost).map(|(_, other)| other.to_ref())
}

fn distance(mut a: &[u8], mut b: &[u8]) -> Option<usize> {
    while !a.is_empty() && a.first() == b.first() {
        (a, b) = (&a[1..], &b[1..]);
    }
    while !a.is_empty() && a.last() == b.last() {
        (a, b) = (&a[..a.len() - 1], &b[..b.len() - 1]);
    }
    if a.len().max(b.len()) > LONGEST_NAME && a.len().min(b.len()) > 0 {
        return None;
    }
    let mut row: Vec<usize> = (0..=b.len()).map(|length| length * EDIT_COST).collect();
    for x in a {
        let mut diagonal = row[0];
        row[0] += EDIT_COST;
        for (index, y) in b.iter().enumerate() {
            let change = if x == y {
                0
            } else if x.eq_ignore_ascii_case(y) {
                CASE_COST
            } else {
                EDIT_COST
            };
            let best = (diagonal + change).min(row[index].min(row[index + 1]) + EDIT_COST);
            diagonal = std::mem::replace(&mut row[index + 1], best);
        }
    }
    row.pop()
}
