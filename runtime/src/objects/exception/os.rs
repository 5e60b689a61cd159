//! `OSError`, and raising it for a failed system call.

use std::io;

use super::Exception;
use crate::class::{Special, storage};
use crate::{Args, Builtin, Class, ClassDef, Object, R, Raised, Ref, Str, Tuple, V, builtins, error, exc, ops};

const ERRNO: usize = 0;
const STRERROR: usize = 1;
const FILENAME: usize = 2;
const FILENAME2: usize = 3;
const CHARACTERS_WRITTEN: usize = 4;

impl From<io::Error> for Raised {
    fn from(failure: io::Error) -> Raised {
        os_error(&failure, &[])
    }
}

/// Raises the subclass of `OSError` that fits, naming up to two files.
#[cold]
pub fn os_error(failure: &io::Error, files: &[V]) -> Raised {
    let Some(errno) = failure.raw_os_error() else { return error!(OSError, "{failure}") };
    let mut args = vec![errno.into(), strerror(errno).into()];
    match files {
        [first, second] => args.extend([first.clone(), V::NONE, second.clone()]),
        _ => args.extend_from_slice(files),
    }
    error::raise_call(exc::OSError.class(), &args)
}

pub fn strerror(errno: i32) -> String {
    // SAFETY: the result is a C string that lasts until this thread's next call.
    unsafe { std::ffi::CStr::from_ptr(libc::strerror(errno)) }.to_string_lossy().into_owned()
}

fn class_for(errno: i32) -> &'static ClassDef {
    match errno {
        libc::EAGAIN | libc::EALREADY | libc::EINPROGRESS => &exc::BlockingIOError,
        libc::ECHILD => &exc::ChildProcessError,
        libc::EPIPE | libc::ESHUTDOWN => &exc::BrokenPipeError,
        libc::ECONNABORTED => &exc::ConnectionAbortedError,
        libc::ECONNREFUSED => &exc::ConnectionRefusedError,
        libc::ECONNRESET => &exc::ConnectionResetError,
        libc::EEXIST => &exc::FileExistsError,
        libc::ENOENT => &exc::FileNotFoundError,
        libc::EINTR => &exc::InterruptedError,
        libc::EISDIR => &exc::IsADirectoryError,
        libc::ENOTDIR => &exc::NotADirectoryError,
        libc::EACCES | libc::EPERM => &exc::PermissionError,
        libc::ESRCH => &exc::ProcessLookupError,
        libc::ETIMEDOUT => &exc::TimeoutError,
        _ => &exc::OSError,
    }
}

/// A subclass with its own `__init__` but no `__new__` has its arguments read by `OSError.__init__`.
fn reads_arguments_in_init(class: &Class) -> bool {
    let is_builtin = |special| class.special(special).is_some_and(|method| method.downcast::<Builtin>().is_some());
    !is_builtin(Special::Init) && is_builtin(Special::New)
}

fn read_arguments(exception: &Exception, args: &[V]) -> R<()> {
    let mut kept = args;
    if let ([errno, message, rest @ ..], ..=5) = (args, args.len()) {
        storage::set_member(exception, ERRNO, errno);
        storage::set_member(exception, STRERROR, message);
        match rest.first().filter(|file| !file.is_none()) {
            Some(count) if exception.class().is(&exc::BlockingIOError) && ops::has_index(count) => {
                storage::set_member(exception, CHARACTERS_WRITTEN, ops::index(count)?);
            }
            Some(file) => {
                storage::set_member(exception, FILENAME, file);
                storage::set_member(exception, FILENAME2, rest.get(2));
                kept = &args[..2];
            }
            None => {}
        }
    }
    exception.args.set(Tuple::from_slice(kept));
    Ok(())
}

pub(super) struct OsError;

#[builtins]
impl OsError {
    fn __new__(class: &Class, args: Args) -> R<Ref<Exception>> {
        if reads_arguments_in_init(class) {
            return Ok(Exception::new(class, Tuple::empty()));
        }
        let args = args.only_positional(&class.name())?;
        let errno = args.first().filter(|_| class.is(&exc::OSError) && (2..=5).contains(&args.len()));
        let errno = errno.and_then(V::as_int).and_then(|errno| errno.fit());
        let exception = Exception::new(errno.map_or(class, |errno| class_for(errno).class()), Tuple::empty());
        read_arguments(&exception, args).map(|()| exception)
    }

    fn __init__(this: &Exception, args: Args) -> R<()> {
        if !reads_arguments_in_init(this.class()) {
            return Ok(());
        }
        read_arguments(this, args.only_positional(&this.class().name())?)
    }

    fn __str__(this: &Exception) -> R<Ref<Str>> {
        let [errno, message, file, other] = this.members();
        let was_given = this.args.get().len() == 2 || !(errno.is_none() || message.is_none());
        if file.is_none() && !(was_given && !(errno.is_none() && message.is_none())) {
            return this.__str__();
        }
        let mut parts = vec![Str::new("[Errno "), ops::str(&errno)?, Str::new("] "), ops::str(&message)?];
        for (separator, file) in [(": ", file), (" -> ", other)].into_iter().take_while(|(_, file)| !file.is_none()) {
            parts.extend([Str::new(separator), ops::repr(&file)?]);
        }
        Str::concat(parts.iter().map(|part| &**part))
    }

    fn __reduce__(this: &Exception) -> V {
        let mut args = this.args.get().items().to_vec();
        let [_, _, file, other] = this.members();
        if args.len() == 2 && !file.is_none() {
            args.push(file);
            args.extend(other.non_none().into_iter().flat_map(|other| [V::NONE, other]));
        }
        this.reduce_to(Tuple::from_vec(args), storage::dict(&this.header))
    }
}
