//! Sending and receiving.

use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;

use brevi_runtime::{Buffer, BufferMut, Bytes, Nullable, R, Ref, V, bail, builtins, error, ops};
use libc::{POLLIN, POLLOUT};
use socket2::{MsgHdr, SockAddr, SockAddrStorage};

use super::address;
use super::object::Socket;
use crate::syscall::check;

/// A control message is a length, a level, a type and data, padded to a word.
const CONTROL_HEADER: usize = size_of::<libc::cmsghdr>();
const WORD: usize = size_of::<usize>();

pub fn control_size(caller: &str, length: isize, alignment: usize) -> R<usize> {
    let size = usize::try_from(length).ok().map(|length| (CONTROL_HEADER + length).next_multiple_of(alignment));
    size.filter(|&size| size <= i32::MAX as usize)
        .ok_or_else(|| error!(OverflowError, "{caller}() argument out of range"))
}

fn pack_control(messages: &V) -> R<Vec<u8>> {
    let mut packed = Vec::new();
    for message in ops::collect(messages)? {
        let parts = ops::unpack(&message, 3, None)?;
        let data = Buffer::new(&parts[2])?;
        packed.extend((CONTROL_HEADER + data.len()).to_ne_bytes());
        for number in &parts[..2] {
            packed.extend(ops::to_machine_int::<i32>(number, "int")?.to_ne_bytes());
        }
        packed.extend_from_slice(&data);
        packed.resize(packed.len().next_multiple_of(WORD), 0);
    }
    Ok(packed)
}

fn unpack_control(mut packed: &[u8]) -> Vec<V> {
    let next = || {
        let (length, rest) = packed.split_first_chunk()?;
        let (level, rest) = rest.split_first_chunk()?;
        let (kind, rest) = rest.split_first_chunk()?;
        let length = usize::from_ne_bytes(*length).checked_sub(CONTROL_HEADER)?.min(rest.len());
        packed = rest.get(length.next_multiple_of(WORD)..).unwrap_or_default();
        Some((i32::from_ne_bytes(*level), i32::from_ne_bytes(*kind), &rest[..length]).into())
    };
    std::iter::from_fn(next).collect()
}

fn as_space(bytes: &mut [u8]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: the layouts are the same, and only the kernel writes through the result.
    unsafe { &mut *(std::ptr::from_mut(bytes) as *mut [MaybeUninit<u8>]) }
}

/// The bytes that `receive` puts in a space of `size`, which is not cleared first: asyncio asks for 256 kB each time.
fn gather<T>(
    caller: &str,
    size: isize,
    receive: impl FnOnce(&mut [MaybeUninit<u8>]) -> R<(usize, T)>,
) -> R<(Ref<Bytes>, T)> {
    let size = usize::try_from(size).map_err(|_| error!(ValueError, "negative buffersize in {caller}"))?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size)?;
    let (count, more) = receive(&mut bytes.spare_capacity_mut()[..size])?;
    // With `MSG_TRUNC`, a stream socket counts bytes that it has thrown away, and any other those that did not fit.
    // SAFETY: the kernel has written this many, since `Socket::prepare` clears the space in the first case.
    unsafe { bytes.set_len(count.min(size)) };
    Ok((Bytes::new(&bytes), more))
}

/// The first `size` bytes of the buffer, or all of them for 0.
fn leading<'a>(caller: &str, buffer: &'a mut [u8], size: isize, too_large: &str) -> R<&'a mut [MaybeUninit<u8>]> {
    match size {
        ..0 => bail!(ValueError, "negative buffersize in {caller}"),
        0 => Ok(as_space(buffer)),
        _ => buffer.get_mut(..size as usize).map(as_space).ok_or_else(|| error!(ValueError, "{too_large}")),
    }
}

impl Socket {
    fn prepare(space: &mut [MaybeUninit<u8>], flags: i32) -> &mut [MaybeUninit<u8>] {
        if flags & libc::MSG_TRUNC != 0 {
            space.fill(MaybeUninit::new(0));
        }
        space
    }

    fn receive(&self, space: &mut [MaybeUninit<u8>], flags: i32) -> R<(usize, V)> {
        let (count, sender) =
            self.when_ready(POLLIN, self.deadline(), |socket| socket.recv_from_with_flags(space, flags))?;
        Ok((count, address::to_python(&sender)))
    }
}

#[builtins(TRANSFERS)]
impl Socket {
    fn recv(&self, size: isize, #[default(0)] flags: i32) -> R<Ref<Bytes>> {
        let receive = |space: &mut [MaybeUninit<u8>]| match size {
            0 => Ok((0, V::NONE)),
            _ => self.receive(Socket::prepare(space, flags), flags),
        };
        gather("recv", size, receive).map(|(bytes, _)| bytes)
    }

    fn recvfrom(&self, size: isize, #[default(0)] flags: i32) -> R<(Ref<Bytes>, V)> {
        gather("recvfrom", size, |space| self.receive(Socket::prepare(space, flags), flags))
    }

    fn recv_into(
        &self,
        #[keyword] buffer: BufferMut,
        #[default(0)] nbytes: isize,
        #[default(0)] flags: i32,
    ) -> R<usize> {
        let mut buffer = buffer;
        match leading("recv_into", &mut buffer, nbytes, "buffer too small for requested bytes")? {
            [] => Ok(0),
            space => self.receive(space, flags).map(|(count, _)| count),
        }
    }

    fn recvfrom_into(
        &self,
        #[keyword] buffer: BufferMut,
        #[default(0)] nbytes: isize,
        #[default(0)] flags: i32,
    ) -> R<(usize, V)> {
        let (mut buffer, too_large) = (buffer, "nbytes is greater than the length of the buffer");
        self.receive(leading("recvfrom_into", &mut buffer, nbytes, too_large)?, flags)
    }

    fn recvmsg(&self, size: isize, #[default(0)] control_size: isize, #[default(0)] flags: i32) -> R<V> {
        if size < 0 {
            bail!(ValueError, "negative buffer size in recvmsg()");
        } else if !(0..=i32::MAX as isize).contains(&control_size) {
            bail!(ValueError, "invalid ancillary data buffer length");
        }
        let mut control = crate::io::zeroed(control_size as usize)?;
        let mut sender = SockAddrStorage::zeroed();
        let (bytes, (control_size, flags, sender_size)) = gather("recvmsg", size, |space| {
            let space = Socket::prepare(space, flags);
            self.when_ready(POLLIN, self.deadline(), |socket| {
                let mut piece = libc::iovec { iov_base: space.as_mut_ptr().cast(), iov_len: space.len() };
                // SAFETY: the struct is integers and pointers that may be null.
                let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
                (message.msg_name, message.msg_namelen) = ((&raw mut sender).cast(), sender.size_of());
                (message.msg_iov, message.msg_iovlen) = (&raw mut piece, 1);
                (message.msg_control, message.msg_controllen) = (control.as_mut_ptr().cast(), control.len());
                // SAFETY: each pointer in the message has the room that is stated beside it.
                let count = check(unsafe { libc::recvmsg(socket.as_raw_fd(), &mut message, flags) })?;
                Ok((count as usize, (message.msg_controllen, message.msg_flags, message.msg_namelen)))
            })
        })?;
        // SAFETY: the kernel wrote an address of this size.
        let sender = address::to_python(&unsafe { SockAddr::new(sender, sender_size) });
        Ok((bytes, unpack_control(&control[..control_size]), flags, sender).into())
    }

    fn send(&self, data: Buffer, #[default(0)] flags: i32) -> R<usize> {
        let data = &*data;
        self.when_ready(POLLOUT, self.deadline(), |socket| socket.send_with_flags(data, flags))
    }

    fn sendall(&self, data: Buffer, #[default(0)] flags: i32) -> R<()> {
        let (mut rest, deadline) = (&*data, self.deadline());
        loop {
            rest = &rest[self.when_ready(POLLOUT, deadline, |socket| socket.send_with_flags(rest, flags))?..];
            // A signal may cut a call short without making it fail.
            crate::signal::run_handlers()?;
            if rest.is_empty() {
                return Ok(());
            }
        }
    }

    fn sendto(&self, arguments: &[V]) -> R<usize> {
        let (data, flags, target) = match arguments {
            [data, target] => (Buffer::new(data)?, 0, target),
            [data, flags, target] => (Buffer::new(data)?, ops::to_machine_int(flags, "int")?, target),
            _ => bail!(TypeError, "sendto() takes 2 or 3 arguments ({} given)", arguments.len()),
        };
        let (data, target) = (&*data, address::from_python("sendto", self.family.get(), target)?);
        self.when_ready(POLLOUT, self.deadline(), |socket| socket.send_to_with_flags(data, &target, flags))
    }

    fn sendmsg(&self, buffers: &V, control: Option<&V>, #[default(0)] flags: i32, target: Nullable<&V>) -> R<usize> {
        let target = target.map(|target| address::from_python("sendmsg", self.family.get(), target)).transpose()?;
        let buffers = ops::collect(buffers)?.iter().map(Buffer::new).collect::<R<Vec<_>>>()?;
        let control = control.map(pack_control).transpose()?.unwrap_or_default();
        let pieces: Vec<_> = buffers.iter().map(|buffer| IoSlice::new(buffer)).collect();
        let mut message = MsgHdr::new().with_buffers(&pieces).with_control(&control);
        if let Some(target) = &target {
            message = message.with_addr(target);
        }
        self.when_ready(POLLOUT, self.deadline(), |socket| socket.sendmsg(&message, flags))
    }
}
