//! The command line and the environment.
//!
//! Parsing is by hand because, in the forms that stand in for `python3`, options end at the program and whatever
//! follows is the program's.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use brevi_runtime::tier::{self, Tier};
use brevi_stdlib::{Program, Settings};

pub const USAGE: &str = "\
Runs plain Python with CPython's answers, several times faster.

Usage:
  brevi run [OPTIONS] FILE [-- ARGS]   Run a program
  brevi [OPTIONS] FILE [ARGS]          The same, as python3 would
  brevi [OPTIONS] -c CODE [ARGS]       Run code
  brevi [OPTIONS] -m MODULE [ARGS]     Run a module
  brevi [OPTIONS] - [ARGS]             Run the standard input

Options:
      --tier auto|interp|jit   Compile hot code (the default), nothing, or everything
      --no-cache               Read and write no cache
  -u, -O, -OO, -W ACTION, -P   As for python3
  -h, --help                   Print this text
  -V, --version                Print the version

Environment:
  BREVI_PYTHON=PATH            The CPython whose library to use
  BREVI_CACHE=DIR|off          The cache's folder (default: $XDG_CACHE_HOME/brevi)
  BREVI_NO_CACHE=1             As --no-cache
  BREVI_FORMAT=human|json      The form of errors (default: json for `run` off a terminal)
  BREVI_PATH=1                 At exit, say whether compiled code ran
  BREVI_STATS=1                At exit, print counts of the work done
  PYTHONPATH, PYTHONHASHSEED, PYTHONUNBUFFERED, PYTHONOPTIMIZE, PYTHONWARNINGS, PYTHONIOENCODING
                               As for python3
";

pub enum Command {
    Help,
    Version,
    Run(Box<Run>),
}

pub struct Run {
    pub program: Program,
    pub settings: Settings,
    pub tier: tier::Options,
    pub prints_path: bool,
    pub audits: bool,
}

#[derive(Default)]
struct Flags {
    tier: Tier,
    no_cache: bool,
    unbuffered: bool,
    optimize: u8,
    /// Whether the program's own folder stays off the search path.
    safe_path: bool,
    warning_options: Vec<String>,
}

/// The error is a sentence for the user.
pub fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Command, String> {
    let mut arguments = arguments.peekable();
    let is_run = arguments.next_if(|first| first == "run").is_some();
    let (mut flags, mut program) = (Flags::default(), None);
    // `run` also takes its own long options after the file, up to `--`.
    let is_own = |text: &str| ["--", "--no-cache"].contains(&text) || text.split('=').next() == Some("--tier");
    while let Some(argument) =
        arguments.next_if(|next| program.is_none() || (is_run && next.to_str().is_some_and(is_own)))
    {
        let text = argument.to_string_lossy();
        let mut value = |attached: &str, option: &str| match attached {
            "" => arguments
                .next()
                .map(|value| value.to_string_lossy().into_owned())
                .ok_or(format!("{option} needs a value")),
            _ => Ok(attached.to_owned()),
        };
        match text.split_once('=').filter(|_| text.starts_with("--")).unwrap_or((&text, "")) {
            ("--help", _) => return Ok(Command::Help),
            ("--version", _) => return Ok(Command::Version),
            ("--no-cache", _) => flags.no_cache = true,
            ("--tier", attached) => flags.tier = tier_named(&value(attached, "--tier")?)?,
            ("--", _) => {
                program = program.or_else(|| arguments.next().map(|file| Program::File(file.into())));
                break;
            }
            ("-", _) => program = Some(Program::StandardInput),
            (option, _) if option.starts_with("--") => return Err(format!("unknown option {option}")),
            (letters, _) if letters.starts_with('-') => {
                for (index, letter) in letters.char_indices().skip(1) {
                    let mut value = || value(&letters[index + 1..], &format!("-{letter}"));
                    match letter {
                        'h' | '?' => return Ok(Command::Help),
                        'V' => return Ok(Command::Version),
                        'c' => program = Some(Program::Command(value()?)),
                        'm' => program = Some(Program::Module(value()?)),
                        'W' => flags.warning_options.push(value()?),
                        'X' => drop(value()?),
                        'u' => flags.unbuffered = true,
                        'O' => flags.optimize = (flags.optimize + 1).min(2),
                        'P' | 'I' => flags.safe_path = true,
                        'B' | 'E' | 'S' | 's' | 'b' | 'q' => {}
                        _ => return Err(format!("unknown option -{letter}")),
                    }
                    if "cmWX".contains(letter) {
                        break;
                    }
                }
            }
            _ => program = Some(Program::File(argument.clone().into())),
        }
    }
    let program = match program {
        Some(program) => program,
        None if is_run || std::io::IsTerminal::is_terminal(&std::io::stdin()) => {
            return Err("no program was given".to_owned());
        }
        None => Program::StandardInput,
    };
    configure(program, arguments.collect(), flags, is_run).map(|run| Command::Run(Box::new(run)))
}

fn tier_named(name: &str) -> Result<Tier, String> {
    match name {
        "auto" => Ok(Tier::Auto),
        "interp" => Ok(Tier::Interp),
        "jit" => Ok(Tier::Jit),
        _ => Err(format!("--tier must be auto, interp or jit, not '{name}'")),
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn text(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_string_lossy().into_owned())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| value != "0")
}

fn configure(program: Program, arguments: Vec<OsString>, flags: Flags, is_run: bool) -> Result<Run, String> {
    let (name, home) = match &program {
        Program::File(file) => {
            let real = std::fs::canonicalize(file).unwrap_or_else(|_| file.clone());
            (file.as_os_str(), real.parent().map(PathBuf::from).unwrap_or_default())
        }
        Program::Module(_) => ("-m".as_ref(), env::current_dir().unwrap_or_default()),
        Program::Command(_) => ("-c".as_ref(), PathBuf::new()),
        Program::StandardInput => ("-".as_ref(), PathBuf::new()),
    };
    let extra_path = variable("PYTHONPATH");
    let extra_path =
        extra_path.iter().flat_map(env::split_paths).map(|entry| std::path::absolute(&entry).unwrap_or(entry));
    let json_errors = match text("BREVI_FORMAT").as_deref() {
        Some("json") => true,
        Some("human") => false,
        Some(other) => return Err(format!("BREVI_FORMAT must be human or json, not '{other}'")),
        None => is_run && !std::io::IsTerminal::is_terminal(&std::io::stderr()),
    };
    let hash_seed = text("PYTHONHASHSEED").filter(|seed| seed != "random").map(|seed| seed.parse()).transpose();
    let stress = text("BREVI_STRESS").map(|period| period.parse()).transpose();
    let warning_options =
        text("PYTHONWARNINGS").map(|options| options.split(',').map(str::to_owned).collect::<Vec<_>>());
    let settings = Settings {
        argv: std::iter::once(name.to_owned()).chain(arguments).collect(),
        search_path: Some(home)
            .filter(|_| !flags.safe_path && !is_on("PYTHONSAFEPATH"))
            .into_iter()
            .chain(extra_path)
            .collect(),
        cache: cache_folder().filter(|_| !flags.no_cache && !is_on("BREVI_NO_CACHE")),
        hash_seed: hash_seed.map_err(|_| "PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]")?,
        unbuffered: flags.unbuffered || is_on("PYTHONUNBUFFERED"),
        optimize: text("PYTHONOPTIMIZE").map_or(0, |level| level.parse().unwrap_or(1)).clamp(flags.optimize, 2),
        warning_options: warning_options.into_iter().flatten().chain(flags.warning_options).collect(),
        json_errors,
    };
    let stress = stress.map_err(|_| "BREVI_STRESS must be a whole number")?.and_then(std::num::NonZeroU32::new);
    let tier = tier::Options { tier: flags.tier, stress, stats: is_on("BREVI_STATS") };
    Ok(Run { program, settings, tier, prints_path: is_on("BREVI_PATH"), audits: is_on("BREVI_AUDIT") })
}

fn cache_folder() -> Option<PathBuf> {
    let default = || {
        variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(PathBuf::from(variable("HOME")?).join(".cache")))
    };
    match variable("BREVI_CACHE") {
        Some(folder) if folder == "off" => None,
        // The program may change the current folder.
        Some(folder) => std::path::absolute(folder).ok(),
        None => default().map(|folder| folder.join("brevi")),
    }
}
