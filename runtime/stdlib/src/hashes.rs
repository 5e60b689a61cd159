//! The modules under the host's `hashlib`: `_md5`, `_sha1`, `_sha256`, `_sha512`, `_sha3` and `_blake2`.

use std::cell::RefCell;

use brevi_runtime::objects::bytes::{hex, zeros};
use brevi_runtime::{
    Buffer, Class, ClassDef, Header, Kind, Module, Object, R, Ref, Str, V, bail, builtins, name, object,
};
use sha2::digest::{Digest, ExtendableOutput, Update};

/// A hash function partway through its input.
trait State {
    fn absorb(&mut self, data: &[u8]);
    /// Fills `digest` with the hash of the input so far.
    fn finish(&self, digest: &mut [u8]);
    fn duplicate(&self) -> Box<dyn State>;
}

macro_rules! states {
    ($($($ty:ty),+: |$state:ident, $data:ident, $digest:ident| $absorb:expr, $finish:expr;)*) => {$($(
        impl State for $ty {
            fn absorb(&mut self, $data: &[u8]) {
                let $state = self;
                $absorb;
            }

            fn finish(&self, $digest: &mut [u8]) {
                let $state = self;
                $finish;
            }

            fn duplicate(&self) -> Box<dyn State> {
                Box::new(self.clone())
            }
        }
    )+)*};
}

states! {
    md5::Md5, sha1::Sha1, sha2::Sha224, sha2::Sha256, sha2::Sha384, sha2::Sha512,
    sha3::Sha3_224, sha3::Sha3_256, sha3::Sha3_384, sha3::Sha3_512:
        |state, data, digest| Digest::update(state, data), digest.copy_from_slice(&state.clone().finalize());
    shake::Shake128, shake::Shake256:
        |state, data, digest| Update::update(state, data), state.clone().finalize_xof_into(digest);
    blake2b_simd::State, blake2s_simd::State:
        |state, data, digest| state.update(data), digest.copy_from_slice(state.finalize().as_bytes());
}

#[object(MD5)]
struct Hash {
    #[untraced]
    state: RefCell<Box<dyn State>>,
    /// Zero if the caller chooses it.
    digest_size: usize,
    block_size: usize,
}

impl Hash {
    fn start(
        class: &Class,
        state: Box<dyn State>,
        digest_size: usize,
        block_size: usize,
        data: Option<&V>,
    ) -> R<Ref<Hash>> {
        let hash =
            Ref::with_class(class, Hash { header: Header::new(), state: RefCell::new(state), digest_size, block_size });
        data.map_or(Ok(()), |data| hash.update(data)).map(|()| hash)
    }

    fn finish(&self, size: usize) -> R<Vec<u8>> {
        let mut digest = zeros(size)?;
        self.state.borrow().finish(&mut digest);
        Ok(digest)
    }
}

#[builtins]
impl Hash {
    fn update(&self, data: &V) -> R<()> {
        match Buffer::try_new(data)? {
            Some(data) => self.state.borrow_mut().absorb(&data),
            None if data.kind() == Kind::Str => bail!(TypeError, "Strings must be encoded before hashing"),
            None => bail!(TypeError, "object supporting the buffer API required"),
        }
        Ok(())
    }

    fn copy(&self) -> R<Ref<Hash>> {
        Hash::start(self.class(), self.state.borrow().duplicate(), self.digest_size, self.block_size, None)
    }

    #[getter]
    fn name(&self) -> String {
        self.class().name().to_string()
    }

    #[getter]
    fn digest_size(&self) -> usize {
        self.digest_size
    }

    #[getter]
    fn block_size(&self) -> usize {
        self.block_size
    }
}

#[builtins(FIXED)]
impl Hash {
    fn digest(&self) -> R<Vec<u8>> {
        self.finish(self.digest_size)
    }

    fn hexdigest(&self) -> R<Ref<Str>> {
        hex(&self.digest()?, None, 0)
    }
}

#[builtins(EXTENDABLE)]
impl Hash {
    #[name("digest")]
    fn digest_of_length(&self, length: isize) -> R<Vec<u8>> {
        match length {
            ..0 => bail!(ValueError, "value must be positive"),
            0..0x2000_0000 => self.finish(length as usize),
            _ => bail!(ValueError, "length is too large"),
        }
    }

    #[name("hexdigest")]
    fn hexdigest_of_length(&self, length: isize) -> R<Ref<Str>> {
        hex(&self.digest_of_length(length)?, None, 0)
    }
}

/// A module whose hashes are made by functions. Each line gives the sizes of the digest and of a block.
macro_rules! function_modules {
    ($($init:ident $table:ident $module:literal { $($def:ident $name:ident $state:ty, $digest:literal $block:literal;)+ })*) => {$(
        $(static $def: ClassDef =
            ClassDef::of::<Hash>(concat!($module, ".", stringify!($name))).builtins(&[Hash::BUILTINS, Hash::FIXED]);)+

        #[builtins($table)]
        impl Hash {$(
            fn $name(#[keyword] string: Option<&V>, #[keyword_only] _usedforsecurity: Option<bool>) -> R<Ref<Hash>> {
                Hash::start($def.class(), Box::<$state>::default(), $digest, $block, string)
            }
        )+}

        pub fn $init(module: &Module) -> R<()> {
            module.add_functions(Hash::$table);
            Ok(())
        }
    )*};
}

function_modules! {
    init_md5 MD5_FUNCTIONS "_md5" { MD5 md5 md5::Md5, 16 64; }
    init_sha1 SHA1_FUNCTIONS "_sha1" { SHA1 sha1 sha1::Sha1, 20 64; }
    init_sha256 SHA256_FUNCTIONS "_sha256" { SHA224 sha224 sha2::Sha224, 28 64; SHA256 sha256 sha2::Sha256, 32 64; }
    init_sha512 SHA512_FUNCTIONS "_sha512" { SHA384 sha384 sha2::Sha384, 48 128; SHA512 sha512 sha2::Sha512, 64 128; }
}

macro_rules! sha3_classes {
    ($($def:ident $name:literal $state:ty, $digest:literal $block:literal $methods:ident;)*) => {
        $(static $def: ClassDef = {
            struct Constructor;

            #[builtins]
            impl Constructor {
                fn __new__(class: &Class, data: Option<&V>, #[keyword_only] _usedforsecurity: Option<bool>) -> R<Ref<Hash>> {
                    Hash::start(class, Box::<$state>::default(), $digest, $block, data)
                }
            }
            ClassDef::of::<Hash>($name).builtins(&[Constructor::BUILTINS, Hash::BUILTINS, Hash::$methods])
        };)*

        pub fn init_sha3(module: &Module) -> R<()> {
            module.add_classes(&[$(&$def),*]);
            Ok(())
        }
    };
}

sha3_classes! {
    SHA3_224 "_sha3.sha3_224" sha3::Sha3_224, 28 144 FIXED;
    SHA3_256 "_sha3.sha3_256" sha3::Sha3_256, 32 136 FIXED;
    SHA3_384 "_sha3.sha3_384" sha3::Sha3_384, 48 104 FIXED;
    SHA3_512 "_sha3.sha3_512" sha3::Sha3_512, 64 72 FIXED;
    SHAKE_128 "_sha3.shake_128" shake::Shake128, 0 168 EXTENDABLE;
    SHAKE_256 "_sha3.shake_256" shake::Shake256, 0 136 EXTENDABLE;
}

fn within(value: i64, low: usize, high: usize, complaint: std::fmt::Arguments<'_>) -> R<usize> {
    if (low as i64..=high as i64).contains(&value) { Ok(value as usize) } else { bail!(ValueError, "{complaint}") }
}

fn at_most<'a>(most: usize, what: &str, given: &'a Option<Buffer>) -> R<&'a [u8]> {
    let given = given.as_deref().unwrap_or_default();
    if given.len() <= most { Ok(given) } else { bail!(ValueError, "maximum {what} length is {most} bytes") }
}

macro_rules! blake2_classes {
    ($($def:ident $name:literal $library:ident, $offset_bits:literal;)*) => {$(
        static $def: ClassDef = {
            use $library::{BLOCKBYTES, KEYBYTES, OUTBYTES, PERSONALBYTES, SALTBYTES};

            struct Constructor;

            #[builtins]
            impl Constructor {
                fn __new__(
                    class: &Class,
                    data: Option<&V>,
                    #[keyword_only] #[default(OUTBYTES as i64)] digest_size: i64,
                    key: Option<Buffer>,
                    salt: Option<Buffer>,
                    person: Option<Buffer>,
                    #[default(1)] fanout: i64,
                    #[default(1)] depth: i64,
                    #[default(0)] leaf_size: u64,
                    #[default(0)] node_offset: u64,
                    #[default(0)] node_depth: i64,
                    #[default(0)] inner_size: i64,
                    #[default(false)] last_node: bool,
                    _usedforsecurity: Option<bool>,
                ) -> R<Ref<Hash>> {
                    let byte = |value, low, what: &str| {
                        within(value, low, 255, format_args!("{what} must be between {low} and 255")).map(|byte| byte as u8)
                    };
                    let size = within(digest_size, 1, OUTBYTES, format_args!("digest_size must be between 1 and {OUTBYTES} bytes"))?;
                    let Ok(leaf_size) = leaf_size.try_into() else { bail!(OverflowError, "leaf_size is too large") };
                    if u128::from(node_offset) >> $offset_bits != 0 {
                        bail!(OverflowError, "node_offset is too large");
                    }
                    let inner_size = within(inner_size, 0, OUTBYTES, format_args!("inner_size must be between 0 and is {OUTBYTES}"))?;
                    let state = $library::Params::new()
                        .hash_length(size)
                        .salt(at_most(SALTBYTES, "salt", &salt)?)
                        .personal(at_most(PERSONALBYTES, "person", &person)?)
                        .fanout(byte(fanout, 0, "fanout")?)
                        .max_depth(byte(depth, 1, "depth")?)
                        .max_leaf_length(leaf_size)
                        .node_offset(node_offset)
                        .node_depth(byte(node_depth, 0, "node_depth")?)
                        .inner_hash_length(inner_size)
                        .key(at_most(KEYBYTES, "key", &key)?)
                        .last_node(last_node)
                        .to_state();
                    Hash::start(class, Box::new(state), size, BLOCKBYTES, data)
                }
            }
            ClassDef::of::<Hash>($name).builtins(&[Constructor::BUILTINS, Hash::BUILTINS, Hash::FIXED]).setup(|class| {
                class.define(name!("SALT_SIZE"), SALTBYTES);
                class.define(name!("PERSON_SIZE"), PERSONALBYTES);
                class.define(name!("MAX_KEY_SIZE"), KEYBYTES);
                class.define(name!("MAX_DIGEST_SIZE"), OUTBYTES);
            })
        };
    )*};
}

blake2_classes! {
    BLAKE2B "_blake2.blake2b" blake2b_simd, 64;
    BLAKE2S "_blake2.blake2s" blake2s_simd, 48;
}

pub fn init_blake2(module: &Module) -> R<()> {
    module.add_classes(&[&BLAKE2B, &BLAKE2S]);
    for (prefix, def) in [("BLAKE2B", &BLAKE2B), ("BLAKE2S", &BLAKE2S)] {
        for limit in ["SALT_SIZE", "PERSON_SIZE", "MAX_KEY_SIZE", "MAX_DIGEST_SIZE"] {
            module.add(&format!("{prefix}_{limit}"), def.class().lookup(&Str::intern(limit)));
        }
    }
    Ok(())
}
