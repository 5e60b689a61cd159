//! `select`, with `select` and `poll`.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use brevi_runtime::{ClassDef, Header, Module, Nullable, R, Ref, V, bail, builtins, error, exc, name, object, ops};

use crate::add_constants;
use crate::syscall::retry;

static POLL: ClassDef = ClassDef::of::<Poll>("select.poll").builtins(&[Poll::BUILTINS]);

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Select::BUILTINS);
    module.add("error", exc::OSError.class());
    add_constants!(module: POLLIN POLLPRI POLLOUT POLLERR POLLHUP POLLNVAL POLLRDHUP PIPE_BUF);
    Ok(())
}

pub fn descriptor(file: &V) -> R<i32> {
    let number = match ops::find_attr(file, name!("fileno"))? {
        _ if file.as_int().is_some() => file.clone(),
        Some(method) => ops::call(&method, &[])?,
        None => bail!(TypeError, "argument must be an int, or have a fileno() method."),
    };
    match ops::to_machine_int(&number, "int")? {
        descriptor @ 0.. => Ok(descriptor),
        negative => bail!(ValueError, "file descriptor cannot be a negative integer ({negative})"),
    }
}

fn wait(watched: &mut [libc::pollfd], seconds: Option<f64>) -> R<()> {
    let deadline = seconds.and_then(|seconds| Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?));
    wait_until(watched, deadline)
}

pub fn wait_until(watched: &mut [libc::pollfd], deadline: Option<Instant>) -> R<()> {
    let left = |deadline: Instant| {
        deadline.saturating_duration_since(Instant::now()).as_nanos().div_ceil(1_000_000).min(i32::MAX as u128) as i32
    };
    // SAFETY: the pointer and the length are one slice's.
    Ok(retry(|| unsafe { libc::poll(watched.as_mut_ptr(), watched.len() as _, deadline.map_or(-1, left)) })?
        .map(drop)?)
}

struct Select;

#[builtins]
impl Select {
    fn select(readers: &V, writers: &V, others: &V, timeout: Nullable<f64>) -> R<(Vec<V>, Vec<V>, Vec<V>)> {
        if timeout.is_some_and(|timeout| timeout < 0.0) {
            bail!(ValueError, "timeout must be non-negative");
        }
        let (mut groups, mut watched) =
            ([ops::collect(readers)?, ops::collect(writers)?, ops::collect(others)?], Vec::new());
        for (files, events) in groups.iter().zip([libc::POLLIN, libc::POLLOUT, libc::POLLPRI]) {
            files.iter().try_for_each(|file| {
                descriptor(file).map(|fd| watched.push(libc::pollfd { fd, events, revents: 0 }))
            })?;
        }
        wait(&mut watched, timeout)?;
        if watched.iter().any(|entry| entry.revents & libc::POLLNVAL != 0) {
            return Err(std::io::Error::from_raw_os_error(libc::EBADF).into());
        }
        let mut results = watched.iter();
        for (files, ready) in groups.iter_mut().zip([
            libc::POLLIN | libc::POLLHUP | libc::POLLERR,
            libc::POLLOUT | libc::POLLERR,
            libc::POLLPRI,
        ]) {
            files.retain(|_| results.next().is_some_and(|entry| entry.revents & ready != 0));
        }
        Ok(groups.into())
    }

    fn poll() -> V {
        Ref::new(Poll { header: Header::new(), watched: RefCell::default() }).into()
    }
}

#[object(POLL)]
struct Poll {
    #[untraced]
    watched: RefCell<Vec<libc::pollfd>>,
}

impl Poll {
    fn position(&self, fd: i32) -> Option<usize> {
        self.watched.borrow().iter().position(|entry| entry.fd == fd)
    }
}

#[builtins]
impl Poll {
    fn register(&self, file: &V, #[default(libc::POLLIN | libc::POLLPRI | libc::POLLOUT)] events: i16) -> R<()> {
        let fd = descriptor(file)?;
        match self.position(fd) {
            Some(index) => self.watched.borrow_mut()[index].events = events,
            None => self.watched.borrow_mut().push(libc::pollfd { fd, events, revents: 0 }),
        }
        Ok(())
    }

    fn modify(&self, file: &V, events: i16) -> R<()> {
        self.position(descriptor(file)?).ok_or_else(|| std::io::Error::from_raw_os_error(libc::ENOENT))?;
        self.register(file, events)
    }

    fn unregister(&self, file: &V) -> R<()> {
        let fd = descriptor(file)?;
        let index = self.position(fd).ok_or_else(|| error::key_error(&fd.into()))?;
        self.watched.borrow_mut().remove(index);
        Ok(())
    }

    fn poll(&self, milliseconds: Nullable<f64>) -> R<Vec<V>> {
        let mut watched = self.watched.borrow().clone();
        wait(&mut watched, milliseconds.map(|milliseconds| milliseconds / 1e3))?;
        Ok(watched.iter().filter(|entry| entry.revents != 0).map(|entry| (entry.fd, entry.revents).into()).collect())
    }
}
