//! The names of hosts, services and protocols, and addresses as text.

use std::ffi::{CStr, CString, c_char};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::{io, ptr};

use brevi_runtime::{Buffer, Bytes, Nullable, R, Str, Tuple, V, bail, builtins, error, ops, thread};
use socket2::SockAddr;

use super::address::{self, host_name};
use super::{ADDRESS_ERROR, HOST_ERROR};
use crate::os_text;
use crate::syscall::check;

unsafe extern "C" {
    fn inet_aton(text: *const c_char, address: *mut libc::in_addr) -> i32;
}

/// One answer of `getaddrinfo`.
pub struct Found {
    kind: i32,
    protocol: i32,
    canonical_name: String,
    address: SockAddr,
}

impl Found {
    pub fn ip(&self) -> Option<IpAddr> {
        self.address.as_socket().map(|address| address.ip())
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn owned(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

fn c_string(text: &str) -> R<CString> {
    CString::new(text).map_err(|_| error!(ValueError, "embedded null character"))
}

fn or_null(text: Option<&CString>) -> *const c_char {
    text.map_or(ptr::null(), |text| text.as_ptr())
}

/// Runs one of the resolver's calls, which return their own kind of error number.
fn ask_resolver(call: impl FnOnce() -> i32) -> R<()> {
    match thread::blocking(|| (call(), io::Error::last_os_error())) {
        (0, _) => Ok(()),
        (libc::EAI_SYSTEM, failure) => Err(failure.into()),
        (status, _) => {
            // SAFETY: the message is a static C string.
            let message = unsafe { owned(libc::gai_strerror(status)) };
            Err(error::raise_call(ADDRESS_ERROR.class(), &[status.into(), message.into()]))
        }
    }
}

/// `wanted` is the family, the type, the protocol and the flags.
pub fn look_up(host: Option<&CString>, service: Option<&CString>, wanted: [i32; 4]) -> R<Vec<Found>> {
    // SAFETY: the struct is integers and pointers that may be null.
    let mut hints: libc::addrinfo = unsafe { std::mem::zeroed() };
    [hints.ai_family, hints.ai_socktype, hints.ai_protocol, hints.ai_flags] = wanted;
    let (mut list, mut found) = (ptr::null_mut(), Vec::new());
    // SAFETY: each pointer is null or to a live value of its type.
    ask_resolver(|| unsafe { libc::getaddrinfo(or_null(host), or_null(service), &hints, &mut list) })?;
    // SAFETY: the list is the resolver's and is freed last. The storage has room for any address.
    unsafe {
        for entry in std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref()) {
            let copied = SockAddr::try_init(|storage, length| {
                *length = entry.ai_addrlen;
                storage.cast::<u8>().copy_from(entry.ai_addr.cast(), entry.ai_addrlen as usize);
                Ok(())
            });
            let (kind, protocol, canonical_name) = (entry.ai_socktype, entry.ai_protocol, owned(entry.ai_canonname));
            found.extend(copied.map(|((), address)| Found { kind, protocol, canonical_name, address }));
        }
        libc::freeaddrinfo(list);
    }
    Ok(found)
}

/// The host and the service at an address.
fn describe(address: SocketAddr, flags: i32) -> R<(String, String)> {
    const ROOM: u32 = libc::NI_MAXHOST;
    let (address, mut names) = (SockAddr::from(address), [[0; ROOM as usize]; 2]);
    let [host, service] = names.each_mut().map(|name| name.as_mut_ptr());
    // SAFETY: both names have the stated room, and end in a zero afterwards.
    unsafe {
        ask_resolver(|| libc::getnameinfo(address.as_ptr().cast(), address.len(), host, ROOM, service, ROOM, flags))?;
        Ok((owned(host), owned(service)))
    }
}

pub struct Names;

#[builtins]
impl Names {
    fn getaddrinfo(
        #[keyword] host: &V,
        port: &V,
        #[default(libc::AF_UNSPEC)] family: i32,
        #[default(0)] r#type: i32,
        #[default(0)] proto: i32,
        #[default(0)] flags: i32,
    ) -> R<Vec<V>> {
        let host = match host.downcast::<Str>() {
            _ if host.is_none() => None,
            None if host.downcast::<Bytes>().is_none() => {
                bail!(TypeError, "getaddrinfo() argument 1 must be string or None")
            }
            _ => Some(host_name(host)?),
        };
        let service = match port.downcast::<Str>() {
            _ if port.is_none() => None,
            Some(name) => Some(c_string(name.to_str()?)?),
            None if port.downcast::<Bytes>().is_some() => Some(host_name(port)?),
            None if port.as_int().is_some() => Some(c_string(&ops::to_machine_int::<i64>(port, "long")?.to_string())?),
            None => bail!(OSError, "Int or String expected"),
        };
        let row = |Found { kind, protocol, canonical_name, address }| {
            (address.family(), kind, protocol, canonical_name, address::to_python(&address)).into()
        };
        Ok(look_up(host.as_ref(), service.as_ref(), [family, r#type, proto, flags])?.into_iter().map(row).collect())
    }

    fn getnameinfo(address: &V, flags: i32) -> R<(String, String)> {
        let (host, port, extras) = match address.downcast::<Tuple>().map(Tuple::items) {
            None => bail!(TypeError, "getnameinfo() argument 1 must be a tuple"),
            Some([host, port, extras @ ..]) if extras.len() <= 2 => (host, port, extras),
            Some(_) => bail!(TypeError, "getnameinfo(): illegal sockaddr argument"),
        };
        let service = c_string(&ops::to_machine_int::<i32>(port, "int")?.to_string())?;
        let wanted = [libc::AF_UNSPEC, libc::SOCK_DGRAM, 0, libc::AI_NUMERICHOST];
        let found = look_up(Some(&host_name(host)?), Some(&service), wanted)?;
        let Some(mut address) = found.first().and_then(|found| found.address.as_socket()) else {
            bail!(OSError, "unknown address family");
        };
        if address.is_ipv4() && !extras.is_empty() {
            bail!(OSError, "IPv4 sockaddr must be 2 tuple");
        }
        address::set_flow_and_scope("getnameinfo", &mut address, extras)?;
        describe(address, flags)
    }

    fn gethostname() -> R<V> {
        let mut name = [0; 1024];
        // SAFETY: the last byte stays zero, so the name is a C string.
        unsafe {
            check(libc::gethostname(name.as_mut_ptr(), name.len() - 1))?;
            Ok(os_text::decode(owned(name.as_ptr())).into())
        }
    }

    fn gethostbyname(host: &V) -> R<String> {
        address::resolve(&host_name(host)?, libc::AF_INET).map(|ip| ip.to_string())
    }

    /// The resolver's portable calls do not report aliases, so here and below there are none.
    fn gethostbyname_ex(host: &V) -> R<(V, Vec<V>, Vec<V>)> {
        let found = look_up(Some(&host_name(host)?), None, [libc::AF_INET, libc::SOCK_STREAM, 0, libc::AI_CANONNAME])?;
        let addresses = found.iter().filter_map(Found::ip).map(|ip| ip.to_string().into()).collect();
        Ok((found.first().map(|first| first.canonical_name.as_str()).into(), Vec::new(), addresses))
    }

    fn gethostbyaddr(host: &V) -> R<(String, Vec<V>, Vec<V>)> {
        let ip = address::resolve(&host_name(host)?, libc::AF_UNSPEC)?;
        let (name, _) = describe(SocketAddr::new(ip, 0), libc::NI_NAMEREQD).map_err(|raised| {
            raised.take();
            error::raise_call(HOST_ERROR.class(), &[V::int(1), "Unknown host".into()])
        })?;
        Ok((name, Vec::new(), vec![ip.to_string().into()]))
    }

    fn getservbyname(service: &str, protocol: Nullable<&str>) -> R<u16> {
        let (service, protocol) = (c_string(service)?, protocol.map(c_string).transpose()?);
        // SAFETY: the arguments are C strings, and the interpreter lock guards the static result.
        let entry = unsafe { libc::getservbyname(service.as_ptr(), or_null(protocol.as_ref())).as_ref() };
        entry.map(|entry| u16::from_be(entry.s_port as u16)).ok_or_else(|| error!(OSError, "service/proto not found"))
    }

    fn getservbyport(port: i32, protocol: Nullable<&str>) -> R<String> {
        let port = u16::try_from(port).map_err(|_| error!(OverflowError, "getservbyport: port must be 0-65535."))?;
        let protocol = protocol.map(c_string).transpose()?;
        // SAFETY: the protocol is null or a C string, and the interpreter lock guards the static result.
        let name = unsafe {
            libc::getservbyport(port.to_be().into(), or_null(protocol.as_ref())).as_ref().map(|it| owned(it.s_name))
        };
        name.ok_or_else(|| error!(OSError, "port/proto not found"))
    }

    fn getprotobyname(name: &str) -> R<i32> {
        // SAFETY: the name is a C string, and the interpreter lock guards the static result.
        let entry = unsafe { libc::getprotobyname(c_string(name)?.as_ptr()).as_ref() };
        entry.map(|entry| entry.p_proto).ok_or_else(|| error!(OSError, "protocol not found"))
    }

    fn if_nametoindex(name: &V) -> R<u32> {
        // SAFETY: the name is a C string.
        match unsafe { libc::if_nametoindex(os_text::to_c_string(name)?.as_ptr()) } {
            0 => bail!(OSError, "no interface with this name"),
            index => Ok(index),
        }
    }

    /// Unlike `inet_pton`, this takes the short, octal and hexadecimal forms.
    fn inet_aton(text: &str) -> R<Vec<u8>> {
        let mut address = libc::in_addr { s_addr: 0 };
        // SAFETY: the text is a C string.
        if unsafe { inet_aton(c_string(text)?.as_ptr(), &mut address) } == 0 {
            bail!(OSError, "illegal IP address string passed to inet_aton");
        }
        Ok(address.s_addr.to_ne_bytes().into())
    }

    fn inet_ntoa(packed: Buffer) -> R<String> {
        let octets =
            <[u8; 4]>::try_from(&*packed).map_err(|_| error!(OSError, "packed IP wrong length for inet_ntoa"))?;
        Ok(Ipv4Addr::from(octets).to_string())
    }

    fn inet_pton(family: i32, text: &str) -> R<Vec<u8>> {
        let packed = match family {
            libc::AF_INET => text.parse().map(|ip: Ipv4Addr| ip.octets().into()),
            libc::AF_INET6 => text.parse().map(|ip: Ipv6Addr| ip.octets().into()),
            _ => return Err(io::Error::from_raw_os_error(libc::EAFNOSUPPORT).into()),
        };
        packed.map_err(|_| error!(OSError, "illegal IP address string passed to inet_pton"))
    }

    fn inet_ntop(family: i32, packed: Buffer) -> R<String> {
        let ip = match family {
            libc::AF_INET => <[u8; 4]>::try_from(&*packed).map(IpAddr::from),
            libc::AF_INET6 => <[u8; 16]>::try_from(&*packed).map(IpAddr::from),
            _ => bail!(ValueError, "unknown address family {family}"),
        };
        ip.map(|ip| ip.to_string()).map_err(|_| error!(ValueError, "invalid length of packed IP address string"))
    }
}
