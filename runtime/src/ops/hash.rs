//! Hashes. Those of numbers and tuples are CPython's, since they decide the order of sets.

use std::cell::{Cell, OnceCell};
use std::hash::{BuildHasher, Hasher};

use num_traits::ToPrimitive;

use crate::{Bytes, IntRef, Kind, Locked, R, Special, Str, Tuple, V, args, bail};

/// Numbers hash to their value modulo this prime, so that equal numbers of any type hash alike.
pub const HASH_MODULUS: u64 = (1 << 61) - 1;

static KEYED: Locked<OnceCell<foldhash::quality::RandomState>> = Locked::new(OnceCell::new());
/// With `PYTHONHASHSEED` set, CPython's own function and key are used, so that sets of strings are in its order.
static SIP_KEY: Locked<Cell<Option<[u8; 16]>>> = Locked::new(Cell::new(None));

pub(crate) fn seed_hashes(seed: Option<u32>) {
    SIP_KEY.set(seed.map(|seed| {
        let mut state = seed;
        std::array::from_fn(|_| {
            state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
            if seed == 0 { 0 } else { (state >> 16) as u8 }
        })
    }));
}

/// -1 is reserved for "not known yet".
#[inline(always)]
pub fn finish_hash(hash: i64) -> i64 {
    if hash == -1 { -2 } else { hash }
}

#[inline(always)]
pub fn hash(value: &V) -> R<i64> {
    plain_hash(value).map_or_else(|| hash_in_python(value), Ok)
}

/// The hash, if it takes no Python code.
#[inline(always)]
pub fn plain_hash(value: &V) -> Option<i64> {
    match value.as_small_int() {
        Some(int) => Some(hash_small_int(int)),
        None => value.exact::<Str>().map(Str::hash).or_else(|| plain_object_hash(value)),
    }
}

#[inline(never)]
fn plain_object_hash(value: &V) -> Option<i64> {
    if let Some(items) = super::plain_items(value) {
        return combine_hashes(items, |item| plain_hash(item).ok_or(())).ok();
    }
    match value.exact_kind() {
        Kind::Bytes => value.downcast().map(Bytes::hash),
        Kind::Int | Kind::Bool => value.as_int().map(hash_int),
        Kind::Float => value.as_float().map(|float| hash_float(float, value)),
        Kind::None | Kind::Function | Kind::Class => Some(hash_address(value.bits())),
        Kind::Instance if value.class().traits().hashes_by_identity => Some(hash_address(value.bits())),
        _ => None,
    }
}

#[inline(never)]
fn hash_in_python(value: &V) -> R<i64> {
    if let Some(tuple) = value.exact::<Tuple>() {
        return hash_items(tuple.items());
    }
    let Some(method) = value.class().special(Special::Hash).and_then(V::non_none) else {
        bail!(TypeError, "unhashable type: '{}'", value.class_name());
    };
    match super::call_unbound(&method, args![value])?.as_int() {
        Some(int) => Ok(int.fit().map_or_else(|| hash_int(int), finish_hash)),
        None => bail!(TypeError, "__hash__ method should return an integer"),
    }
}

#[inline(always)]
pub fn hash_small_int(int: i64) -> i64 {
    if (int as u64) < HASH_MODULUS { int } else { finish_hash(int % HASH_MODULUS as i64) }
}

pub fn hash_int(int: IntRef<'_>) -> i64 {
    finish_hash(match int {
        IntRef::Word(word) => (word % i128::from(HASH_MODULUS)) as i64,
        IntRef::Big(big) => (big % HASH_MODULUS).to_i64().expect("a remainder is small"),
    })
}

/// A NaN hashes by the identity of `holder`.
pub fn hash_float(float: f64, holder: &V) -> i64 {
    const INFINITY: i64 = 314_159;
    if float.is_nan() {
        return hash_address(holder.bits());
    }
    let (mantissa, exponent, sign) = num_traits::Float::integer_decode(float);
    // The modulus is 2^61 - 1, so multiplying by a power of two is a rotation of 61 bits.
    let rotated = (u128::from(mantissa) << exponent.rem_euclid(61)) % u128::from(HASH_MODULUS);
    finish_hash(i64::from(sign) * if float.is_infinite() { INFINITY } else { rotated as i64 })
}

pub fn hash_address(address: u64) -> i64 {
    finish_hash(address.rotate_right(4) as i64)
}

/// The hash of a tuple of these items.
pub fn hash_items(items: &[V]) -> R<i64> {
    combine_hashes(items, hash)
}

/// A variant of xxHash.
#[inline(always)]
fn combine_hashes<E>(items: &[V], hash: impl Fn(&V) -> Result<i64, E>) -> Result<i64, E> {
    const PRIME_1: u64 = 11_400_714_785_074_694_791;
    const PRIME_2: u64 = 14_029_467_366_897_019_727;
    const PRIME_5: u64 = 2_870_177_450_012_600_261;
    let mut state = PRIME_5;
    for item in items {
        state = state.wrapping_add((hash(item)? as u64).wrapping_mul(PRIME_2)).rotate_left(31).wrapping_mul(PRIME_1);
    }
    let hash = state.wrapping_add(items.len() as u64 ^ (PRIME_5 ^ 3_527_539)) as i64;
    Ok(if hash == -1 { 1_546_275_796 } else { hash })
}

pub fn hash_bytes(bytes: &[u8]) -> i64 {
    if bytes.is_empty() {
        return 0;
    }
    finish_hash(match SIP_KEY.get() {
        Some(key) => siphasher::sip::SipHasher13::new_with_key(&key).hash(bytes),
        None => {
            let mut hasher = KEYED.get_or_init(Default::default).build_hasher();
            hasher.write(bytes);
            hasher.finish()
        }
    } as i64)
}

#[inline]
pub(crate) fn hash_text(text: &[u8], is_ascii: bool) -> i64 {
    if is_ascii || SIP_KEY.get().is_none() {
        return hash_bytes(text);
    }
    // CPython hashes an array of code points, each as wide as the widest needs.
    let code_points = || brevi_text::utf8::code_points(text);
    let width = match code_points().max() {
        Some(0x1_0000..) => 4,
        Some(0x100..) => 2,
        _ => 1,
    };
    hash_bytes(&code_points().flat_map(|point| point.to_le_bytes().into_iter().take(width)).collect::<Vec<_>>())
}
