//! Names as the system has them and as Python does: UTF-8, with a lone surrogate for each byte that does not decode.

use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use brevi_runtime::{Bytes, Kind, R, Ref, Str, V, bail, codecs, error, name, ops};

pub fn decode(name: impl AsRef<OsStr>) -> Ref<Str> {
    codecs::fs_decode(name.as_ref().as_bytes())
}

pub fn encode(text: &Str) -> R<OsString> {
    codecs::fs_encode(text).map(|bytes| OsStr::from_bytes(bytes.bytes()).to_owned())
}

/// `os.fspath`.
pub fn fspath(path: &V) -> R<V> {
    let is_name = |value: &V| matches!(value.kind(), Kind::Str | Kind::Bytes);
    if is_name(path) {
        return Ok(path.clone());
    }
    let Some(method) = ops::find_special(path, name!("__fspath__"))? else {
        bail!(TypeError, "expected str, bytes or os.PathLike object, not {}", path.class_name());
    };
    let name = ops::call(&method, &[])?;
    if !is_name(&name) {
        bail!(
            TypeError,
            "expected {}.__fspath__() to return str or bytes, not {}",
            path.class_name(),
            name.class_name()
        );
    }
    Ok(name)
}

/// `os.fsencode`.
pub fn to_path(path: &V) -> R<PathBuf> {
    let name = fspath(path)?;
    match name.downcast::<Bytes>() {
        Some(bytes) => Ok(OsStr::from_bytes(bytes.bytes()).into()),
        None => encode(name.downcast().expect("a path is bytes or text")).map(PathBuf::from),
    }
}

pub fn to_c_string(path: &V) -> R<CString> {
    CString::new(to_path(path)?.into_os_string().into_vec()).map_err(|_| error!(ValueError, "embedded null byte"))
}
