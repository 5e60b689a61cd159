//! Brevi's own cache folder. Every entry is disposable: one that is missing, damaged or unwritable only costs time.
//!
//! An entry is a checksum and a payload, in a file named by the hash of its key. Each build of Brevi has a folder of
//! its own, so no format needs a version.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

use crate::settings::settings;

/// The folder of a build that has written nothing for this long is removed when another build starts its own.
const ABANDONED_AFTER: Duration = Duration::from_secs(7 * 24 * 60 * 60);
const BUILD_PREFIX: &str = "build-";

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let root = settings().cache.as_ref()?;
    let exe = fs::metadata("/proc/self/exe").ok()?;
    let build = format!("{} {} {}.{}", env!("CARGO_PKG_VERSION"), exe.len(), exe.mtime(), exe.mtime_nsec());
    Some(root.join(format!("{BUILD_PREFIX}{:016x}", xxh3_64(build.as_bytes()))))
});

pub struct Entry {
    path: PathBuf,
    /// Seeds the checksum, so that a sound file under the wrong name is refused too.
    seed: u64,
}

impl Entry {
    /// `None` if caching is off.
    pub fn new(kind: &str, key: &[u8]) -> Option<Entry> {
        let (folder, hash) = (FOLDER.as_ref()?, xxh3_128(key));
        Some(Entry { path: folder.join(format!("{hash:032x}.{kind}")), seed: hash as u64 })
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let mut bytes = fs::read(&self.path).ok()?;
        let (payload, checksum) = bytes.split_last_chunk()?;
        let (length, is_sound) = (payload.len(), xxh3_64_with_seed(payload, self.seed).to_le_bytes() == *checksum);
        bytes.truncate(length);
        is_sound.then_some(bytes)
    }

    pub fn write(&self, mut payload: Vec<u8>) {
        payload.extend(xxh3_64_with_seed(&payload, self.seed).to_le_bytes());
        let draft = self.path.with_extension(format!("{}.draft", std::process::id()));
        let written = create(&draft).and_then(|mut file| file.write_all(&payload));
        if written.and_then(|()| fs::rename(&draft, &self.path)).is_err() {
            let _ = fs::remove_file(&draft);
        }
    }
}

fn create(path: &Path) -> io::Result<fs::File> {
    fs::File::create(path).or_else(|_| {
        let folder = path.parent().expect("an entry is in a folder");
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        remove_abandoned_builds(folder.parent().expect("a build's folder is in the cache"));
        fs::File::create(path)
    })
}

fn remove_abandoned_builds(root: &Path) {
    for entry in fs::read_dir(root).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let hash = name.to_str().and_then(|name| name.strip_prefix(BUILD_PREFIX));
        let is_build = hash.is_some_and(|hash| hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok());
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if is_build && age().is_some_and(|age| age > ABANDONED_AFTER) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
