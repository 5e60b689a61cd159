//! `FileIO`: a file descriptor.

use std::cell::Cell;

use brevi_runtime::class::storage;
use brevi_runtime::objects::buffer::BufferMut;
use brevi_runtime::objects::exception::os::os_error;
use brevi_runtime::{
    Args, Buffer, Class, ClassDef, Header, Nullable, Object, R, Ref, V, args, bail, builtins, error, name, object, ops,
};

use super::base::{self, IoBase, RAW_BASE};
use super::{DEFAULT_BUFFER_SIZE, and_finally, limit, unsupported};
use crate::os_text;
use crate::syscall::{self, check, retry};

pub static FILE_IO: ClassDef =
    ClassDef::of::<FileIo>("_io.FileIO").subclassable().bases(&[&RAW_BASE]).builtins(&[FileIo::BUILTINS]);

#[object(FILE_IO)]
pub struct FileIo {
    /// Negative once it is closed.
    descriptor: Cell<i32>,
    /// The flags for `open` that its mode means.
    flags: Cell<i32>,
    owns_descriptor: Cell<bool>,
    is_seekable: Cell<Option<bool>>,
    pub block_size: Cell<usize>,
    pub is_wrapped: Cell<bool>,
}

fn open_flags(mode: &str) -> R<i32> {
    if !mode.chars().all(|letter| "xrwab+".contains(letter)) {
        bail!(ValueError, "invalid mode: {mode}");
    }
    let (access, creation) = match mode.replace(['b', '+'], "").as_str() {
        "r" => (libc::O_RDONLY, 0),
        "w" => (libc::O_WRONLY, libc::O_CREAT | libc::O_TRUNC),
        "a" => (libc::O_WRONLY, libc::O_CREAT | libc::O_APPEND),
        "x" => (libc::O_WRONLY, libc::O_CREAT | libc::O_EXCL),
        _ => (-1, 0),
    };
    if access < 0 || mode.matches('+').count() > 1 {
        bail!(ValueError, "Must have exactly one of create/read/write/append mode and at most one plus");
    }
    Ok(if mode.contains('+') { libc::O_RDWR } else { access } | creation | libc::O_CLOEXEC)
}

/// `None` in place of the failure of a call that would block.
fn unless_blocked(result: std::io::Result<isize>) -> R<Option<usize>> {
    match result {
        Err(failure) if failure.kind() == std::io::ErrorKind::WouldBlock => Ok(None),
        _ => Ok(Some(result? as usize)),
    }
}

impl FileIo {
    pub fn open(file: &V, mode: &str, closefd: bool, opener: Option<&V>) -> R<Ref<FileIo>> {
        let raw = FileIo::__new__(FILE_IO.class(), Args::new(&[]));
        raw.__init__(file, mode, closefd, opener).map(|()| raw)
    }

    pub fn is_closed(&self) -> bool {
        self.descriptor.get() < 0
    }

    fn descriptor_for(&self, refused_access: i32, purpose: &str) -> R<i32> {
        let descriptor = self.fileno()?;
        if self.flags.get() & libc::O_ACCMODE == refused_access {
            return Err(unsupported(&format!("File not open for {purpose}")));
        }
        Ok(descriptor)
    }

    pub fn read_into(&self, space: &mut [u8]) -> R<Option<usize>> {
        unless_blocked(syscall::read(self.descriptor_for(libc::O_WRONLY, "reading")?, space)?)
    }

    pub fn write_bytes(&self, bytes: &[u8]) -> R<Option<usize>> {
        unless_blocked(syscall::write(self.descriptor_for(libc::O_RDONLY, "writing")?, bytes)?)
    }

    fn release(&self) -> R<V> {
        let descriptor = self.descriptor.replace(-1);
        if descriptor >= 0 && self.owns_descriptor.get() {
            syscall::close(descriptor)?;
        }
        Ok(V::NONE)
    }
}

impl Drop for FileIo {
    fn drop(&mut self) {
        if !self.is_closed() && self.owns_descriptor.get() {
            let _ = syscall::close(self.descriptor.get());
        }
    }
}

#[builtins]
impl FileIo {
    fn __new__(class: &Class, _args: Args) -> Ref<FileIo> {
        let (flags, owns_descriptor, is_seekable, block_size, is_wrapped) = Default::default();
        let descriptor = Cell::new(-1);
        Ref::with_class(
            class,
            FileIo { header: Header::new(), descriptor, flags, owns_descriptor, is_seekable, block_size, is_wrapped },
        )
    }

    fn __init__(
        &self,
        #[keyword] file: &V,
        #[default("r")] mode: &str,
        #[default(true)] closefd: bool,
        opener: Nullable<&V>,
    ) -> R<()> {
        self.release()?;
        let path = if ops::has_index(file) { None } else { Some(os_text::to_c_string(file)?) };
        let flags = open_flags(mode)?;
        let descriptor = match (&path, opener) {
            (None, _) => ops::to_machine_int(file, "int")?,
            _ if !closefd => bail!(ValueError, "Cannot use closefd=False with file name"),
            (_, Some(opener)) => {
                match ops::call(opener, &[file.clone(), flags.into()])?.as_small_int().map(i32::try_from) {
                    Some(Ok(descriptor @ 0..)) => descriptor,
                    Some(Ok(negative)) => bail!(ValueError, "opener returned {negative}"),
                    _ => bail!(TypeError, "expected integer from opener"),
                }
            }
            // SAFETY: the path is a C string.
            (Some(path), None) => retry(|| unsafe { libc::open(path.as_ptr(), flags, 0o666) })?
                .map_err(|failure| os_error(&failure, args![file]))?,
        };
        if descriptor < 0 {
            bail!(ValueError, "negative file descriptor");
        }
        let status = syscall::fstat(descriptor)?;
        if status.st_mode & libc::S_IFMT == libc::S_IFDIR {
            path.map(|_| syscall::close(descriptor));
            return Err(os_error(&std::io::Error::from_raw_os_error(libc::EISDIR), args![file]));
        }
        self.descriptor.set(descriptor);
        self.flags.set(flags);
        self.owns_descriptor.set(closefd);
        self.is_seekable.set(None);
        self.block_size.set(if status.st_blksize > 1 { status.st_blksize as usize } else { DEFAULT_BUFFER_SIZE });
        storage::set(&self.header, name!("name"), file.clone());
        if flags & libc::O_APPEND != 0 {
            // A pipe cannot seek, and has no need to.
            let _ = syscall::seek(descriptor, 0, libc::SEEK_END);
        }
        Ok(())
    }

    fn __repr__(&self) -> R<String> {
        if self.is_closed() {
            return Ok("<_io.FileIO [closed]>".to_owned());
        }
        let label = match ops::find_attr(&self.borrowed(), name!("name"))? {
            Some(name) => format!("name={}", ops::repr(&name)?),
            None => format!("fd={}", self.descriptor.get()),
        };
        Ok(format!(
            "<_io.FileIO {label} mode='{}' closefd={}>",
            self.mode(),
            if self.closefd() { "True" } else { "False" }
        ))
    }

    fn close(&self) -> R<()> {
        and_finally(IoBase::close(&self.borrowed()), || self.release())
    }

    fn fileno(&self) -> R<i32> {
        Some(self.descriptor.get())
            .filter(|_| !self.is_closed())
            .ok_or_else(|| error!(ValueError, "I/O operation on closed file"))
    }

    fn read(&self, size: Option<&V>) -> R<Option<Vec<u8>>> {
        let Some(size) = limit(size)? else { return self.readall() };
        let mut bytes = base::zeroed(size)?;
        Ok(self.read_into(&mut bytes)?.map(|count| bytes.drain(..count).collect()))
    }

    pub fn readall(&self) -> R<Option<Vec<u8>>> {
        let descriptor = self.fileno()?;
        let left = syscall::fstat(descriptor)
            .and_then(|status| Ok(status.st_size - syscall::seek(descriptor, 0, libc::SEEK_CUR)?));
        let (mut bytes, mut filled) = (base::zeroed(left.unwrap_or(0).max(0) as usize + 1)?, 0);
        loop {
            if filled == bytes.len() {
                bytes.try_reserve(filled.max(DEFAULT_BUFFER_SIZE))?;
                bytes.resize(bytes.capacity(), 0);
            }
            match self.read_into(&mut bytes[filled..])? {
                None if filled == 0 => return Ok(None),
                None | Some(0) => break,
                Some(count) => filled += count,
            }
        }
        bytes.truncate(filled);
        Ok(Some(bytes))
    }

    fn readinto(&self, buffer: BufferMut) -> R<Option<usize>> {
        self.read_into(&mut { buffer })
    }

    fn write(&self, bytes: Buffer) -> R<Option<usize>> {
        self.write_bytes(&bytes)
    }

    pub fn seek(&self, position: i64, #[default(0)] whence: i32) -> R<i64> {
        Ok(syscall::seek(self.fileno()?, position, whence)?)
    }

    fn tell(&self) -> R<i64> {
        self.seek(0, libc::SEEK_CUR)
    }

    fn truncate(&self, size: Nullable<i64>) -> R<i64> {
        let (descriptor, size) =
            (self.descriptor_for(libc::O_RDONLY, "writing")?, size.map_or_else(|| self.tell(), Ok)?);
        // SAFETY: the call takes no pointer.
        check(unsafe { libc::ftruncate(descriptor, size) })?;
        Ok(size)
    }

    pub fn seekable(&self) -> R<bool> {
        let descriptor = self.fileno()?;
        self.is_seekable.update(|known| known.or_else(|| Some(syscall::seek(descriptor, 0, libc::SEEK_CUR).is_ok())));
        Ok(self.is_seekable.get() == Some(true))
    }

    fn readable(&self) -> R<bool> {
        self.fileno().map(|_| self.flags.get() & libc::O_ACCMODE != libc::O_WRONLY)
    }

    fn writable(&self) -> R<bool> {
        self.fileno().map(|_| self.flags.get() & libc::O_ACCMODE != libc::O_RDONLY)
    }

    pub fn isatty(&self) -> R<bool> {
        self.fileno().map(syscall::is_terminal)
    }

    #[getter]
    fn closed(&self) -> bool {
        self.is_closed()
    }

    #[getter]
    fn closefd(&self) -> bool {
        self.owns_descriptor.get()
    }

    #[getter]
    fn _blksize(&self) -> usize {
        self.block_size.get()
    }

    #[getter]
    fn mode(&self) -> String {
        let flags = self.flags.get();
        let letter = match flags & libc::O_ACCMODE {
            _ if flags & libc::O_EXCL != 0 => 'x',
            _ if flags & libc::O_APPEND != 0 => 'a',
            libc::O_WRONLY => 'w',
            _ => 'r',
        };
        format!("{letter}b{}", if flags & libc::O_ACCMODE == libc::O_RDWR { "+" } else { "" })
    }
}
