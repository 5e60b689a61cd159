//! `_socket`, for IPv4, IPv6 and Unix sockets.

mod address;
mod names;
mod object;
mod transfer;

use std::cell::Cell;
use std::os::fd::IntoRawFd;
use std::time::Duration;

use brevi_runtime::{ClassDef, Exception, Locked, Module, R, Ref, V, bail, builtins, error, exc, ops};
use object::{SOCKET, Socket};

use crate::add_constants;
use crate::syscall::{self, check};

static ADDRESS_ERROR: ClassDef = ClassDef::of::<Exception>("socket.gaierror").subclassable().bases(&[&exc::OSError]);
static HOST_ERROR: ClassDef = ClassDef::of::<Exception>("socket.herror").subclassable().bases(&[&exc::OSError]);

static DEFAULT_TIMEOUT: Locked<Cell<Option<Duration>>> = Locked::new(Cell::new(None));

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Sockets::BUILTINS);
    module.add_functions(names::Names::BUILTINS);
    module.add_classes(&[&SOCKET, &ADDRESS_ERROR, &HOST_ERROR]);
    module.add("SocketType", SOCKET.class());
    module.add("error", exc::OSError.class());
    module.add("timeout", exc::TimeoutError.class());
    module.add("has_ipv6", true);
    module.add("SOL_TCP", libc::IPPROTO_TCP);
    add_constants!(module:
        AF_UNSPEC AF_UNIX AF_INET AF_INET6 SOMAXCONN SHUT_RD SHUT_WR SHUT_RDWR SCM_RIGHTS SCM_CREDENTIALS
        SOCK_STREAM SOCK_DGRAM SOCK_RAW SOCK_RDM SOCK_SEQPACKET SOCK_CLOEXEC SOCK_NONBLOCK SOL_SOCKET SOL_IP SOL_UDP
        SO_DEBUG SO_ACCEPTCONN SO_REUSEADDR SO_REUSEPORT SO_KEEPALIVE SO_DONTROUTE SO_BROADCAST SO_LINGER SO_OOBINLINE
        SO_SNDBUF SO_RCVBUF SO_SNDLOWAT SO_RCVLOWAT SO_SNDTIMEO SO_RCVTIMEO SO_ERROR SO_TYPE SO_PASSCRED SO_PEERCRED
        SO_BINDTODEVICE SO_PRIORITY SO_MARK SO_DOMAIN SO_PROTOCOL
        MSG_OOB MSG_PEEK MSG_DONTROUTE MSG_DONTWAIT MSG_EOR MSG_TRUNC MSG_CTRUNC MSG_WAITALL MSG_NOSIGNAL MSG_MORE
        MSG_CMSG_CLOEXEC MSG_ERRQUEUE MSG_CONFIRM MSG_FASTOPEN
        IPPROTO_IP IPPROTO_ICMP IPPROTO_IGMP IPPROTO_TCP IPPROTO_UDP IPPROTO_IPV6 IPPROTO_ICMPV6 IPPROTO_SCTP IPPROTO_RAW
        INADDR_ANY INADDR_BROADCAST INADDR_LOOPBACK INADDR_NONE
        IP_OPTIONS IP_HDRINCL IP_TOS IP_TTL IP_MULTICAST_IF IP_MULTICAST_TTL IP_MULTICAST_LOOP IP_ADD_MEMBERSHIP
        IP_DROP_MEMBERSHIP IPV6_V6ONLY IPV6_MULTICAST_HOPS IPV6_MULTICAST_IF IPV6_MULTICAST_LOOP IPV6_UNICAST_HOPS
        IPV6_PKTINFO IPV6_RECVPKTINFO IPV6_TCLASS
        TCP_NODELAY TCP_MAXSEG TCP_CORK TCP_KEEPIDLE TCP_KEEPINTVL TCP_KEEPCNT TCP_SYNCNT TCP_LINGER2 TCP_DEFER_ACCEPT
        TCP_INFO TCP_QUICKACK TCP_FASTOPEN TCP_CONGESTION TCP_USER_TIMEOUT TCP_NOTSENT_LOWAT
        EAI_AGAIN EAI_BADFLAGS EAI_FAIL EAI_FAMILY EAI_MEMORY EAI_NODATA EAI_NONAME EAI_OVERFLOW EAI_SERVICE
        EAI_SOCKTYPE EAI_SYSTEM AI_PASSIVE AI_CANONNAME AI_NUMERICHOST AI_NUMERICSERV AI_ALL AI_ADDRCONFIG AI_V4MAPPED
        NI_MAXHOST NI_NOFQDN NI_NUMERICHOST NI_NAMEREQD NI_NUMERICSERV NI_DGRAM
    );
    module.add("IPV6_JOIN_GROUP", libc::IPV6_ADD_MEMBERSHIP);
    module.add("IPV6_LEAVE_GROUP", libc::IPV6_DROP_MEMBERSHIP);
    Ok(())
}

fn to_timeout(seconds: &V) -> R<Option<Duration>> {
    let seconds = match seconds.as_float() {
        _ if seconds.is_none() => return Ok(None),
        Some(seconds) => seconds,
        None => ops::to_f64(&ops::index(seconds)?)?,
    };
    match seconds {
        _ if seconds.is_nan() => bail!(ValueError, "Invalid value NaN (not a number)"),
        ..0.0 => bail!(ValueError, "Timeout value out of range"),
        0.0..crate::threads::LONGEST_TIMEOUT => Ok(Some(Duration::from_secs_f64(seconds))),
        _ => bail!(OverflowError, "timestamp out of range for platform time_t"),
    }
}

fn swap_short(function: &str, number: i32) -> R<u16> {
    if number < 0 {
        bail!(OverflowError, "{function}: can't convert negative Python int to C 16-bit unsigned integer");
    }
    let too_large =
        |_| error!(OverflowError, "{function}: Python int too large to convert to C 16-bit unsigned integer");
    u16::try_from(number).map(u16::to_be).map_err(too_large)
}

struct Sockets;

#[builtins]
impl Sockets {
    fn getdefaulttimeout() -> Option<f64> {
        DEFAULT_TIMEOUT.get().map(|timeout| timeout.as_secs_f64())
    }

    fn setdefaulttimeout(seconds: &V) -> R<()> {
        to_timeout(seconds).map(|timeout| DEFAULT_TIMEOUT.set(timeout))
    }

    fn socketpair(
        #[default(libc::AF_UNIX)] family: i32,
        #[default(libc::SOCK_STREAM)] kind: i32,
        #[default(0)] protocol: i32,
    ) -> R<(Ref<Socket>, Ref<Socket>)> {
        let (first, second) = socket2::Socket::pair(family.into(), kind.into(), Some(protocol.into()))?;
        let wrap = |end: socket2::Socket| {
            let socket = Socket::closed(SOCKET.class());
            socket.adopt(end.into_raw_fd(), family, kind, protocol).map(|()| socket)
        };
        Ok((wrap(first)?, wrap(second)?))
    }

    fn close(fd: i32) -> R<()> {
        match syscall::close(fd) {
            // The peer may have closed its end first.
            Err(failure) if failure.raw_os_error() != Some(libc::ECONNRESET) => Err(failure.into()),
            _ => Ok(()),
        }
    }

    fn dup(fd: i32) -> R<i32> {
        // SAFETY: the call takes no pointer.
        Ok(check(unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 0) })?)
    }

    fn htons(number: i32) -> R<u16> {
        swap_short("htons", number)
    }

    fn ntohs(number: i32) -> R<u16> {
        swap_short("ntohs", number)
    }

    #[name("htonl")]
    #[name("ntohl")]
    fn swap_long(number: i64) -> R<u32> {
        if number < 0 {
            bail!(OverflowError, "can't convert negative value to unsigned int");
        }
        u32::try_from(number).map(u32::to_be).map_err(|_| error!(OverflowError, "int larger than 32 bits"))
    }

    #[name("CMSG_LEN")]
    fn control_length(length: isize) -> R<usize> {
        transfer::control_size("CMSG_LEN", length, 1)
    }

    #[name("CMSG_SPACE")]
    fn control_space(length: isize) -> R<usize> {
        transfer::control_size("CMSG_SPACE", length, size_of::<usize>())
    }
}
