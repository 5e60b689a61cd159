//! The `brevi` command as a user meets it: options, files, failures and the cache.

mod support;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use support::{Outcome, brevi, python};
use tempfile::TempDir;

/// A folder, with a space in its name, to run programs in.
struct Project(TempDir);

impl Project {
    fn new(files: &[(&str, &[u8])]) -> Project {
        let project = Project(TempDir::with_prefix("my project").unwrap());
        files.iter().for_each(|(name, contents)| project.write(name, contents));
        project
    }

    fn of(main: &str) -> Project {
        Project::new(&[("main.py", main.as_bytes())])
    }

    fn write(&self, name: &str, contents: &[u8]) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn run(&self, command: &mut Command, arguments: &[&str]) -> Outcome {
        support::run(command.args(arguments).current_dir(&self.0))
    }

    /// Checks that Brevi does exactly what CPython does, and returns that.
    #[track_caller]
    fn agrees(&self, arguments: &[&str]) -> Outcome {
        let (expected, actual) = (self.run(&mut python(), arguments), self.run(&mut brevi(), arguments));
        assert!(expected.stderr == actual.stderr, "CPython:\n{}\nBrevi:\n{}", expected.stderr, actual.stderr);
        assert_eq!(actual, expected);
        actual
    }
}

#[track_caller]
fn agrees(source: &str) -> Outcome {
    Project::of(source).agrees(&["main.py"])
}

#[test]
fn mistakes_in_the_command_name_their_cause() {
    let project = Project::of("");
    for (arguments, variable, cause) in [
        (&["run"][..], None, "no program"),
        (&["--frob", "main.py"], None, "unknown option --frob"),
        (&["run", "--tier", "fast", "main.py"], None, "not 'fast'"),
        (&["-c"], None, "-c needs a value"),
        (&["run", "absent.py"], None, "absent.py': [Errno 2] No such file or directory"),
        (&["main.py"], Some("PYTHONHASHSEED"), "PYTHONHASHSEED must be"),
        (&["main.py"], Some("BREVI_FORMAT"), "BREVI_FORMAT must be"),
        (&["main.py"], Some("BREVI_STRESS"), "BREVI_STRESS must be"),
    ] {
        let outcome = project.run(brevi().envs(variable.map(|name| (name, "nonsense"))), arguments);
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{arguments:?}: {outcome:?}");
    }
    assert!(project.run(&mut brevi(), &["--help"]).stdout.contains("brevi run"));
    assert!(project.run(&mut brevi(), &["--version"]).stdout.contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn each_form_passes_its_arguments() {
    let show = "import sys; print(sys.argv, repr(sys.path[0]), __name__)";
    let project = Project::new(&[("main.py", show.as_bytes()), ("tool/__main__.py", show.as_bytes())]);
    for arguments in
        [&["main.py", "-c", "--tier"][..], &["-uc", show, "x"], &["-m", "main", "y"], &["-m", "tool"], &["tool", "z"]]
    {
        assert_eq!(project.agrees(arguments).status, 0);
    }
    let outcome = project.run(&mut brevi(), &["run", "main.py", "--tier=interp", "--", "--no-cache", "b"]);
    assert!(outcome.stdout.starts_with("['main.py', '--no-cache', 'b']"), "{outcome:?}");
}

#[test]
fn files_run_as_people_save_them() {
    for source in [
        &b"\xef\xbb\xbfif 1:\r\n\tprint('''\xc3\xa9\r\nb''')\r\n1 / 0"[..],
        b"# -*- coding: latin-1 -*-\nprint('\xe9')\nraise ValueError('\xe9')\n",
        b"#!/usr/bin/env python\n# coding: cp1252\nprint('\x80')",
    ] {
        assert!(!Project::new(&[("a b.py", source)]).agrees(&["a b.py"]).stdout.is_empty());
    }
    let outcome = Project::new(&[("main.py", b"print('\xff')")]).run(&mut brevi(), &["main.py"]);
    assert!(outcome.status == 1 && outcome.stderr.contains("SyntaxError"), "{outcome:?}");
}

#[test]
fn tracebacks_are_cpythons() {
    for source in [
        "def f(d):\n    return 1 + (d['a'] )  // d['b']\nprint('kept')\nf({'a': 1, 'b': 0})",
        "x = {'é': {}}\ny = x['é'][ 'k' ]",
        "def f(n):\n    return f(n + 1)\nf(0)",
        "try:\n    try:\n        int('x')\n    except ValueError as e:\n        raise KeyError(1) from e\nfinally:\n    [].pop(\n    )",
        "e = OSError(2, 'gone', 'a', None, 'b')\ne.add_note('one\\ntwo')\nraise e",
        "def f(total):\n    return totl\nf(1)",
        "import math\nmath.sqr",
        "import absent.module",
        "class E(Exception):\n    def __str__(self): 1 / 0\nraise E",
        "def f():\n    try: 1 / 0\n    except Exception as e: return e\nraise ExceptionGroup('a', [f(), ExceptionGroup('b', [KeyError(i) for i in range(17)])])",
        "try:\n    raise ExceptionGroup('a', [KeyError(1), OSError()])\nexcept* KeyError:\n    raise TypeError",
        "print('never')\nx = (1,\n",
        "if x:\npass\n",
        "import sys\nsys.excepthook = lambda *a: 1 / 0\nraise KeyError",
    ] {
        assert_eq!(agrees(source).status, 1);
    }
}

#[test]
fn statuses_are_cpythons() {
    for (source, status) in [
        ("import sys; print(1); sys.exit(3)", 3),
        ("raise SystemExit('why')", 1),
        ("exit()", 0),
        ("raise SystemExit(256 + 7)", 7),
        ("import os; print('lost', end=''); os._exit(4)", 4),
        ("raise KeyboardInterrupt", -2),
        ("import os; print(1); os.close(1)", 120),
    ] {
        assert_eq!(Project::of(source).run(&mut python(), &["main.py"]).status, status);
        assert_eq!(Project::of(source).run(&mut brevi(), &["main.py"]).status, status, "{source}");
    }
}

#[test]
fn the_end_runs_threads_then_callbacks_then_finalisers() {
    let outcome = agrees(
        "import atexit, threading, time\n\
         class Noisy:\n    def __init__(self, name): self.name, self.me = name, self\n    def __del__(self): print(self.name)\n\
         first = Noisy('first'); second = Noisy('second')\n\
         atexit.register(print, 'callback')\n\
         threading.Thread(target=lambda: (time.sleep(0.05), print('thread'))).start()\n",
    );
    assert_eq!(outcome.stdout, "thread\ncallback\nfirst\nsecond\n");
}

#[test]
fn files_left_open_are_written() {
    let project = Project::of(
        "import gc\nkept = open('kept', 'w'); kept.write('a')\n\
         cycle = [open('cycle', 'w')]; cycle.append(cycle); cycle[0].write('b'); del cycle; gc.collect()\n1 / 0",
    );
    assert_eq!(project.run(&mut brevi(), &["main.py"]).status, 1);
    assert_eq!(["kept", "cycle"].map(|name| fs::read_to_string(project.0.path().join(name)).unwrap()), ["a", "b"]);
}

#[test]
fn run_reports_in_json_off_a_terminal() {
    let report = |source: &str, variable: &str| {
        let outcome = Project::of(source)
            .run(brevi().env_remove("BREVI_FORMAT").env(variable, "1"), &["run", "--tier", "interp", "main.py"]);
        serde_json::from_str::<Value>(&outcome.stderr).unwrap()
    };
    let failure = report("\nraise ValueError('a \"b\"\\n')", "UNUSED");
    assert_eq!(
        [&failure["e"], &failure["line"], &failure["msg"]],
        [&json!("runtime"), &json!(2), &json!("ValueError: a \"b\"\n")]
    );
    assert!(failure["traceback"].as_str().unwrap().starts_with("Traceback"));
    assert_eq!(
        report("x = (", "UNUSED"),
        json!({"line": 1, "col": 5, "code": "syntax-error", "msg": "'(' was never closed"})
    );
    assert_eq!(report("x = 1", "BREVI_PATH")["path"], "dynamic");
    assert!(report("x = [1]", "BREVI_STATS")["stats"]["interpreted"].as_u64().unwrap() > 0);
}

#[test]
fn a_host_is_needed_only_for_its_library() {
    let project = Project::new(&[
        ("main.py", b"import sys, time, mine\nimport json"),
        ("mine.py", b"print('ran')"),
        ("old", b""),
    ]);
    let old = "#!/bin/sh\nprintf '\\0brevi-host\\0cpython\\0003\\0008\\0000\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0\\0'";
    Command::new("sh")
        .args(["-c", "printf %s \"$0\" > old; chmod +x old", old])
        .current_dir(&project.0)
        .status()
        .unwrap();
    for (host, cause) in
        [("./absent", "./absent, which is not a program"), ("./old", "cpython 3.8, which is not supported")]
    {
        let outcome = project.run(brevi().env("BREVI_PYTHON", host), &["main.py"]);
        assert!(outcome.stdout == "ran\n" && outcome.status == 1 && outcome.stderr.contains(cause), "{outcome:?}");
    }
}

#[test]
fn the_cache_never_changes_a_result() {
    let module = |value: u32| format!("def f(): return {value}\n#{}", "-".repeat(2000));
    let project =
        Project::new(&[("main.py", b"import big, keyword; print(big.f())"), ("big.py", module(1).as_bytes())]);
    let cache = project.0.path().join("cache");
    let output = |cache: &std::path::Path, flags: &[&str]| {
        project.run(brevi().env("BREVI_CACHE", cache).args(flags), &["main.py"]).stdout
    };
    assert_eq!(output(&cache, &["--no-cache"]), "1\n");
    assert!(!cache.exists());
    assert_eq!([output(&cache, &[]), output(&cache, &[])], ["1\n", "1\n"]);
    project.write("big.py", module(2).as_bytes());
    assert_eq!(output(&cache, &[]), "2\n");

    let build = cache.read_dir().unwrap().next().unwrap().unwrap().path();
    let entries: Vec<_> = build.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(entries.len() >= 3 && !project.0.path().join("__pycache__").exists());
    let damages: [fn(&mut Vec<u8>); 3] = [|bytes| bytes[9] ^= 1, |bytes| bytes.truncate(bytes.len() / 2), Vec::clear];
    for damage in damages {
        for entry in &entries {
            let mut bytes = fs::read(entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!(output(&cache, &[]), "2\n");
    }
    // Permissions do not stop the superuser, but a file in place of a folder does.
    assert_eq!(output(&project.0.path().join("main.py/cache"), &[]), "2\n");
}

#[test]
fn the_environment_sets_the_path_and_the_hash_seed() {
    let project = Project::new(&[("main.py", b"import extra; print(hash('text'))"), ("lib/extra.py", b"")]);
    let hash = |seed| project.run(brevi().env("PYTHONPATH", "lib").env("PYTHONHASHSEED", seed), &["main.py"]).stdout;
    assert_eq!(hash("1"), hash("1"));
    assert_ne!(hash("1"), hash("2"));
}
