//! The builtin exception classes.

#![expect(non_upper_case_globals, reason = "they have their Python names")]

use super::group::Group;
use super::members::Methods;
use super::os::OsError;
use crate::class::storage;
use crate::{ClassDef, Object, Raised, Str, Tuple, V, error};

pub static BaseException: ClassDef = ClassDef::of::<super::Exception>("BaseException")
    .subclassable()
    .attributes()
    .builtins(&[super::Exception::BUILTINS]);

/// Each line is `Name(Bases)`, then any more calls of `ClassDef`'s builder.
macro_rules! hierarchy {
    ($($name:ident($($base:ident),+) $(.$step:ident($argument:expr))*;)*) => {
        $(pub static $name: ClassDef =
            ClassDef::of::<super::Exception>(stringify!($name)).subclassable().bases(&[$(&$base),+])$(.$step($argument))*;)*

        pub static ALL: &[&ClassDef] = &[&BaseException, $(&$name),*];
    };
}

const UNICODE_MEMBERS: &[&str] = &["encoding", "object", "start", "end", "reason"];

hierarchy! {
    BaseExceptionGroup(BaseException).builtins(&[Group::BUILTINS]).members(&["message", "exceptions"]);
    GeneratorExit(BaseException);
    KeyboardInterrupt(BaseException);
    SystemExit(BaseException).builtins(&[Methods::SYSTEM_EXIT]).members(&["code"]);
    Exception(BaseException);
    ExceptionGroup(BaseExceptionGroup, Exception);
    ArithmeticError(Exception);
    FloatingPointError(ArithmeticError);
    OverflowError(ArithmeticError);
    ZeroDivisionError(ArithmeticError);
    AssertionError(Exception);
    AttributeError(Exception).builtins(&[Methods::ATTRIBUTE_ERROR]).members(&["name", "obj"]);
    BufferError(Exception);
    EOFError(Exception);
    ImportError(Exception).builtins(&[Methods::IMPORT_ERROR]).members(&["msg", "name", "path"]);
    ModuleNotFoundError(ImportError);
    LookupError(Exception);
    IndexError(LookupError);
    KeyError(LookupError).builtins(&[Methods::KEY_ERROR]);
    MemoryError(Exception);
    NameError(Exception).builtins(&[Methods::NAME_ERROR]).members(&["name"]);
    UnboundLocalError(NameError);
    OSError(Exception).builtins(&[OsError::BUILTINS]).members(&["errno", "strerror", "filename", "filename2"]);
    BlockingIOError(OSError).members(&["characters_written"]);
    ChildProcessError(OSError);
    ConnectionError(OSError);
    BrokenPipeError(ConnectionError);
    ConnectionAbortedError(ConnectionError);
    ConnectionRefusedError(ConnectionError);
    ConnectionResetError(ConnectionError);
    FileExistsError(OSError);
    FileNotFoundError(OSError);
    InterruptedError(OSError);
    IsADirectoryError(OSError);
    NotADirectoryError(OSError);
    PermissionError(OSError);
    ProcessLookupError(OSError);
    TimeoutError(OSError);
    ReferenceError(Exception);
    RuntimeError(Exception);
    NotImplementedError(RuntimeError);
    RecursionError(RuntimeError);
    StopAsyncIteration(Exception);
    StopIteration(Exception).builtins(&[Methods::STOP_ITERATION]).members(&["value"]);
    SyntaxError(Exception).builtins(&[Methods::SYNTAX_ERROR])
        .members(&["msg", "filename", "lineno", "offset", "text", "end_lineno", "end_offset", "print_file_and_line"]);
    IndentationError(SyntaxError);
    TabError(IndentationError);
    SystemError(Exception);
    TypeError(Exception);
    ValueError(Exception);
    UnicodeError(ValueError);
    UnicodeDecodeError(UnicodeError).builtins(&[Methods::DECODE_ERROR]).members(UNICODE_MEMBERS);
    UnicodeEncodeError(UnicodeError).builtins(&[Methods::ENCODE_ERROR]).members(UNICODE_MEMBERS);
    UnicodeTranslateError(UnicodeError).builtins(&[Methods::TRANSLATE_ERROR]).members(UNICODE_MEMBERS);
    Warning(Exception);
    BytesWarning(Warning);
    DeprecationWarning(Warning);
    EncodingWarning(Warning);
    FutureWarning(Warning);
    ImportWarning(Warning);
    PendingDeprecationWarning(Warning);
    ResourceWarning(Warning);
    RuntimeWarning(Warning);
    SyntaxWarning(Warning);
    UnicodeWarning(Warning);
    UserWarning(Warning);
}

/// Raises an exception with one argument and its first members set.
#[cold]
pub fn raise_with_members(class: &'static ClassDef, argument: V, members: &[V]) -> Raised {
    let exception = super::Exception::new(class.class(), Tuple::from_array([argument]));
    members.iter().enumerate().for_each(|(index, member)| storage::set_member(&*exception, index, member));
    error::raise(exception)
}

pub fn attribute_error(message: &str, object: &V, name: &Str) -> Raised {
    raise_with_members(&AttributeError, message.into(), &[name.to_value(), object.clone()])
}

pub fn name_error(name: &Str) -> Raised {
    raise_with_members(&NameError, format!("name '{name}' is not defined").into(), &[name.to_value()])
}

/// How an iterator's `send` reports that it has returned `value`.
pub fn stop_iteration(value: V) -> Raised {
    if value.is_none() {
        error::raise_args(&StopIteration, &[])
    } else {
        raise_with_members(&StopIteration, value.clone(), &[value])
    }
}

/// The value that a waiting `StopIteration` carries. Any other exception is passed on.
pub fn stopped_with(raised: Raised) -> crate::R<V> {
    raised.catch(&StopIteration).map(|stop| storage::member(&*stop, 0))
}
