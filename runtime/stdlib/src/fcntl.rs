//! `fcntl`.

use brevi_runtime::{Buffer, BufferMut, Module, R, Str, V, bail, builtins, ops};

use crate::add_constants;
use crate::select::descriptor;
use crate::syscall::retry;

/// The most that a command may read or write through a copied argument.
const ROOM: usize = 1024;

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Fcntl::BUILTINS);
    add_constants!(module:
        F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW F_OFD_GETLK F_OFD_SETLK
        F_OFD_SETLKW F_GETOWN F_SETOWN F_RDLCK F_WRLCK F_UNLCK F_GETLEASE F_SETLEASE F_NOTIFY F_GETPIPE_SZ F_SETPIPE_SZ
        F_ADD_SEALS F_GET_SEALS F_SEAL_SEAL F_SEAL_SHRINK F_SEAL_GROW F_SEAL_WRITE FD_CLOEXEC
        LOCK_SH LOCK_EX LOCK_NB LOCK_UN
    );
    Ok(())
}

/// Makes the call on a copy of `bytes` that has room to spare, and gives its result and the copy.
fn with_copy(caller: &str, bytes: &[u8], call: impl Fn(usize) -> i32) -> R<(i32, Vec<u8>)> {
    if bytes.len() > ROOM {
        bail!(ValueError, "{caller} string arg too long");
    }
    let mut copy = bytes.to_vec();
    copy.resize(ROOM + 1, 0);
    let start = copy.as_mut_ptr().expose_provenance();
    let result = retry(|| call(start))??;
    copy.truncate(bytes.len());
    Ok((result, copy))
}

/// An int is passed as it is and gives the result; bytes are passed by address and give what they became.
fn with_argument(caller: &str, argument: Option<&V>, call: impl Fn(usize) -> i32) -> R<V> {
    let number = match argument {
        None => 0,
        Some(number) if ops::has_index(number) => ops::to_machine_int::<i64>(number, "int")?,
        Some(bytes) => {
            let (_, copy) = match bytes.downcast::<Str>() {
                Some(text) => with_copy(caller, text.to_str()?.as_bytes(), call)?,
                None => with_copy(caller, &Buffer::new(bytes)?, call)?,
            };
            return Ok(copy.into());
        }
    };
    Ok(retry(|| call(number as usize))??.into())
}

struct Fcntl;

#[builtins]
impl Fcntl {
    fn fcntl(file: &V, command: i32, argument: Option<&V>) -> R<V> {
        let fd = descriptor(file)?;
        // SAFETY: as in CPython, the program answers for the argument's being what the command expects.
        with_argument("fcntl", argument, |argument| unsafe { libc::fcntl(fd, command, argument) })
    }

    fn ioctl(file: &V, request: i64, argument: Option<&V>, #[default(true)] mutates: bool) -> R<V> {
        let fd = descriptor(file)?;
        // SAFETY: as in CPython, the program answers for the argument's being what the request expects.
        let call = |argument: usize| unsafe { libc::ioctl(fd, request as u32 as _, argument) };
        let Some(mut buffer) = argument.filter(|_| mutates).map(BufferMut::try_new).transpose()?.flatten() else {
            return with_argument("ioctl", argument, call);
        };
        if buffer.len() > ROOM {
            let start = buffer.as_mut_ptr().expose_provenance();
            return Ok(retry(|| call(start))??.into());
        }
        let (result, copy) = with_copy("ioctl", &buffer, call)?;
        buffer.copy_from_slice(&copy);
        Ok(result.into())
    }

    fn flock(file: &V, operation: i32) -> R<()> {
        let fd = descriptor(file)?;
        // SAFETY: the call takes no pointer.
        Ok(retry(|| unsafe { libc::flock(fd, operation) })?.map(drop)?)
    }

    fn lockf(
        file: &V,
        operation: i32,
        #[default(0)] len: i64,
        #[default(0)] start: i64,
        #[default(0)] whence: i16,
    ) -> R<()> {
        let fd = descriptor(file)?;
        let kind = match operation {
            libc::LOCK_UN => libc::F_UNLCK,
            _ if operation & libc::LOCK_SH != 0 => libc::F_RDLCK,
            _ if operation & libc::LOCK_EX != 0 => libc::F_WRLCK,
            _ => bail!(ValueError, "unrecognized lockf argument"),
        };
        let lock = libc::flock { l_type: kind as i16, l_whence: whence, l_start: start, l_len: len, l_pid: 0 };
        let command = if operation & libc::LOCK_NB == 0 { libc::F_SETLKW } else { libc::F_SETLK };
        // SAFETY: both commands read one `flock`.
        Ok(retry(|| unsafe { libc::fcntl(fd, command, &lock) })?.map(drop)?)
    }
}
