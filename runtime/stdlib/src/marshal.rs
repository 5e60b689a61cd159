//! `marshal`, for plain data in CPython's format. Code objects are refused, since Brevi's are not CPython's.

use brevi_runtime::objects::buffer;
use brevi_runtime::objects::set::{FROZEN_SET, SET};
use brevi_runtime::stack::Depth;
use brevi_runtime::{Bytes, Complex, Dict, Kind, Module, R, Set, Str, Tuple, V, bail, builtins, error, name, ops};
use num_bigint::{BigInt, Sign};

const DIGIT_BITS: usize = 15;
const REFERENCED: u8 = 0x80;

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Marshal::BUILTINS);
    module.add("version", 4);
    Ok(())
}

struct Marshal;

#[builtins]
impl Marshal {
    fn dumps(value: &V, _version: Option<i32>) -> R<Vec<u8>> {
        let mut out = Vec::new();
        write(value, &mut out).map(|()| out)
    }

    fn dump(value: &V, file: &V, version: Option<i32>) -> R<V> {
        ops::call_method(file, name!("write"), &[Marshal::dumps(value, version)?.into()])
    }

    fn loads(bytes: &V) -> R<V> {
        let bytes = buffer::to_vec(bytes)?;
        let mut rest = &bytes[..];
        Reader { source: &mut |count| Ok(rest.split_off(..count).unwrap_or_default().to_vec()), seen: Vec::new() }
            .value()
    }

    fn load(file: &V) -> R<V> {
        let source = &mut |count: usize| buffer::to_vec(&ops::call_method(file, name!("read"), &[count.into()])?);
        Reader { source, seen: Vec::new() }.value()
    }
}

fn write(value: &V, out: &mut Vec<u8>) -> R<()> {
    let _depth = Depth::enter(" while marshalling")?;
    let start = |out: &mut Vec<u8>, tag: u8, count: i32| out.extend([tag].into_iter().chain(count.to_le_bytes()));
    let mut sized = |tag: u8, bytes: &[u8]| {
        start(out, tag, bytes.len() as i32);
        out.extend(bytes);
    };
    if let Some(text) = value.exact::<Str>() {
        sized(b'u', text.bytes());
        return Ok(());
    }
    match value.exact_kind() {
        Kind::Bytes | Kind::ByteArray => sized(b's', &buffer::to_vec(value)?),
        Kind::None => out.push(b'N'),
        Kind::Bool => out.push(if value.is(&V::TRUE) { b'T' } else { b'F' }),
        Kind::Singleton if value.is(&V::ELLIPSIS) => out.push(b'.'),
        Kind::SmallInt | Kind::Int => {
            let int = value.as_int().expect("the kind is an int");
            if let Some(small) = int.fit() {
                start(out, b'i', small);
                return Ok(());
            }
            let bits = int.to_big().magnitude().to_radix_le(2);
            start(out, b'l', bits.len().div_ceil(DIGIT_BITS) as i32 * if int.is_negative() { -1 } else { 1 });
            let digit = |bits: &[u8]| bits.iter().rev().fold(0u16, |digit, &bit| digit << 1 | u16::from(bit));
            out.extend(bits.chunks(DIGIT_BITS).flat_map(|bits| digit(bits).to_le_bytes()));
        }
        Kind::Float => out.extend([b'g'].into_iter().chain(ops::to_f64(value)?.to_le_bytes())),
        _ if value.class().is(&brevi_runtime::objects::complex::COMPLEX) => {
            out.push(b'y');
            for part in [name!("real"), name!("imag")] {
                out.extend(ops::to_f64(&ops::get_attr(value, part)?)?.to_le_bytes());
            }
        }
        Kind::Dict => {
            out.push(b'{');
            let mut items = value.downcast::<Dict>().into_iter().flat_map(Dict::items);
            items.try_for_each(|(key, value)| write(&key, out).and_then(|()| write(&value, out)))?;
            out.push(b'0');
        }
        kind => {
            let tag = match kind {
                Kind::Tuple => b'(',
                Kind::List => b'[',
                _ if value.class().is(&SET) => b'<',
                _ if value.class().is(&FROZEN_SET) => b'>',
                _ => bail!(ValueError, "unmarshallable object"),
            };
            start(out, tag, ops::len(value)? as i32);
            ops::for_each(value, |item| write(&item, out))?;
        }
    }
    Ok(())
}

struct Reader<'a> {
    source: &'a mut dyn FnMut(usize) -> R<Vec<u8>>,
    /// The values that later ones may refer to.
    seen: Vec<V>,
}

impl Reader<'_> {
    fn bytes(&mut self, count: usize) -> R<Vec<u8>> {
        Some((self.source)(count)?)
            .filter(|bytes| bytes.len() == count)
            .ok_or_else(|| error!(EOFError, "marshal data too short"))
    }

    fn array<const N: usize>(&mut self) -> R<[u8; N]> {
        self.bytes(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    fn count(&mut self, is_short: bool) -> R<usize> {
        let count = if is_short { self.array::<1>()?[0].into() } else { i32::from_le_bytes(self.array()?) };
        count.try_into().map_err(|_| error!(ValueError, "bad marshal data (size out of range)"))
    }

    fn value(&mut self) -> R<V> {
        self.value_or_end()?.ok_or_else(|| error!(TypeError, "NULL object in marshal data for object"))
    }

    fn value_or_end(&mut self) -> R<Option<V>> {
        let _depth = Depth::enter(" while unmarshalling")?;
        let Some(&tag) = (self.source)(1)?.first() else { bail!(EOFError, "EOF read where object expected") };
        let index = self.seen.len();
        self.seen.extend((tag & REFERENCED != 0).then_some(V::UNBOUND));
        let value: V = match tag & !REFERENCED {
            b'0' => return Ok(None),
            b'N' => V::NONE,
            b'T' => V::TRUE,
            b'F' => V::FALSE,
            b'.' => V::ELLIPSIS,
            b'i' => i32::from_le_bytes(self.array()?).into(),
            b'g' => f64::from_le_bytes(self.array()?).into(),
            b'y' => Complex::new(f64::from_le_bytes(self.array()?), f64::from_le_bytes(self.array()?)).into(),
            b'l' => {
                let count = i32::from_le_bytes(self.array()?);
                let digits = self.bytes(2 * count.unsigned_abs() as usize)?;
                let bits =
                    digits.chunks(2).flat_map(|digit| (0..DIGIT_BITS).map(|bit| digit[bit / 8] >> (bit % 8) & 1));
                BigInt::from_radix_le(if count < 0 { Sign::Minus } else { Sign::Plus }, &bits.collect::<Vec<_>>(), 2)
                    .into()
            }
            b'r' => {
                let index = self.count(false)?;
                self.seen
                    .get(index)
                    .cloned()
                    .and_then(V::bound)
                    .ok_or_else(|| error!(ValueError, "bad marshal data (invalid reference)"))?
            }
            kind @ (b's' | b'u' | b't' | b'a' | b'A' | b'z' | b'Z') => {
                let count = self.count(matches!(kind, b'z' | b'Z'))?;
                let bytes = V::from(Bytes::new(&self.bytes(count)?));
                if kind == b's' {
                    bytes
                } else {
                    ops::call_method(&bytes, name!("decode"), &["utf-8".into(), "surrogatepass".into()])?
                }
            }
            b'{' => {
                let dict = Dict::new();
                while let Some(key) = self.value_or_end()? {
                    dict.set(&key, self.value()?)?;
                }
                dict.into()
            }
            kind @ (b'(' | b')' | b'[' | b'<' | b'>') => {
                let items = (0..self.count(kind == b')')?).map(|_| self.value()).collect::<R<Vec<V>>>()?;
                match kind {
                    b'[' => items.into(),
                    b'(' | b')' => Tuple::from_vec(items).into(),
                    _ => {
                        let set = Set::with_class(if kind == b'<' { &SET } else { &FROZEN_SET }.class());
                        items.iter().try_for_each(|item| set.add(item)).map(|()| set)?.into()
                    }
                }
            }
            _ => bail!(ValueError, "bad marshal data (unknown type code)"),
        };
        if tag & REFERENCED != 0 {
            self.seen[index] = value.clone();
        }
        Ok(Some(value))
    }
}
