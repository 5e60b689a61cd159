//! The ways in which a value can be stored.

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident,)*) => {
        /// How a value is stored. Fast paths switch on it, and sites record it as one bit of a word.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Kind { $($(#[$doc])* $kind,)* }

        impl Kind {
            /// In the order of their discriminants.
            pub const ALL: &[Kind] = &[$(Kind::$kind),*];
        }
    };
}

// The atoms come first, up to `ByteArray`.
kinds! {
    /// An unused cell of the heap.
    Free,
    SmallInt,
    Bool,
    None,
    /// `NotImplemented`, `Ellipsis` and the unbound marker.
    Singleton,
    Float,
    /// An int too large to be immediate, or an instance of a subclass of `int`.
    Int,
    Str,
    Bytes,
    ByteArray,
    Tuple,
    List,
    Dict,
    Set,
    Range,
    Slice,
    Function,
    Method,
    Builtin,
    Class,
    Module,
    Cell,
    Exception,
    Generator,
    RangeIterator,
    ListIterator,
    TupleIterator,
    /// Any other Rust struct; the shape says which.
    Native,
    /// A plain `object`. As an exact kind: any instance of a derived class. These own a reference to their class.
    Instance,
}

const _: () = assert!(Kind::ALL.len() <= u32::BITS as usize);

impl Kind {
    /// The class of every value of this exact kind, for the commonest kinds.
    pub fn only_class(self) -> Option<&'static crate::ClassDef> {
        use crate::objects::{bytes, dict, float, int, list, singleton, str, tuple};
        Some(match self {
            Kind::SmallInt | Kind::Int => &int::INT,
            Kind::Bool => &int::BOOL,
            Kind::None => &singleton::NONE_TYPE,
            Kind::Float => &float::FLOAT,
            Kind::Str => &str::STR,
            Kind::Bytes => &bytes::BYTES,
            Kind::ByteArray => &bytes::BYTE_ARRAY,
            Kind::Tuple => &tuple::TUPLE,
            Kind::List => &list::LIST,
            Kind::Dict => &dict::DICT,
            _ => return None,
        })
    }

    #[inline(always)]
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    /// Whether objects of this exact kind have nothing after their struct and items.
    #[inline(always)]
    pub const fn never_has_attributes(self) -> bool {
        !matches!(self, Kind::Function | Kind::Module | Kind::Exception | Kind::Native | Kind::Instance)
    }

    /// Whether objects of this exact kind refer to no others.
    #[inline(always)]
    pub const fn is_atom(self) -> bool {
        self as u8 <= Kind::ByteArray as u8
    }
}
