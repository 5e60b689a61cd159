//! `_json`: the scanner and the encoder under the host's `json` package.

mod decode;
mod encode;
mod string;

use brevi_runtime::{Module, R, Ref, Str, V, bail, builtins, error};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Json::BUILTINS);
    module.add("make_scanner", decode::SCANNER.class());
    module.add("make_encoder", encode::ENCODER.class());
    Ok(())
}

fn text_argument(value: &V) -> R<&Str> {
    value.downcast().ok_or_else(|| error!(TypeError, "first argument must be a string, not {}", value.class_name()))
}

struct Json;

#[builtins]
impl Json {
    fn scanstring(string: &V, end: isize, #[default(true)] strict: bool) -> R<(Ref<Str>, usize)> {
        let text = text_argument(string)?;
        if end as usize > text.len() {
            bail!(ValueError, "end is out of bounds");
        }
        let (value, end) = string::scan(text, text.offset(end as usize), strict)?;
        Ok((value, text.index_at(end)))
    }

    fn encode_basestring(string: &V) -> R<Ref<Str>> {
        let text = text_argument(string)?;
        Ok(Str::written(|out| string::write(text, false, out)))
    }

    fn encode_basestring_ascii(string: &V) -> R<Ref<Str>> {
        let text = text_argument(string)?;
        Ok(Str::written(|out| string::write(text, true, out)))
    }
}
