//! The CPython installation whose library Brevi runs. It is looked for only when a program needs it.
//!
//! Asking it to describe itself takes tens of milliseconds, so the answer is cached. The key holds everything that
//! selects an installation, and the entry holds the modification times of the files that the answer came from.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use brevi_runtime::Version;

use crate::cache;

const PROBE: &str = include_str!("host_probe.py");
/// The variables that choose which Python a launcher starts, or where that Python looks for packages.
const SELECTORS: &[&str] = &[
    "HOME",
    "PATH",
    "PYENV_VERSION",
    "PYENV_ROOT",
    "PYENV_DIR",
    "ASDF_PYTHON_VERSION",
    "PYTHONHOME",
    "PYTHONNOUSERSITE",
    "PYTHONPLATLIBDIR",
    "PYTHONUSERBASE",
];
/// The files in which version managers record a folder's Python.
const VERSION_FILES: &[&str] = &[".python-version", ".tool-versions"];

pub struct Host {
    pub version: Version,
    pub micro: u8,
    /// `sys.version`.
    pub banner: String,
    pub prefix: PathBuf,
    pub exec_prefix: PathBuf,
    pub base_prefix: PathBuf,
    pub base_exec_prefix: PathBuf,
    pub platlibdir: String,
    pub multiarch: String,
    pub library: PathBuf,
    pub search_path: Vec<PathBuf>,
    implementation: String,
    /// A change to any of these makes this description stale.
    watched: Vec<PathBuf>,
}

/// The host, or why there is none.
pub fn host() -> Result<&'static Host, &'static str> {
    static HOST: LazyLock<Result<Host, String>> = LazyLock::new(find);
    HOST.as_ref().map_err(String::as_str)
}

fn find() -> Result<Host, String> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    if let Some(named) = variable("BREVI_PYTHON") {
        let python =
            which(&named).ok_or_else(|| format!("BREVI_PYTHON names {}, which is not a program", named.display()));
        return describe(&python?);
    }
    let in_environment =
        variable("VIRTUAL_ENV").and_then(|root| which(Path::new(&root).join("bin/python").as_os_str()));
    if let Some(python) = in_environment {
        return describe(&python);
    }
    let mut first_failure = None;
    for name in ["python3".to_owned(), format!("python{}", Version::NEWEST), "python".to_owned()] {
        match which(name.as_ref()).map(|python| describe(&python)) {
            Some(Ok(host)) => return Ok(host),
            Some(Err(failure)) => drop(first_failure.get_or_insert(failure)),
            None => {}
        }
    }
    Err(first_failure.unwrap_or_else(|| format!("no python3 is on PATH; {}", advice())))
}

fn advice() -> String {
    format!("install CPython {} or name it in BREVI_PYTHON", Version::NEWEST)
}

/// The program that a shell would run, unless that is Brevi standing in for Python.
fn which(name: &OsStr) -> Option<PathBuf> {
    let identity = |file: &fs::Metadata| (file.dev(), file.ino());
    let own = fs::metadata("/proc/self/exe").ok().as_ref().map(identity);
    let is_program = |path: &PathBuf| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0 && Some(identity(&file)) != own)
    };
    if name.as_bytes().contains(&b'/') {
        return std::path::absolute(name).ok().filter(is_program);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(is_program)
}

fn describe(python: &Path) -> Result<Host, String> {
    let entry = cache::Entry::new("host", &selection(python));
    let cached = entry.as_ref().and_then(cache::Entry::read);
    let cached = cached.and_then(|bytes| Host::parse(&bytes).filter(|host| bytes.ends_with(&stamps(&host.watched))));
    let host = match cached {
        Some(host) => host,
        None => {
            let answer = probe(python)?;
            let host =
                Host::parse(&answer).ok_or_else(|| format!("{} is not CPython; {}", python.display(), advice()))?;
            entry.inspect(|entry| entry.write([answer, stamps(&host.watched)].concat()));
            host
        }
    };
    if host.implementation != "cpython" || !host.version.is_supported() {
        let (name, version) = (&host.implementation, host.version);
        return Err(format!("{} is {name} {version}, which is not supported; {}", python.display(), advice()));
    }
    Ok(host)
}

fn probe(python: &Path) -> Result<Vec<u8>, String> {
    // The current folder leaves the path first, so that none of the user's files is taken for a library module.
    let script = format!("import sys\nsys.path[:] = filter(None, sys.path)\n{PROBE}");
    let output = Command::new(python).arg("-c").arg(script).env_remove("PYTHONPATH").stdin(Stdio::null()).output();
    let output = output.map_err(|failure| format!("{} did not start: {failure}", python.display()))?;
    if !output.status.success() {
        let reason = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{} failed ({}); {}", python.display(), reason.trim(), advice()));
    }
    Ok(output.stdout)
}

/// Everything that decides which installation running `python` reaches.
fn selection(python: &Path) -> Vec<u8> {
    let mut files = vec![python.to_owned()];
    if let Some(manager) = python.parent().filter(|folder| folder.ends_with("shims")).and_then(Path::parent) {
        let current = env::current_dir().unwrap_or_default();
        files.extend(current.ancestors().flat_map(|folder| VERSION_FILES.iter().map(|name| folder.join(name))));
        files.push(manager.join("version"));
        files.retain(|file| file.exists());
    }
    let values: Vec<_> = SELECTORS.iter().map(env::var_os).collect();
    [format!("{files:?} {values:?}").into_bytes(), stamps(&files)].concat()
}

fn stamps(files: &[PathBuf]) -> Vec<u8> {
    let stamp = |file| fs::metadata(file).map_or([0; 3], |file| [file.mtime(), file.mtime_nsec(), file.len() as i64]);
    files.iter().flat_map(stamp).flat_map(i64::to_le_bytes).collect()
}

impl Host {
    /// Reads the probe's output, which may follow whatever the installation's start-up code printed.
    fn parse(answer: &[u8]) -> Option<Host> {
        let mut fields = answer.split(|&byte| byte == 0).skip_while(|field| *field != b"brevi-host").skip(1);
        let mut next = || fields.next().map(OsStr::from_bytes);
        let text = |field: &OsStr| field.to_string_lossy().into_owned();
        let (implementation, _major) = (text(next()?), next()?);
        Some(Host {
            implementation,
            version: Version { minor: text(next()?).parse().ok()? },
            micro: text(next()?).parse().ok()?,
            banner: text(next()?),
            prefix: next()?.into(),
            exec_prefix: next()?.into(),
            base_prefix: next()?.into(),
            base_exec_prefix: next()?.into(),
            platlibdir: text(next()?),
            multiarch: text(next()?),
            library: next()?.into(),
            search_path: env::split_paths(next()?).collect(),
            watched: env::split_paths(next()?).collect(),
        })
    }
}
