//! The encoding of code for the cache on disk.
//!
//! Each [`Body`] is a byte string of its own within its parent's, so a function that is never called is never decoded.

use std::cell::OnceCell;
use std::rc::Rc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Body, Code};

/// The format has no version of its own: only the build that wrote the bytes may read them.
pub fn encode(code: &Code) -> Vec<u8> {
    to_bytes(code)
}

/// Reads what [`encode`] wrote. Bodies are not looked at until they are used, so the caller must checksum the bytes.
pub fn decode(bytes: &'static [u8]) -> Option<Rc<Code>> {
    postcard::from_bytes(bytes).ok()
}

fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every sequence in code has a known length")
}

#[derive(Debug)]
pub(crate) struct LazyBody {
    decoded: OnceCell<Box<Body>>,
    encoded: &'static [u8],
}

impl LazyBody {
    #[inline]
    pub(crate) fn get(&self) -> &Body {
        self.decoded.get_or_init(|| postcard::from_bytes(self.encoded).expect("the cache was checksummed"))
    }
}

impl From<Body> for LazyBody {
    fn from(body: Body) -> LazyBody {
        LazyBody { decoded: Box::new(body).into(), encoded: &[] }
    }
}

impl Serialize for LazyBody {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&to_bytes(self.get()))
    }
}

impl<'de: 'static> Deserialize<'de> for LazyBody {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<LazyBody, D::Error> {
        Ok(LazyBody { decoded: OnceCell::new(), encoded: Deserialize::deserialize(deserializer)? })
    }
}
