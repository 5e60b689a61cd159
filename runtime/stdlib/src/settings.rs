//! What the command line and the environment ask of a run.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

#[derive(Debug, Default)]
pub struct Settings {
    /// `sys.argv`.
    pub argv: Vec<OsString>,
    /// The entries of `sys.path` that come before the host's.
    pub search_path: Vec<PathBuf>,
    /// The folder for caches, unless they are off.
    pub cache: Option<PathBuf>,
    pub hash_seed: Option<u32>,
    /// Whether the standard streams write at once.
    pub unbuffered: bool,
    /// How many times `-O` was given.
    pub optimize: u8,
    /// `sys.warnoptions`.
    pub warning_options: Vec<String>,
    /// Whether an uncaught exception is reported as a line of JSON.
    pub json_errors: bool,
}

static SETTINGS: OnceLock<Settings> = OnceLock::new();

pub(crate) fn settings() -> &'static Settings {
    SETTINGS.get_or_init(Settings::default)
}

pub(crate) fn install(settings: Settings) {
    SETTINGS.set(settings).expect("a process runs one program");
}
