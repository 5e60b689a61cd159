//! Running Brevi and the reference CPython, and what can be seen of a run.

use std::io::{Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// A run that takes this long has hung.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    /// Negative for a signal.
    pub status: i32,
}

/// The interpreter behind `python3`, which may be a slow launcher. It is also Brevi's host.
static PYTHON: LazyLock<String> = LazyLock::new(|| {
    let launcher = std::env::var("BREVI_PYTHON").unwrap_or_else(|_| "python3".to_owned());
    run(Command::new(launcher).args(["-c", "import sys; print(sys.executable, end='')"])).stdout
});

fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    let settings = std::env::vars_os().map(|(name, _)| name);
    for name in settings
        .filter(|name| name.to_str().is_some_and(|name| name.starts_with("BREVI_") || name.starts_with("PYTHON")))
    {
        command.env_remove(name);
    }
    command.env("PYTHONDONTWRITEBYTECODE", "1").env("LC_ALL", "C.UTF-8").stdin(Stdio::null());
    command
}

pub fn python() -> Command {
    command(&PYTHON)
}

pub fn brevi() -> Command {
    let mut command = command(env!("CARGO_BIN_EXE_brevi"));
    command.env("BREVI_PYTHON", &*PYTHON).env("BREVI_CACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    command.env("BREVI_FORMAT", "human").env("BREVI_AUDIT", "1");
    command
}

pub fn run(command: &mut Command) -> Outcome {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let (mut child, start) = (command.spawn().unwrap(), Instant::now());
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() > PATIENCE {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let status = child.wait().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|mut file| {
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        let show = |chunk: std::str::Utf8Chunk<'_>| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii());
        bytes.utf8_chunks().map(show).collect()
    });
    Outcome { stdout, stderr, status: status.code().or(status.signal().map(|signal| -signal)).unwrap() }
}
