//! What the tests need of the machine: CPython, and a stack like the one that `brevi` runs on.

use std::process::{Command, Stdio};

use serde_json::Value;

/// Runs a script that reads JSON and prints JSON.
pub fn python(script: &str, input: Value) -> Value {
    let mut command = Command::new("python3");
    command.args(["-W", "ignore", "-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().expect("python3 is on the PATH");
    let stdin = child.stdin.take().unwrap();
    if !input.is_null() {
        serde_json::to_writer(&stdin, &input).unwrap();
    }
    drop(stdin);
    serde_json::from_slice(&child.wait_with_output().unwrap().stdout).expect("the script prints JSON")
}

pub fn on_large_stack(test: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, test).unwrap();
    });
}
