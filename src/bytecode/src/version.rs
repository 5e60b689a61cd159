//! The version of Python whose behaviour a run takes.

/// A Python 3 release, by its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub minor: u8,
}

impl Version {
    pub const PY311: Version = Version { minor: 11 };
    pub const OLDEST: Version = Version::PY311;
    pub const NEWEST: Version = Version::PY311;

    pub fn is_supported(self) -> bool {
        (Self::OLDEST..=Self::NEWEST).contains(&self)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "3.{}", self.minor)
    }
}
