//! The argument of a function that takes a path, and of some that also take a descriptor.

use std::ffi::{CString, OsStr, c_char};
use std::io;
use std::os::unix::ffi::OsStrExt;

use brevi_runtime::objects::exception::os::os_error;
use brevi_runtime::{FromArg, Kind, Parameter, R, Raised, V, bail, name, ops};

use crate::os_text;
use crate::syscall::retry;

pub struct Path {
    /// As errors name it.
    pub given: V,
    name: CString,
}

impl Path {
    pub fn new(value: &V) -> R<Path> {
        let given = os_text::fspath(value)?;
        Ok(Path { name: os_text::to_c_string(&given)?, given })
    }

    fn checked(value: &V, parameter: Parameter, expected: &str) -> R<Path> {
        if let Parameter::At(signature, index) = parameter
            && !matches!(value.kind(), Kind::Str | Kind::Bytes)
            && value.class().lookup(name!("__fspath__")).is_none()
        {
            let (function, role) = (signature.name, signature.parameters[index]);
            bail!(TypeError, "{function}: {role} should be {expected}, not {}", value.class_name());
        }
        Path::new(value)
    }

    pub fn failed(&self, failure: io::Error) -> Raised {
        os_error(&failure, std::slice::from_ref(&self.given))
    }

    /// Makes a system call with the path as a C string.
    pub fn call<T: PartialEq + From<i8>>(&self, mut call: impl FnMut(*const c_char) -> T) -> R<T> {
        let name = self.name.as_ptr();
        retry(|| call(name))?.map_err(|failure| self.failed(failure))
    }

    pub fn call_with(&self, other: &Path, mut call: impl FnMut(*const c_char, *const c_char) -> i32) -> R<()> {
        let outcome = retry(|| call(self.name.as_ptr(), other.name.as_ptr()))?;
        outcome.map(drop).map_err(|failure| os_error(&failure, &[self.given.clone(), other.given.clone()]))
    }

    pub fn bytes(&self) -> &[u8] {
        self.name.as_bytes()
    }

    /// A name that came from the system, as bytes if this path was given as bytes.
    pub fn in_kind(&self, name: &[u8]) -> V {
        if self.given.kind() == Kind::Bytes { name.into() } else { os_text::decode(OsStr::from_bytes(name)).into() }
    }
}

impl FromArg<'_> for Path {
    fn from_arg(value: &V, parameter: Parameter) -> R<Path> {
        Path::checked(value, parameter, "string, bytes or os.PathLike")
    }
}

/// A path, or an open descriptor.
pub enum Target {
    Path(Path),
    Descriptor(i32),
}

impl Target {
    pub fn call(&self, by_path: impl FnMut(*const c_char) -> i32, mut by_descriptor: impl FnMut(i32) -> i32) -> R<i32> {
        match *self {
            Target::Path(ref path) => path.call(by_path),
            Target::Descriptor(descriptor) => {
                retry(|| by_descriptor(descriptor))?.map_err(|failure| os_error(&failure, &[descriptor.into()]))
            }
        }
    }
}

impl FromArg<'_> for Target {
    fn from_arg(value: &V, parameter: Parameter) -> R<Target> {
        if ops::has_index(value) {
            return ops::to_machine_int(value, "int").map(Target::Descriptor);
        }
        Path::checked(value, parameter, "string, bytes, os.PathLike or integer").map(Target::Path)
    }
}

/// The descriptor that a relative path starts from.
pub fn base(dir_fd: Option<i32>) -> i32 {
    dir_fd.unwrap_or(libc::AT_FDCWD)
}

pub fn link_flags(follow_symlinks: bool) -> i32 {
    if follow_symlinks { 0 } else { libc::AT_SYMLINK_NOFOLLOW }
}
