//! `_sre`: the objects around [`brevi_regex`], which the host's `re` package compiles patterns for.

mod matches;
mod pattern;
mod subject;
mod substitute;

use brevi_regex::{MAGIC, MAX_GROUPS, MAX_REPEAT, case};
use brevi_runtime::{Dict, Module, R, Ref, Tuple, V, builtins};
use pattern::Pattern;

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Sre::BUILTINS);
    module.add("MAGIC", MAGIC);
    module.add("CODESIZE", size_of::<u32>());
    module.add("MAXREPEAT", MAX_REPEAT);
    module.add("MAXGROUPS", MAX_GROUPS);
    Ok(())
}

struct Sre;

#[builtins]
impl Sre {
    fn compile(
        #[keyword] pattern: V,
        flags: i32,
        code: &V,
        groups: usize,
        groupindex: Ref<Dict>,
        indexgroup: Ref<Tuple>,
    ) -> R<Ref<Pattern>> {
        Pattern::new(pattern, flags, code, groups, groupindex, indexgroup)
    }

    fn getcodesize() -> usize {
        size_of::<u32>()
    }

    fn ascii_iscased(character: u32) -> bool {
        case::ascii_iscased(character)
    }

    fn unicode_iscased(character: u32) -> bool {
        case::unicode_iscased(character)
    }

    fn ascii_tolower(character: u32) -> u32 {
        case::ascii_tolower(character)
    }

    fn unicode_tolower(character: u32) -> u32 {
        case::unicode_tolower(character)
    }
}
