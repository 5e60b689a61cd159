//! `array`: the storage, and the module around it.

mod methods;

use std::cell::{Cell, UnsafeCell};
use std::ops::Range;

use brevi_runtime::buffer::{Element, Item};
use brevi_runtime::{
    Buffer, Bytes, Class, ClassDef, ClassFlags, Field, Header, Module, Object, R, Raised, Ref, Str, V, args, bail,
    builtins, codecs, error, name, object, ops, system,
};
use brevi_text::utf8;

pub static ARRAY: ClassDef = ClassDef::of::<Array>("array.array")
    .subclassable()
    .weakrefs()
    .unhashable()
    .flags(ClassFlags::SEQUENCE)
    .buffer(Array::export)
    .builtins(&[Array::BUILTINS]);
static ITERATOR: ClassDef = ClassDef::of::<ArrayIterator>("array.arrayiterator").builtins(&[ArrayIterator::BUILTINS]);

const TYPE_CODES: &str = "bBuhHiIlLqQfd";

pub fn init(module: &Module) -> R<()> {
    module.add_classes(&[&ARRAY]);
    module.add("ArrayType", ARRAY.class());
    module.add("typecodes", TYPE_CODES);
    module.add_functions(Functions::BUILTINS);
    let mutable_sequence = system::import_from("_collections_abc", "MutableSequence")?;
    ops::call_method(&mutable_sequence, name!("register"), args![ARRAY.class()])?;
    Ok(())
}

#[object(ARRAY)]
pub struct Array {
    #[untraced]
    bytes: UnsafeCell<Vec<u8>>,
    #[untraced]
    element: Element,
    type_code: u8,
    exports: Cell<usize>,
}

impl Array {
    fn new(class: &Class, type_code: u8, bytes: Vec<u8>) -> Ref<Array> {
        let (element, exports) = (Element::native(type_code).unwrap_or(Element::U32), Cell::new(0));
        Ref::with_class(
            class,
            Array { header: Header::new(), bytes: UnsafeCell::new(bytes), element, type_code, exports },
        )
    }

    /// An exact `array` of the same type.
    fn like(&self, bytes: Vec<u8>) -> Ref<Array> {
        Array::new(ARRAY.class(), self.type_code, bytes)
    }

    fn export(this: &V) -> R<Buffer> {
        let array = this.downcast::<Array>().expect("the class is stored as this struct");
        // SAFETY: whatever resizes the vector first calls `check_resizable`.
        let mut buffer =
            unsafe { Buffer::export(this, array.edit(|bytes| std::ptr::from_mut(&mut bytes[..])), &array.exports) };
        buffer.format = if array.is_text() { b'w' } else { array.type_code };
        Ok(buffer)
    }

    /// Lends the vector to `change`, which runs no Python code and keeps the length unless nothing is exported.
    #[inline(always)]
    fn edit<T>(&self, change: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        // SAFETY: no caller runs Python code or borrows the array again in `change`.
        change(unsafe { &mut *self.bytes.get() })
    }

    fn to_vec(&self) -> Vec<u8> {
        self.edit(|bytes| bytes.clone())
    }

    #[inline(always)]
    fn check_resizable(&self) -> R<()> {
        if self.exports.get() > 0 {
            bail!(BufferError, "cannot resize an array that is exporting buffers");
        }
        Ok(())
    }

    #[inline(always)]
    fn is_text(&self) -> bool {
        self.type_code == b'u'
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.edit(|bytes| bytes.len()) >> self.element.size().trailing_zeros()
    }

    #[inline(always)]
    fn span(&self, items: Range<usize>) -> Range<usize> {
        items.start * self.element.size()..items.end * self.element.size()
    }

    #[inline(always)]
    fn get(&self, index: usize) -> R<Option<V>> {
        if index >= self.len() {
            return Ok(None);
        }
        let value = self.edit(|bytes| self.element.read(&bytes[index * self.element.size()..]));
        if self.is_text() { character(&value).map(Some) } else { Ok(Some(value)) }
    }

    /// Follows an index, so the array may change meanwhile.
    fn values(&self, start: usize) -> impl Iterator<Item = R<V>> {
        (start..).map_while(|index| self.get(index).transpose())
    }

    #[inline(always)]
    fn item(&self, value: &V) -> R<Item> {
        if self.element.is_float() {
            return Ok(self.element.of_float(ops::to_f64(value)?));
        }
        if !self.is_text() {
            return self.element.of_index(value)?.ok_or_else(|| self.out_of_range(value));
        }
        match value.downcast::<Str>() {
            Some(text) if text.len() == 1 => Ok(Item::new(utf8::decode(text.bytes(), 0).0.to_ne_bytes())),
            _ => bail!(TypeError, "array item must be unicode character"),
        }
    }

    /// The error, which in CPython depends on the C type that the value passes through.
    #[cold]
    fn out_of_range(&self, value: &V) -> Raised {
        let int = match ops::index(value) {
            Ok(int) => int,
            Err(raised) => return raised,
        };
        let is_negative = int.as_int().is_some_and(|int| int.is_negative());
        let fits = |element: Element| matches!(element.of_index(&int), Ok(Some(_)));
        let culprit = match self.type_code {
            b'I' | b'L' if is_negative => return error!(OverflowError, "can't convert negative value to unsigned int"),
            b'Q' if is_negative => return error!(OverflowError, "can't convert negative int to unsigned"),
            b'q' | b'Q' => return error!(OverflowError, "int too big to convert"),
            b'I' if fits(Element::U64) => "unsigned int",
            b'I' | b'L' => return error!(OverflowError, "Python int too large to convert to C unsigned long"),
            _ if !fits(Element::I64) => return error!(OverflowError, "Python int too large to convert to C long"),
            b'B' => "unsigned byte integer",
            b'b' if fits(Element::I16) => "signed char",
            b'b' | b'h' => "signed short integer",
            b'H' if fits(Element::I32) => "unsigned short",
            _ => "signed integer",
        };
        error!(OverflowError, "{culprit} is {}", if is_negative { "less than minimum" } else { "greater than maximum" })
    }

    /// Replaces some items with bytes that are not this array's own.
    fn splice(&self, items: Range<usize>, new: &[u8]) -> R<()> {
        let span = self.span(items);
        if span.len() != new.len() {
            self.check_resizable()?;
        }
        self.edit(|bytes| brevi_runtime::objects::bytes::splice(bytes, span, new))
    }

    fn push_bytes(&self, new: &[u8]) -> R<()> {
        self.splice(self.len()..self.len(), new)
    }
}

fn character(code_point: &V) -> R<V> {
    match code_point.as_small_int().unwrap_or_default() as u32 {
        c @ ..=utf8::MAX_CODE_POINT => Ok(Str::from_code_point(c).into()),
        c => bail!(ValueError, "character U+{c:x} is not in range [U+0000; U+10ffff]"),
    }
}

#[object(ITERATOR)]
struct ArrayIterator {
    array: Field<Option<Ref<Array>>>,
    index: Cell<usize>,
}

#[builtins]
impl ArrayIterator {
    fn __iter__(this: &V) -> &V {
        this
    }

    fn __next__(&self) -> R<Option<V>> {
        let Some(array) = self.array.get() else { return Ok(None) };
        let item = array.get(self.index.get())?;
        if item.is_some() {
            self.index.update(|index| index + 1)
        } else {
            self.array.set(None)
        }
        Ok(item)
    }

    fn __reduce__(&self) -> R<V> {
        brevi_runtime::objects::iterator::reduce_indexed(self.array.get().into(), self.index.get())
    }

    fn __setstate__(&self, index: isize) {
        self.index.set((index.max(0) as usize).min(self.array.get().map_or(0, |array| array.len())));
    }
}

/// How pickles describe items. From 2 on they come in pairs, little-endian first.
const MACHINE_FORMATS: [Element; 8] =
    [Element::U16, Element::I16, Element::U32, Element::I32, Element::U64, Element::I64, Element::F32, Element::F64];
const UTF16_FORMAT: usize = 18;
const UTF32_FORMAT: usize = 20;

impl Array {
    fn machine_format(&self) -> usize {
        let position = MACHINE_FORMATS.iter().position(|&element| element == self.element);
        let little = if self.is_text() { Some(UTF32_FORMAT) } else { position.map(|position| 2 + 2 * position) };
        little.map_or(self.element.is_signed().into(), |little| little + usize::from(cfg!(target_endian = "big")))
    }
}

struct Functions;

#[builtins]
impl Functions {
    fn _array_reconstructor(arraytype: &Class, typecode: &V, mformat_code: i32, items: &Bytes) -> R<Ref<Array>> {
        if !arraytype.is_subclass(ARRAY.class()) {
            bail!(TypeError, "{} is not a subtype of array.array", arraytype.display_name());
        }
        let (format, array) =
            (mformat_code as usize, Array::__new__(arraytype, brevi_runtime::Args::new(args![typecode]))?);
        let (is_big_endian, items) = (format % 2 == 1, items.bytes());
        let element = match format {
            _ if format == array.machine_format() => return array.push_whole_items(items).map(|()| array),
            0 => Element::U8,
            1 => Element::I8,
            2..UTF16_FORMAT => MACHINE_FORMATS[format / 2 - 1],
            UTF16_FORMAT..22 => {
                let encoding = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"][format - UTF16_FORMAT];
                return array.fromunicode(&*codecs::decode(items, encoding, "surrogatepass")?).map(|()| array);
            }
            _ => bail!(ValueError, "third argument must be a valid machine format code."),
        };
        if items.len() % element.size() != 0 {
            bail!(ValueError, "string length is not a multiple of itemsize");
        }
        for item in items.chunks(element.size()).map(Item::of_bytes) {
            array.append(
                &element.read(if is_big_endian == cfg!(target_endian = "big") { item } else { item.swapped() }.bytes()),
            )?;
        }
        Ok(array)
    }
}
