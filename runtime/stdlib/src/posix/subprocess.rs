//! `_posixsubprocess`: starts a child for `subprocess`, and tells it of a failure through a pipe.

use std::convert::Infallible;
use std::ffi::CString;
use std::io;

use brevi_runtime::{Module, Nullable, R, V, bail, builtins, ops, thread};

use super::process::CStrings;
use crate::syscall::check;
use crate::{os_text, signal, threads};

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Subprocess::BUILTINS);
    Ok(())
}

/// Everything that the child needs, converted beforehand.
struct Launch {
    arguments: CStrings,
    executables: CStrings,
    closes_others: bool,
    kept: Vec<i32>,
    folder: Option<CString>,
    environment: Option<CStrings>,
    /// The child's ends of the three standard streams, or -1.
    streams: [i32; 3],
    error_pipe: i32,
    restores_signals: bool,
    starts_session: bool,
    process_group: i32,
    group: Option<u32>,
    extra_groups: Option<Vec<u32>>,
    user: Option<u32>,
    umask: i32,
    preparation: Option<V>,
}

fn numbers<T: TryFrom<i64> + TryFrom<i128>>(values: &V) -> R<Vec<T>> {
    ops::collect(values)?.iter().map(|value| ops::to_machine_int(value, "int")).collect()
}

impl Launch {
    fn read(arguments: &[V]) -> R<Launch> {
        let [
            argv,
            executables,
            closes,
            kept,
            folder,
            environment,
            stdin,
            _,
            _,
            stdout,
            _,
            stderr,
            _,
            error_pipe,
            rest @ ..,
        ] = arguments
        else {
            bail!(TypeError, "fork_exec() takes exactly 23 arguments ({} given)", arguments.len());
        };
        let [restores, session, process_group, group, extra_groups, user, umask, preparation, _vfork] = rest else {
            bail!(TypeError, "fork_exec() takes exactly 23 arguments ({} given)", arguments.len());
        };
        let int = |value| ops::to_machine_int::<i32>(value, "int");
        let given = |value: &V| -> Nullable<V> { value.clone().non_none() };
        let id = |value| given(value).map(|id| ops::to_machine_int(&id, "unsigned int")).transpose();
        Ok(Launch {
            arguments: CStrings::new(argv)?,
            executables: CStrings::new(executables)?,
            closes_others: ops::truth(closes)?,
            kept: numbers(kept)?,
            folder: given(folder).as_ref().map(os_text::to_c_string).transpose()?,
            environment: given(environment).as_ref().map(CStrings::new).transpose()?,
            streams: [int(stdin)?, int(stdout)?, int(stderr)?],
            error_pipe: int(error_pipe)?,
            restores_signals: ops::truth(restores)?,
            starts_session: ops::truth(session)?,
            process_group: int(process_group)?,
            group: id(group)?,
            extra_groups: given(extra_groups).as_ref().map(numbers).transpose()?,
            user: id(user)?,
            umask: int(umask)?,
            preparation: given(preparation),
        })
    }

    /// In the child: all that comes before the program's own `preexec_fn`.
    fn arrange(&self) -> io::Result<()> {
        // SAFETY: the calls take integers, a C string and a slice that `self` owns.
        unsafe {
            for &descriptor in self.kept.iter().filter(|&&descriptor| descriptor != self.error_pipe) {
                check(libc::fcntl(descriptor, libc::F_SETFD, 0))?;
            }
            // Copies come first, since one stream's source may be another's destination.
            let copies =
                self.streams.map(|source| (source >= 0).then(|| libc::fcntl(source, libc::F_DUPFD_CLOEXEC, 3)));
            for (copy, destination) in copies.into_iter().zip(0..) {
                copy.map(|copy| check(libc::dup2(copy, destination))).transpose()?;
            }
            self.folder.as_ref().map(|folder| check(libc::chdir(folder.as_ptr()))).transpose()?;
            if self.umask >= 0 {
                libc::umask(self.umask as u32);
            }
            if self.restores_signals {
                [libc::SIGPIPE, libc::SIGXFSZ]
                    .into_iter()
                    .try_for_each(|number| signal::set_action(number, libc::SIG_DFL))?;
            }
            self.starts_session.then(|| check(libc::setsid())).transpose()?;
            (self.process_group >= 0).then(|| check(libc::setpgid(0, self.process_group))).transpose()?;
            self.extra_groups
                .as_ref()
                .map(|groups| check(libc::setgroups(groups.len(), groups.as_ptr())))
                .transpose()?;
            self.group.map(|group| check(libc::setregid(group, group))).transpose()?;
            self.user.map(|user| check(libc::setreuid(user, user))).transpose().map(drop)
        }
    }

    /// In the child. The error is what `subprocess` expects to read.
    fn execute(&self) -> Result<Infallible, String> {
        let describe =
            |failure: io::Error, stage: &str| format!("OSError:{:x}:{stage}", failure.raw_os_error().unwrap_or(0));
        self.arrange().map_err(|failure| describe(failure, "noexec"))?;
        if let Some(preparation) = &self.preparation {
            thread::forget_others();
            threads::adopt_as_main();
            ops::call(preparation, &[]).map_err(|_| "SubprocessError:0:Exception occurred in preexec_fn.")?;
        }
        if self.closes_others {
            let mut low = 3;
            for kept in self.kept.iter().copied().chain([i32::MAX]).filter(|&kept| kept >= 3) {
                // SAFETY: the call takes no pointer.
                unsafe { libc::syscall(libc::SYS_close_range, low, kept - 1, 0) };
                low = kept.saturating_add(1);
            }
        }
        let mut reported: Option<io::Error> = None;
        for &executable in self.executables.pointers().iter().filter(|pointer| !pointer.is_null()) {
            let arguments = self.arguments.pointers().as_ptr();
            // SAFETY: both arrays end in a null pointer.
            unsafe {
                match &self.environment {
                    Some(environment) => libc::execve(executable, arguments, environment.pointers().as_ptr()),
                    None => libc::execv(executable, arguments),
                }
            };
            // The first failure that is more than a missing file is the telling one.
            if reported
                .as_ref()
                .is_none_or(|failure| matches!(failure.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR)))
            {
                reported = Some(io::Error::last_os_error());
            }
        }
        Err(describe(reported.unwrap_or_else(|| io::Error::from_raw_os_error(libc::ENOENT)), ""))
    }
}

struct Subprocess;

#[builtins]
impl Subprocess {
    fn fork_exec(arguments: &[V]) -> R<i32> {
        let launch = Launch::read(arguments)?;
        // SAFETY: the child never returns to the program. The message is one slice.
        unsafe {
            if let pid @ 1.. = check(libc::fork())? {
                return Ok(pid);
            }
            let Err(message) = launch.execute();
            libc::write(launch.error_pipe, message.as_ptr().cast(), message.len());
            libc::_exit(255)
        }
    }
}
