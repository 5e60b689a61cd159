//! A socket's life, options and connections. One with a timeout is non-blocking, and waits in `poll`.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::time::{Duration, Instant};

use brevi_runtime::{
    Args, Buffer, Class, ClassDef, Header, Nullable, Object, R, Ref, V, bail, builtins, error, exc, object, ops,
    thread, warning,
};
use socket2::SockRef;

use super::{DEFAULT_TIMEOUT, Sockets, address, to_timeout};
use crate::syscall::check;
use crate::{select, signal};

pub static SOCKET: ClassDef =
    ClassDef::of::<Socket>("_socket.socket").subclassable().builtins(&[Socket::BUILTINS, Socket::TRANSFERS]);

const CLOSED: i32 = -1;

#[object(SOCKET)]
pub struct Socket {
    #[untraced]
    fd: Cell<i32>,
    #[untraced]
    pub(super) family: Cell<i32>,
    #[untraced]
    kind: Cell<i32>,
    #[untraced]
    protocol: Cell<i32>,
    #[untraced]
    timeout: Cell<Option<Duration>>,
}

/// Runs `call` on a descriptor, which stays open.
fn with_socket<T>(fd: i32, call: impl FnOnce(&socket2::Socket) -> io::Result<T>) -> io::Result<T> {
    if fd < 0 {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: it is not -1. If Python code has closed it, the call fails as it would in C.
    call(&SockRef::from(&unsafe { BorrowedFd::borrow_raw(fd) }))
}

impl Socket {
    pub(super) fn closed(class: &Class) -> Ref<Socket> {
        let [fd, family, kind, protocol] = [CLOSED, 0, 0, 0].map(Cell::new);
        Ref::with_class(class, Socket { header: Header::new(), fd, family, kind, protocol, timeout: Cell::new(None) })
    }

    pub(super) fn adopt(&self, fd: i32, family: i32, kind: i32, protocol: i32) -> R<()> {
        self.fd.set(fd);
        self.family.set(family);
        self.kind.set(kind & !(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC));
        self.protocol.set(protocol);
        let timeout = if kind & libc::SOCK_NONBLOCK == 0 { DEFAULT_TIMEOUT.get() } else { Some(Duration::ZERO) };
        timeout.map_or(Ok(()), |_| self.limit_waits(timeout))
    }

    fn limit_waits(&self, timeout: Option<Duration>) -> R<()> {
        self.timeout.set(timeout);
        self.at_once(|socket| socket.set_nonblocking(timeout.is_some()))
    }

    /// For a call that never blocks.
    fn at_once<T>(&self, call: impl FnOnce(&socket2::Socket) -> io::Result<T>) -> R<T> {
        Ok(with_socket(self.fd.get(), call)?)
    }

    /// When an operation that starts now times out.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.timeout.get().filter(|timeout| !timeout.is_zero()).map(|timeout| Instant::now() + timeout)
    }

    /// Whether one of the events came in time.
    fn wait(&self, events: i16, deadline: Option<Instant>) -> R<bool> {
        let mut watched = [libc::pollfd { fd: self.fd.get(), events, revents: 0 }];
        select::wait_until(&mut watched, deadline).map(|()| watched[0].revents != 0)
    }

    /// Makes a call that can block until one of `events`, while other threads run.
    pub(super) fn when_ready<T>(
        &self,
        events: i16,
        deadline: Option<Instant>,
        mut call: impl FnMut(&socket2::Socket) -> io::Result<T>,
    ) -> R<T> {
        loop {
            let fd = self.fd.get();
            match thread::blocking(|| with_socket(fd, &mut call)) {
                Err(failure) if failure.kind() == ErrorKind::Interrupted => signal::run_handlers()?,
                Err(failure) if failure.kind() == ErrorKind::WouldBlock && deadline.is_some() => {
                    if !self.wait(events, deadline)? {
                        bail!(TimeoutError, "timed out");
                    }
                }
                result => return Ok(result?),
            }
        }
    }

    /// `None` if it timed out.
    fn try_connect(&self, caller: &str, address: &V) -> R<Option<io::Result<()>>> {
        let address = address::from_python(caller, self.family.get(), address)?;
        let (fd, deadline) = (self.fd.get(), self.deadline());
        let started = thread::blocking(|| with_socket(fd, |socket| socket.connect(&address)));
        match started.as_ref().err().and_then(io::Error::raw_os_error) {
            Some(libc::EINTR) if self.getblocking() => signal::run_handlers()?,
            Some(libc::EINPROGRESS) if deadline.is_some() => {}
            _ => return Ok(Some(started)),
        }
        let outcome = || with_socket(fd, |socket| socket.take_error()?.map_or(Ok(()), Err));
        Ok(self.wait(libc::POLLOUT, deadline)?.then(outcome))
    }

    /// Fills `space` with an option's value, and gives its length.
    fn read_option(&self, level: i32, option: i32, space: &mut [u8]) -> R<usize> {
        let mut length = space.len() as libc::socklen_t;
        // SAFETY: the pointer and the length are one slice's.
        check(unsafe { libc::getsockopt(self.fd.get(), level, option, space.as_mut_ptr().cast(), &mut length) })?;
        Ok(length as usize)
    }
}

#[builtins]
impl Socket {
    fn __new__(class: &Class, _args: Args) -> Ref<Socket> {
        Socket::closed(class)
    }

    fn __init__(
        &self,
        #[keyword]
        #[default(-1)]
        family: i32,
        #[default(-1)] r#type: i32,
        #[default(-1)] proto: i32,
        fileno: Nullable<i32>,
    ) -> R<()> {
        let or = |given: i32, default: i32| if given == -1 { default } else { given };
        let Some(fd) = fileno else {
            let (family, kind, protocol) = (or(family, libc::AF_INET), or(r#type, libc::SOCK_STREAM), or(proto, 0));
            let socket = socket2::Socket::new(family.into(), kind.into(), Some(protocol.into()))?;
            return self.adopt(socket.into_raw_fd(), family, kind, protocol);
        };
        if fd < 0 {
            bail!(ValueError, "negative file descriptor");
        }
        let actual = with_socket(fd, |socket| {
            Ok([socket.domain()?.into(), socket.r#type()?.into(), socket.protocol()?.map_or(0, i32::from)])
        })?;
        self.adopt(fd, or(family, actual[0]), or(r#type, actual[1]), or(proto, actual[2]))
    }

    fn __del__(&self) -> R<()> {
        if self.fd.get() == CLOSED {
            return Ok(());
        }
        let warned = ops::repr(&self.borrowed())
            .and_then(|shown| warning::warn(&exc::ResourceWarning, &format!("unclosed {}", &*shown)));
        drop(crate::syscall::close(self.detach()));
        warned
    }

    fn __repr__(&self) -> String {
        let [fd, family, kind, protocol] = [&self.fd, &self.family, &self.kind, &self.protocol].map(Cell::get);
        format!("<socket object, fd={fd}, family={family}, type={kind}, proto={protocol}>")
    }

    #[getter]
    fn family(&self) -> i32 {
        self.family.get()
    }

    #[getter]
    #[name("type")]
    fn socket_type(&self) -> i32 {
        self.kind.get()
    }

    #[getter]
    fn proto(&self) -> i32 {
        self.protocol.get()
    }

    #[getter]
    fn timeout(&self) -> Option<f64> {
        self.gettimeout()
    }

    fn gettimeout(&self) -> Option<f64> {
        self.timeout.get().map(|timeout| timeout.as_secs_f64())
    }

    fn settimeout(&self, seconds: &V) -> R<()> {
        self.limit_waits(to_timeout(seconds)?)
    }

    fn getblocking(&self) -> bool {
        self.timeout.get() != Some(Duration::ZERO)
    }

    fn setblocking(&self, flag: i64) -> R<()> {
        self.limit_waits((flag == 0).then_some(Duration::ZERO))
    }

    fn fileno(&self) -> i32 {
        self.fd.get()
    }

    fn detach(&self) -> i32 {
        self.fd.replace(CLOSED)
    }

    fn close(&self) -> R<()> {
        if self.fd.get() == CLOSED { Ok(()) } else { Sockets::close(self.detach()) }
    }

    fn bind(&self, address: &V) -> R<()> {
        let address = address::from_python("bind", self.family.get(), address)?;
        self.at_once(|socket| socket.bind(&address))
    }

    fn listen(&self, #[default(128)] backlog: i32) -> R<()> {
        self.at_once(|socket| socket.listen(backlog.max(0)))
    }

    fn _accept(&self) -> R<(i32, V)> {
        let (connection, peer) = self.when_ready(libc::POLLIN, self.deadline(), socket2::Socket::accept)?;
        Ok((connection.into_raw_fd(), address::to_python(&peer)))
    }

    fn connect(&self, address: &V) -> R<()> {
        Ok(self.try_connect("connect", address)?.ok_or_else(|| error!(TimeoutError, "timed out"))??)
    }

    fn connect_ex(&self, address: &V) -> R<i32> {
        let outcome = self.try_connect("connect_ex", address)?;
        Ok(outcome.map_or(libc::EAGAIN, |it| it.err().and_then(|failure| failure.raw_os_error()).unwrap_or(0)))
    }

    fn shutdown(&self, how: i32) -> R<()> {
        // SAFETY: the call takes no pointer.
        Ok(check(unsafe { libc::shutdown(self.fd.get(), how) }).map(drop)?)
    }

    fn getsockname(&self) -> R<V> {
        self.at_once(socket2::Socket::local_addr).map(|own| address::to_python(&own))
    }

    fn getpeername(&self) -> R<V> {
        self.at_once(socket2::Socket::peer_addr).map(|peer| address::to_python(&peer))
    }

    fn getsockopt(&self, level: i32, option: i32, #[default(0)] length: i32) -> R<V> {
        if length == 0 {
            let mut number = [0; 4];
            return self.read_option(level, option, &mut number).map(|_| i32::from_ne_bytes(number).into());
        }
        let mut space = [0; 1024];
        let space =
            space.get_mut(..length as usize).ok_or_else(|| error!(OSError, "getsockopt buflen out of range"))?;
        self.read_option(level, option, space).map(|length| space[..length].into())
    }

    fn setsockopt(&self, level: i32, option: i32, value: &V, length: Option<u32>) -> R<()> {
        let bytes = match length {
            Some(_) if value.is_none() => None,
            Some(_) => bail!(TypeError, "setsockopt() takes exactly 3 arguments (4 given)"),
            None if ops::has_index(value) => Some(ops::to_machine_int::<i32>(value, "int")?.to_ne_bytes().to_vec()),
            None => Some(Buffer::new(value)?.to_vec()),
        };
        let (start, length) = bytes
            .as_ref()
            .map_or((std::ptr::null(), length.unwrap_or(0)), |bytes| (bytes.as_ptr(), bytes.len() as u32));
        // SAFETY: the pointer is null, which the kernel checks, or has that many bytes.
        Ok(check(unsafe { libc::setsockopt(self.fd.get(), level, option, start.cast(), length) }).map(drop)?)
    }
}
