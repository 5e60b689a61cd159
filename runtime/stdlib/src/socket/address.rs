//! Socket addresses, as Python writes them and as the system does.

use std::ffi::{CString, OsStr};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;

use brevi_runtime::{Kind, R, Str, Tuple, V, bail, buffer, error, name, ops};
use socket2::SockAddr;

use super::names;
use crate::os_text;

pub fn to_python(address: &SockAddr) -> V {
    match (address.as_socket(), address.as_abstract_namespace()) {
        (Some(SocketAddr::V4(address)), _) => (address.ip().to_string(), address.port()).into(),
        (Some(SocketAddr::V6(address)), _) => {
            (address.ip().to_string(), address.port(), address.flowinfo().to_be(), address.scope_id()).into()
        }
        _ if address.len() == 0 => V::NONE,
        (_, Some(name)) => [&[0], name].concat().into(),
        _ => os_text::decode(address.as_pathname().unwrap_or("".as_ref())).into(),
    }
}

/// `caller` is the method to blame.
pub fn from_python(caller: &str, family: i32, address: &V) -> R<SockAddr> {
    let (name, most, form) = match family {
        libc::AF_UNIX => return unix(address),
        libc::AF_INET => ("AF_INET", 2, "a pair (host, port)"),
        libc::AF_INET6 => ("AF_INET6", 4, "a tuple (host, port[, flowinfo[, scopeid]])"),
        _ => bail!(OSError, "{caller}(): bad family"),
    };
    let Some(parts) = address.downcast::<Tuple>().map(Tuple::items) else {
        bail!(TypeError, "{caller}(): {name} address must be tuple, not {}", address.class_name());
    };
    if !(2..=most).contains(&parts.len()) {
        bail!(TypeError, "{name} address must be {form}");
    }
    let host = host_name(&parts[0])?;
    let port = ops::index(&parts[1])?.as_int().and_then(|port| port.fit());
    let port = port.ok_or_else(|| error!(OverflowError, "{caller}(): port must be 0-65535."))?;
    let mut address = SocketAddr::new(resolve(&host, family)?, port);
    set_flow_and_scope(caller, &mut address, &parts[2..])?;
    Ok(address.into())
}

/// Applies what follows the port in an IPv6 address.
pub fn set_flow_and_scope(caller: &str, address: &mut SocketAddr, extras: &[V]) -> R<()> {
    const LARGEST_FLOW: u32 = 0xfffff;
    let extra = |index: usize| extras.get(index).map_or(Ok(0), |it| ops::to_machine_int::<u32>(it, "unsigned int"));
    let (flow, scope) = (extra(0)?, extra(1)?);
    if flow > LARGEST_FLOW {
        bail!(OverflowError, "{caller}(): flowinfo must be 0-{LARGEST_FLOW}.");
    }
    if let SocketAddr::V6(address) = address {
        address.set_flowinfo(flow.to_be());
        address.set_scope_id(scope);
    }
    Ok(())
}

fn unix(path: &V) -> R<SockAddr> {
    let path = match path.downcast::<Str>() {
        Some(text) => os_text::encode(text)?,
        None => OsStr::from_bytes(&buffer::Buffer::new(path)?).to_owned(),
    };
    SockAddr::unix(path).map_err(|_| error!(OSError, "AF_UNIX path too long"))
}

pub fn host_name(host: &V) -> R<CString> {
    let bytes = match host.downcast::<Str>() {
        Some(text) if text.bytes().is_ascii() => text.bytes().to_vec(),
        Some(_) => buffer::to_vec(&ops::call_method(host, name!("encode"), &["idna".into()])?)?,
        None if matches!(host.kind(), Kind::Bytes | Kind::ByteArray) => buffer::to_vec(host)?,
        None => bail!(TypeError, "str, bytes or bytearray expected, not {}", host.class_name()),
    };
    CString::new(bytes).map_err(|_| error!(TypeError, "host name must not contain null character"))
}

/// The first address of a host. The empty name is the wildcard.
pub fn resolve(host: &CString, family: i32) -> R<IpAddr> {
    let fits = |ip: &IpAddr| family != if ip.is_ipv4() { libc::AF_INET6 } else { libc::AF_INET };
    let written = match host.to_str().unwrap_or("?") {
        "" if family == libc::AF_INET6 => "::",
        "" => "0.0.0.0",
        "<broadcast>" if family == libc::AF_INET6 => bail!(OSError, "address family mismatched"),
        "<broadcast>" => return Ok(Ipv4Addr::BROADCAST.into()),
        written => written,
    };
    if let Some(ip) = written.parse().ok().filter(fits) {
        return Ok(ip);
    }
    let found = names::look_up(Some(host), None, [family, 0, 0, 0])?;
    found.iter().find_map(names::Found::ip).ok_or_else(|| error!(OSError, "unknown address family"))
}
