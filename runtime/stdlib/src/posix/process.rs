//! This process, its environment and its children.

use std::ffi::{CStr, CString, c_char};

use brevi_runtime::objects::struct_sequence::new;
use brevi_runtime::{Immortal, List, R, Set, V, bail, builtins, codecs, name, ops, struct_sequence, thread};

use super::path::Path;
use crate::os_text::to_c_string;
use crate::syscall::{check, filled, retry};
use crate::{import, signal, threads};

struct_sequence!(pub UNAME_RESULT = "posix.uname_result" [sysname nodename release version machine]);
struct_sequence!(pub TIMES_RESULT = "posix.times_result" [user system children_user children_system elapsed]);

/// The callbacks for before a fork, for after it in the child, and for after it in the parent.
static FORK_CALLBACKS: [Immortal<List>; 3] = [const { Immortal::new() }; 3];

fn run_callbacks(callbacks: impl Iterator<Item = V>) {
    for callback in callbacks {
        if let Err(raised) = ops::call(&callback, &[]) {
            raised.report_unraisable(&callback);
        }
    }
}

/// An array of C strings that ends in a null pointer.
pub struct CStrings {
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl CStrings {
    pub fn new(values: &V) -> R<CStrings> {
        let strings = ops::collect(values)?.iter().map(to_c_string).collect::<R<Vec<_>>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(CStrings { _strings: strings, pointers })
    }

    pub fn pointers(&self) -> &[*const c_char] {
        &self.pointers
    }
}

pub struct Process;

macro_rules! ids {
    ($($name:ident)*) => {
        #[builtins(IDS)]
        impl Process {
            $(fn $name() -> V {
                // SAFETY: the call takes no argument.
                unsafe { libc::$name() }.into()
            })*
        }
    };
}
ids!(getpid getppid getpgrp getuid geteuid getgid getegid);

macro_rules! statuses {
    ($($name:ident)*) => {
        #[builtins(STATUSES)]
        impl Process {
            $(fn $name(#[keyword] status: i32) -> V {
                libc::$name(status).into()
            })*
        }
    };
}
statuses!(WIFEXITED WEXITSTATUS WIFSIGNALED WTERMSIG WIFSTOPPED WSTOPSIG WIFCONTINUED WCOREDUMP);

#[builtins]
impl Process {
    fn putenv(name: &V, value: &V) -> R<()> {
        let (name, value) = (to_c_string(name)?, to_c_string(value)?);
        if name.as_bytes().contains(&b'=') {
            bail!(ValueError, "illegal environment variable name");
        }
        // SAFETY: both are C strings, and only code that holds the interpreter lock reads the environment.
        Ok(check(unsafe { libc::setenv(name.as_ptr(), value.as_ptr(), 1) }).map(drop)?)
    }

    fn unsetenv(name: &V) -> R<()> {
        // SAFETY: as for `putenv`.
        Ok(check(unsafe { libc::unsetenv(to_c_string(name)?.as_ptr()) }).map(drop)?)
    }

    fn strerror(code: i32) -> String {
        brevi_runtime::objects::exception::os::strerror(code)
    }

    fn uname() -> R<V> {
        // SAFETY: the system ends each name with a zero.
        unsafe {
            let names = filled(|names| libc::uname(names))?;
            let fields = [names.sysname, names.nodename, names.release, names.version, names.machine];
            Ok(new(
                &UNAME_RESULT,
                fields.map(|field| codecs::fs_decode(CStr::from_ptr(field.as_ptr()).to_bytes()).into()),
            )
            .into())
        }
    }

    fn times() -> R<V> {
        let mut times = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
        // SAFETY: see the module's header.
        let (elapsed, rate) = (unsafe { libc::times(&mut times) }, Process::sysconf("SC_CLK_TCK")?);
        let ticks = [times.tms_utime, times.tms_stime, times.tms_cutime, times.tms_cstime, elapsed];
        Ok(new(&TIMES_RESULT, ticks.map(|ticks| (ticks as f64 / rate as f64).into())).into())
    }

    fn sysconf(name: &str) -> R<i64> {
        let name = match name {
            "SC_CLK_TCK" => libc::_SC_CLK_TCK,
            "SC_IOV_MAX" => libc::_SC_IOV_MAX,
            "SC_NPROCESSORS_CONF" => libc::_SC_NPROCESSORS_CONF,
            "SC_NPROCESSORS_ONLN" => libc::_SC_NPROCESSORS_ONLN,
            "SC_OPEN_MAX" => libc::_SC_OPEN_MAX,
            "SC_PAGESIZE" | "SC_PAGE_SIZE" => libc::_SC_PAGESIZE,
            "SC_PHYS_PAGES" => libc::_SC_PHYS_PAGES,
            "SC_SEM_NSEMS_MAX" => libc::_SC_SEM_NSEMS_MAX,
            _ => bail!(ValueError, "unrecognized configuration name"),
        };
        // SAFETY: see the module's header.
        Ok(unsafe { libc::sysconf(name) })
    }

    fn cpu_count() -> R<i64> {
        Process::sysconf("SC_NPROCESSORS_ONLN")
    }

    fn sched_getaffinity(pid: i32) -> R<V> {
        let processors = Set::new();
        // SAFETY: see the module's header.
        unsafe {
            let mask = filled(|mask| libc::sched_getaffinity(pid, size_of::<libc::cpu_set_t>(), mask))?;
            (0..libc::CPU_SETSIZE as usize)
                .filter(|&cpu| libc::CPU_ISSET(cpu, &mask))
                .try_for_each(|cpu| processors.add(&cpu.into()))?;
        }
        Ok(processors.into())
    }

    fn getloadavg() -> R<(f64, f64, f64)> {
        // SAFETY: there is room for three numbers.
        Ok(unsafe { filled(|loads: *mut [f64; 3]| libc::getloadavg(loads.cast(), 3)) }?.into())
    }

    fn _exit(#[keyword] status: i32) {
        // SAFETY: see the module's header.
        unsafe { libc::_exit(status) }
    }

    fn abort() {
        std::process::abort()
    }

    fn kill(pid: i32, signal: i32) -> R<()> {
        // SAFETY: see the module's header.
        check(unsafe { libc::kill(pid, signal) })?;
        signal::run_handlers()
    }

    fn killpg(group: i32, signal: i32) -> R<()> {
        // SAFETY: see the module's header.
        check(unsafe { libc::killpg(group, signal) })?;
        signal::run_handlers()
    }

    fn setsid() -> R<()> {
        // SAFETY: see the module's header.
        Ok(check(unsafe { libc::setsid() }).map(drop)?)
    }

    fn getpgid(#[keyword] pid: i32) -> R<i32> {
        // SAFETY: see the module's header.
        Ok(check(unsafe { libc::getpgid(pid) })?)
    }

    fn setpgid(pid: i32, group: i32) -> R<()> {
        // SAFETY: see the module's header.
        Ok(check(unsafe { libc::setpgid(pid, group) }).map(drop)?)
    }

    fn system(#[keyword] command: &V) -> R<i32> {
        let command = to_c_string(command)?;
        // SAFETY: the command is a C string.
        Ok(thread::blocking(|| unsafe { libc::system(command.as_ptr()) }))
    }

    fn execv(path: Path, argv: &V) -> R<()> {
        let argv = CStrings::new(argv)?;
        // SAFETY: the array ends in a null pointer.
        path.call(|name| unsafe { libc::execv(name, argv.pointers().as_ptr()) }).map(drop)
    }

    fn execve(#[keyword] path: Path, argv: &V, env: &V) -> R<()> {
        let assignment = |key: &V| {
            Ok([to_c_string(key)?.as_bytes(), b"=", to_c_string(&ops::get_item(env, key)?)?.as_bytes()].concat().into())
        };
        let assignments =
            ops::collect(&ops::call_method(env, name!("keys"), &[])?)?.iter().map(assignment).collect::<R<Vec<V>>>()?;
        let (argv, env) = (CStrings::new(argv)?, CStrings::new(&assignments.into())?);
        // SAFETY: both arrays end in a null pointer.
        path.call(|name| unsafe { libc::execve(name, argv.pointers().as_ptr(), env.pointers().as_ptr()) }).map(drop)
    }

    fn register_at_fork(
        #[keyword_only] before: Option<V>,
        after_in_child: Option<V>,
        after_in_parent: Option<V>,
    ) -> R<()> {
        let callbacks = [("before", before), ("after_in_child", after_in_child), ("after_in_parent", after_in_parent)];
        if callbacks.iter().all(|(_, callback)| callback.is_none()) {
            bail!(TypeError, "At least one argument is required.");
        }
        for ((role, callback), list) in callbacks.into_iter().zip(&FORK_CALLBACKS) {
            match callback {
                Some(callback) if !ops::is_callable(&callback) => {
                    bail!(TypeError, "'{role}' must be callable, not {}", callback.class_name())
                }
                Some(callback) => list.get_or_init(|| List::new(Vec::new())).push(callback),
                None => {}
            }
        }
        Ok(())
    }

    fn fork() -> R<i32> {
        let [before, in_child, in_parent] =
            FORK_CALLBACKS.each_ref().map(|list| list.get().map_or_else(Vec::new, List::to_vec));
        run_callbacks(before.into_iter().rev());
        // SAFETY: this thread holds the interpreter lock, so the heap is whole, and the child forgets the others.
        let pid = check(unsafe { libc::fork() });
        if matches!(pid, Ok(0)) {
            thread::forget_others();
            threads::adopt_as_main();
            import::locks::forget_other_threads();
            run_callbacks(in_child.into_iter());
        } else {
            run_callbacks(in_parent.into_iter());
        }
        Ok(pid?)
    }

    fn waitpid(pid: i32, options: i32) -> R<(i32, i32)> {
        let mut status = 0;
        // SAFETY: see the module's header.
        let pid = retry(|| unsafe { libc::waitpid(pid, &mut status, options) })??;
        Ok((pid, status))
    }

    fn wait() -> R<(i32, i32)> {
        Process::waitpid(-1, 0)
    }

    fn waitstatus_to_exitcode(#[keyword] status: i32) -> R<i32> {
        match status {
            _ if libc::WIFEXITED(status) => Ok(libc::WEXITSTATUS(status)),
            _ if libc::WIFSIGNALED(status) => Ok(-libc::WTERMSIG(status)),
            _ => bail!(ValueError, "process stopped by delivery of signal {}", libc::WSTOPSIG(status)),
        }
    }
}
