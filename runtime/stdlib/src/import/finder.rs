//! Finds a module's source along a search path.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use brevi_runtime::{Locked, R, V, name, ops, system};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::host::host;
use crate::os_text;
use crate::settings::settings;

/// CPython has these built in or imports them before the program starts, so none of the user's files can hide them.
const PRELOADED: &[&str] = &[
    "_collections_abc",
    "_sitebuiltins",
    "abc",
    "codecs",
    "encodings",
    "genericpath",
    "io",
    "ntpath",
    "os",
    "posixpath",
    "runpy",
    "site",
    "stat",
    "zipimport",
];

pub enum Found {
    Native,
    /// `package` is the folder, if `source` is its `__init__.py`.
    File {
        source: PathBuf,
        package: Option<PathBuf>,
    },
    /// A namespace package, or a search that reached an archive: work for `importlib`.
    Unusual,
    Nothing,
}

/// `search_path` is the parent package's `__path__`.
pub fn find(name: &str, search_path: Option<&V>) -> R<Found> {
    let host_path = || host().map_or(&[][..], |host| &host.search_path);
    let tail = name.rsplit('.').next().unwrap_or(name);
    if PRELOADED.contains(&name) {
        return Ok(search(name, host().map(|host| &host.library).into_iter()));
    }
    let Some(entries) = search_path.cloned().or_else(|| system::sys().get_str(name!("path"))) else {
        // The program has not touched `sys.path`, and the host is not asked until the program's own folders fail.
        return Ok(search(tail, settings().search_path.iter().chain(std::iter::once_with(host_path).flatten())));
    };
    let entries = ops::collect(&entries)?.into_iter().filter(super::is_text).map(|entry| os_text::to_path(&entry));
    Ok(search(tail, entries.collect::<R<Vec<_>>>()?.iter()))
}

fn search<'a>(name: &str, folders: impl Iterator<Item = &'a PathBuf>) -> Found {
    let (file_name, mut found) = (format!("{name}.py"), Found::Nothing);
    for folder in folders {
        let folder = absolute(folder);
        let Ok(status) = fs::metadata(&folder) else { continue };
        if status.is_file() {
            return Found::Unusual;
        }
        let [has_folder, has_file] = listed(&folder, status.modified().ok(), [name, &file_name]);
        if has_folder {
            let package = folder.join(name);
            let source = package.join("__init__.py");
            if source.is_file() {
                return Found::File { source, package: Some(package) };
            } else if package.is_dir() {
                found = Found::Unusual;
            }
        }
        if let Some(source) = has_file.then(|| folder.join(&file_name)).filter(|source| source.is_file()) {
            return Found::File { source, package: None };
        }
    }
    found
}

fn absolute(folder: &Path) -> PathBuf {
    match folder.as_os_str().as_encoded_bytes() {
        [b'/', ..] => folder.to_owned(),
        b"" | b"." => std::env::current_dir().unwrap_or_default(),
        _ => std::env::current_dir().unwrap_or_default().join(folder),
    }
}

struct Listing {
    modified: Option<SystemTime>,
    names: FxHashSet<OsString>,
}

static LISTINGS: Locked<RefCell<FxHashMap<PathBuf, Listing>>> =
    Locked::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

/// Whether the folder has an entry of each name. A listing is read again when the folder has changed.
fn listed(folder: &Path, modified: Option<SystemTime>, names: [&str; 2]) -> [bool; 2] {
    let mut listings = LISTINGS.borrow_mut();
    if listings.get(folder).is_none_or(|listing| listing.modified != modified) {
        let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
        listings.insert(folder.to_owned(), Listing { modified, names });
    }
    names.map(|name| listings[folder].names.contains(OsStr::new(name)))
}

pub fn forget_listings() {
    LISTINGS.borrow_mut().clear();
}
