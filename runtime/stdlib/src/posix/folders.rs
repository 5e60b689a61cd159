//! Listing folders.

use std::cell::RefCell;
use std::ffi::CStr;

use brevi_runtime::{
    Class, ClassDef, Field, Header, Nullable, Object, R, Ref, Tuple, V, args, builtins, exc, object, ops, system,
};

use super::path::{Path, Target};
use super::status::Status;

pub static DIR_ENTRY: ClassDef = ClassDef::of::<DirEntry>("posix.DirEntry").builtins(&[DirEntry::BUILTINS]);
static SCANNER: ClassDef = ClassDef::of::<Scanner>("posix.ScandirIterator").builtins(&[Scanner::BUILTINS]);

#[object(DIR_ENTRY)]
pub struct DirEntry {
    name: V,
    path: V,
    /// The descriptor that was listed, which `path` is relative to.
    #[untraced]
    folder: Option<i32>,
    /// A `DT_` constant, which is `DT_UNKNOWN` on some file systems.
    kind: u8,
    inode: u64,
    /// Without and with following a link.
    statuses: [Field<Option<V>>; 2],
}

/// The folder is read at once, so that no descriptor stays open.
#[object(SCANNER)]
struct Scanner {
    /// The next is last.
    entries: RefCell<Vec<Ref<DirEntry>>>,
}

fn entries(target: Option<Target>) -> R<Vec<Ref<DirEntry>>> {
    const FLAGS: i32 = libc::O_RDONLY | libc::O_DIRECTORY | libc::O_CLOEXEC;
    let target = target.map_or_else(|| Path::new(&".".into()).map(Target::Path), Ok)?;
    let entry = |name: &[u8], raw: &libc::dirent| {
        let (name, path, folder) = match &target {
            Target::Path(path) => {
                let separator = if path.bytes().ends_with(b"/") { &b""[..] } else { b"/" };
                (path.in_kind(name), path.in_kind(&[path.bytes(), separator, name].concat()), None)
            }
            Target::Descriptor(folder) => {
                let name = V::from(brevi_runtime::codecs::fs_decode(name));
                (name.clone(), name, Some(*folder))
            }
        };
        Ref::new(DirEntry {
            header: Header::new(),
            name,
            path,
            folder,
            kind: raw.d_type,
            inode: raw.d_ino,
            statuses: Default::default(),
        })
    };
    let mut entries = Vec::new();
    // SAFETY: the stream is ours from `fdopendir` to `closedir`, and each entry is read before the next is asked for.
    unsafe {
        let stream =
            libc::fdopendir(target.call(|name| libc::open(name, FLAGS), |fd| libc::openat(fd, c".".as_ptr(), FLAGS))?);
        if stream.is_null() {
            return Err(std::io::Error::last_os_error().into());
        }
        while let Some(raw) = libc::readdir(stream).as_ref() {
            let name = CStr::from_ptr(raw.d_name.as_ptr()).to_bytes();
            entries.extend((name != b"." && name != b"..").then(|| entry(name, raw)));
        }
        libc::closedir(stream);
    }
    Ok(entries)
}

pub struct Folders;

#[builtins]
impl Folders {
    fn listdir(#[keyword] path: Nullable<Target>) -> R<Vec<V>> {
        Ok(entries(path)?.iter().map(|entry| entry.name.clone()).collect())
    }

    fn scandir(#[keyword] path: Nullable<Target>) -> R<V> {
        let entries = RefCell::new(entries(path)?.into_iter().rev().collect());
        Ok(Ref::new(Scanner { header: Header::new(), entries }).into())
    }
}

#[builtins]
impl Scanner {
    #[name("__iter__")]
    #[name("__enter__")]
    fn itself(&self) -> &Scanner {
        self
    }

    fn __next__(&self) -> R<Option<V>> {
        Ok(self.entries.borrow_mut().pop().map(V::from))
    }

    #[name("close")]
    #[name("__exit__")]
    fn close(&self, _exception: &[V]) {
        self.entries.take();
    }
}

impl DirEntry {
    fn is_of_kind(&self, kind: u8, follow_symlinks: bool) -> R<bool> {
        if self.kind != libc::DT_UNKNOWN && !(self.kind == libc::DT_LNK && follow_symlinks) {
            return Ok(self.kind == kind);
        }
        match self.stat(follow_symlinks) {
            Ok(status) => {
                let mode = status.downcast::<Tuple>().and_then(|status| status.items()[0].as_small_int());
                // The kinds of entry are the top bits of the modes.
                Ok(mode.is_some_and(|mode| mode >> 12 == i64::from(kind)))
            }
            Err(raised) => raised.catch(&exc::FileNotFoundError).map(|_| false),
        }
    }
}

#[builtins]
impl DirEntry {
    fn __repr__(&self) -> R<String> {
        Ok(format!("<DirEntry {}>", ops::repr(&self.name)?))
    }

    fn __class_getitem__(class: &Class, item: &V) -> R<V> {
        ops::call(&system::import_from("types", "GenericAlias")?, args![class, item])
    }

    fn __fspath__(&self) -> &V {
        &self.path
    }

    #[getter]
    fn name(&self) -> &V {
        &self.name
    }

    #[getter]
    fn path(&self) -> &V {
        &self.path
    }

    fn inode(&self) -> u64 {
        self.inode
    }

    fn stat(
        &self,
        #[keyword_only]
        #[default(true)]
        follow_symlinks: bool,
    ) -> R<V> {
        let known = &self.statuses[usize::from(follow_symlinks)];
        let look = || Status::stat(Target::Path(Path::new(&self.path)?), self.folder, follow_symlinks);
        known.get().map_or_else(look, Ok).inspect(|status| known.set(status.clone()))
    }

    fn is_dir(
        &self,
        #[keyword_only]
        #[default(true)]
        follow_symlinks: bool,
    ) -> R<bool> {
        self.is_of_kind(libc::DT_DIR, follow_symlinks)
    }

    fn is_file(
        &self,
        #[keyword_only]
        #[default(true)]
        follow_symlinks: bool,
    ) -> R<bool> {
        self.is_of_kind(libc::DT_REG, follow_symlinks)
    }

    fn is_symlink(&self) -> R<bool> {
        self.is_of_kind(libc::DT_LNK, false)
    }
}
