//! Errors, as the Python exceptions that they become.

pub type Result<T> = std::result::Result<T, Error>;

/// An exception to raise: its class and its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: Vec<u8>,
    names_type: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Value,
    Overflow,
    Memory,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, as text. Some errors of `format::Spec` name the type of the object being formatted; all others
    /// ignore `type_name`.
    pub fn message(&self, type_name: &str) -> Vec<u8> {
        let mut message = self.0.message.clone();
        if self.0.names_type {
            message.extend_from_slice(format!(" for object of type '{type_name:.200}'").as_bytes());
        }
        message
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Vec<u8>>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), names_type: false }))
    }

    pub(crate) fn value(message: impl Into<Vec<u8>>) -> Self {
        Self::new(ErrorKind::Value, message)
    }

    pub(crate) fn overflow(message: &str) -> Self {
        Self::new(ErrorKind::Overflow, message)
    }

    pub(crate) fn naming_type(mut self) -> Self {
        self.0.names_type = true;
        self
    }
}

/// Makes room for output whose size the program chose.
pub(crate) fn reserve(out: &mut Vec<u8>, additional: usize) -> Result<()> {
    out.try_reserve(additional).map_err(|_| Error::new(ErrorKind::Memory, ""))
}
