//! The C types that `struct`, `array` and `memoryview` store, in the machine's byte order.

use crate::V;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    Bool,
    /// `bytes` of length one.
    Char,
}

impl Element {
    /// The type of a `struct` code, with its native size.
    pub fn native(code: u8) -> Option<Element> {
        Some(match code {
            b'b' => Element::I8,
            b'B' => Element::U8,
            b'h' => Element::I16,
            b'H' => Element::U16,
            b'i' => Element::I32,
            b'I' => Element::U32,
            b'l' | b'q' | b'n' => Element::I64,
            b'L' | b'Q' | b'N' | b'P' => Element::U64,
            b'f' => Element::F32,
            b'd' => Element::F64,
            b'?' => Element::Bool,
            b'c' => Element::Char,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        match self {
            Element::I8 | Element::U8 | Element::Bool | Element::Char => 1,
            Element::I16 | Element::U16 => 2,
            Element::I32 | Element::U32 | Element::F32 => 4,
            Element::I64 | Element::U64 | Element::F64 => 8,
        }
    }

    #[inline(always)]
    pub fn is_float(self) -> bool {
        matches!(self, Element::F32 | Element::F64)
    }

    #[inline(always)]
    pub fn is_signed(self) -> bool {
        matches!(self, Element::I8 | Element::I16 | Element::I32 | Element::I64)
    }

    /// The item at the start of `bytes`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> V {
        macro_rules! read {
            ($ty:ty) => {
                <$ty>::from_ne_bytes(*bytes.first_chunk().expect("an item is there"))
            };
        }
        match self {
            Element::I8 => read!(i8).into(),
            Element::U8 => read!(u8).into(),
            Element::I16 => read!(i16).into(),
            Element::U16 => read!(u16).into(),
            Element::I32 => read!(i32).into(),
            Element::U32 => read!(u32).into(),
            Element::I64 => read!(i64).into(),
            Element::U64 => read!(u64).into(),
            Element::F32 => f64::from(read!(f32)).into(),
            Element::F64 => read!(f64).into(),
            Element::Bool => (bytes[0] != 0).into(),
            Element::Char => bytes[..1].into(),
        }
    }

    /// An integer as an item of an integer type, if it is in range.
    #[inline(always)]
    pub fn of_int(self, value: i128) -> Option<Item> {
        macro_rules! fit {
            ($ty:ty) => {
                Item::new(<$ty>::try_from(value).ok()?.to_ne_bytes())
            };
        }
        Some(match self {
            Element::I8 => fit!(i8),
            Element::U8 | Element::Bool | Element::Char => fit!(u8),
            Element::I16 => fit!(i16),
            Element::U16 => fit!(u16),
            Element::I32 => fit!(i32),
            Element::U32 => fit!(u32),
            Element::I64 => fit!(i64),
            Element::U64 => fit!(u64),
            Element::F32 | Element::F64 => return None,
        })
    }

    /// A value as an item of an integer type, through `__index__`, if it is in range.
    #[inline(always)]
    pub fn of_index(self, value: &V) -> crate::R<Option<Item>> {
        let int = match value.as_small_int() {
            Some(small) => Some(small.into()),
            None => crate::ops::index(value)?.as_int().and_then(crate::IntRef::fit),
        };
        Ok(int.and_then(|int| self.of_int(int)))
    }

    /// A float as an item of a float type.
    #[inline(always)]
    pub fn of_float(self, value: f64) -> Item {
        if self == Element::F32 { Item::new((value as f32).to_ne_bytes()) } else { Item::new(value.to_ne_bytes()) }
    }
}

/// The bytes of one item.
#[derive(Clone, Copy)]
pub struct Item {
    bytes: [u8; 8],
    size: usize,
}

impl Item {
    #[inline(always)]
    pub fn new<const N: usize>(own: [u8; N]) -> Item {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(&own);
        Item { bytes, size: N }
    }

    #[inline(always)]
    pub fn of_bytes(own: &[u8]) -> Item {
        let mut bytes = [0; 8];
        brevi_text::search::copy(&mut bytes[..own.len()], own);
        Item { bytes, size: own.len() }
    }

    /// In the other byte order.
    #[inline(always)]
    pub fn swapped(self) -> Item {
        Item { bytes: (u64::from_be_bytes(self.bytes) >> (64 - 8 * self.size)).to_le_bytes(), ..self }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.size]
    }

    /// Writes it at the start of `target`.
    #[inline(always)]
    pub fn store(&self, target: &mut [u8]) {
        brevi_text::search::copy(&mut target[..self.size], self.bytes());
    }
}
