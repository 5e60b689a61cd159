//! The methods of `array.array`.

use std::cell::Cell;

use brevi_runtime::objects::bytes::{delete_selected, zeros};
use brevi_runtime::objects::slice::bound;
use brevi_runtime::objects::text::{repetitions, sized};
use brevi_runtime::{
    Args, Buffer, Bytes, Class, CompareOp, Field, Header, Kind, List, Object, R, Ref, Slice, Str, V, args, bail,
    builtins, error, exc, name, ops, system,
};

use super::{ARRAY, Array, ArrayIterator, TYPE_CODES};

impl Array {
    pub(super) fn push_whole_items(&self, bytes: &[u8]) -> R<()> {
        if !bytes.len().is_multiple_of(self.element.size()) {
            bail!(ValueError, "bytes length not a multiple of item size");
        }
        self.push_bytes(bytes)
    }

    fn push_each(&self, iterable: &V) -> R<()> {
        ops::for_each(iterable, |value| self.append(&value))
    }

    #[inline(always)]
    fn position(&self, key: &V) -> R<usize> {
        if !ops::has_index(key) {
            bail!(TypeError, "array indices must be integers");
        }
        Ok(ops::from_end(sized(key, &exc::IndexError)?, self.len()))
    }

    fn find(&self, wanted: &V, start: usize, stop: usize) -> R<Option<usize>> {
        for (index, value) in (start..stop).zip(self.values(start)) {
            if ops::equals(&value?, wanted)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn delete(&self, index: usize) -> R<()> {
        if index >= self.len() {
            bail!(IndexError, "array assignment index out of range");
        }
        self.splice(index..index + 1, &[])
    }

    fn assign_slice(&self, slice: &Slice, new: &[u8]) -> R<()> {
        let (selection, size) = (slice.bounds()?.within(self.len()), self.element.size());
        if let Some(range) = selection.contiguous() {
            return self.splice(range, new);
        }
        if new.is_empty() {
            return self.check_resizable().map(|()| self.edit(|bytes| delete_selected(bytes, selection, size)));
        }
        let (given, wanted) = (new.len() / size, selection.len);
        if given != wanted {
            bail!(ValueError, "attempt to assign array of size {given} to extended slice of size {wanted}");
        }
        selection.indices().zip(new.chunks(size)).try_for_each(|(index, item)| self.splice(index..index + 1, item))
    }

    fn same_type<'a>(&self, other: &'a Array) -> R<&'a Array> {
        if other.type_code == self.type_code {
            Ok(other)
        } else {
            bail!(TypeError, "bad argument type for built-in operation")
        }
    }

    fn repeated(&self, count: &V) -> R<Vec<u8>> {
        let (count, own) = (repetitions(count)?, self.to_vec());
        let mut bytes = zeros(own.len().saturating_mul(count))?;
        brevi_text::search::fill(&mut bytes, &own);
        Ok(bytes)
    }

    fn compare(&self, op: CompareOp, other: &V) -> R<V> {
        let Some(other) = other.downcast::<Array>() else { return Ok(V::NOT_IMPLEMENTED) };
        for (own, other) in self.values(0).zip(other.values(0)) {
            let (own, other) = (own?, other?);
            if !ops::compare_bool(CompareOp::Eq, &own, &other)? {
                return ops::compare(op, &own, &other);
            }
        }
        Ok(ops::satisfies(op, Some(self.len().cmp(&other.len()))).into())
    }
}

#[builtins]
impl Array {
    pub(super) fn __new__(class: &Class, args: Args) -> R<Ref<Array>> {
        let given = if class.is(&ARRAY) { args.only_positional("array.array")? } else { args.positional() };
        let (code, initial) = match given {
            [code] => (code, None),
            [code, initial] => (code, Some(initial)),
            [] => bail!(TypeError, "array() takes at least 1 argument (0 given)"),
            _ => bail!(TypeError, "array() takes at most 2 arguments ({} given)", given.len()),
        };
        let Some(code) = code.downcast::<Str>().filter(|code| code.len() == 1).map(|code| code.bytes()[0]) else {
            bail!(TypeError, "array() argument 1 must be a unicode character, not {}", code.class_name());
        };
        let is_text = |value: &&V| value.kind() == Kind::Str || value.downcast().is_some_and(Array::is_text);
        if let Some(text) = initial.filter(is_text).filter(|_| code != b'u') {
            let what = if text.kind() == Kind::Str { "str" } else { "unicode array" };
            bail!(TypeError, "cannot use a {what} to initialize an array with typecode '{}'", char::from(code));
        }
        if !TYPE_CODES.as_bytes().contains(&code) {
            bail!(ValueError, "bad typecode (must be b, B, u, h, H, i, I, l, L, q, Q, f or d)");
        }
        let array = Array::new(class, code, Vec::new());
        let Some(initial) = initial else { return Ok(array) };
        let is_raw = matches!(initial.kind(), Kind::Bytes | Kind::ByteArray)
            || initial.downcast::<Array>().is_some_and(|other| other.type_code == code);
        if is_raw { array.push_whole_items(&Buffer::new(initial)?) } else { array.push_each(initial) }.map(|()| array)
    }

    fn __len__(&self) -> usize {
        self.len()
    }

    fn __iter__(&self) -> Ref<ArrayIterator> {
        Ref::new(ArrayIterator { header: Header::new(), array: Field::new(Some(self.to_ref())), index: Cell::new(0) })
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        let Some(slice) = key.downcast::<Slice>() else {
            return self.get(self.position(key)?)?.ok_or_else(|| error!(IndexError, "array index out of range"));
        };
        let selection = slice.bounds()?.within(self.len());
        let selected = self.edit(|bytes| match selection.contiguous() {
            Some(range) => bytes[self.span(range)].to_vec(),
            None => selection.indices().flat_map(|index| &bytes[self.span(index..index + 1)]).copied().collect(),
        });
        Ok(self.like(selected).into())
    }

    fn __setitem__(&self, key: &V, value: &V) -> R<()> {
        if let Some(slice) = key.downcast() {
            let Some(other) = value.downcast() else {
                bail!(TypeError, "can only assign array (not \"{}\") to array slice", value.class_name());
            };
            return self.assign_slice(slice, &self.same_type(other)?.to_vec());
        }
        let index = self.position(key)?;
        // Converting the value can resize the array.
        match (index < self.len()).then(|| self.item(value)).transpose()?.filter(|_| index < self.len()) {
            Some(item) => self.edit(|bytes| item.store(&mut bytes[index * self.element.size()..])),
            None => bail!(IndexError, "array assignment index out of range"),
        }
        Ok(())
    }

    fn __delitem__(&self, key: &V) -> R<()> {
        match key.downcast() {
            Some(slice) => self.assign_slice(slice, &[]),
            None => self.delete(self.position(key)?),
        }
    }

    fn __contains__(&self, value: &V) -> R<bool> {
        Ok(self.find(value, 0, usize::MAX)?.is_some())
    }

    fn __add__(&self, other: &V) -> R<Ref<Array>> {
        let Some(other) = other.downcast() else {
            bail!(TypeError, "can only append array (not \"{}\") to array", other.class_name());
        };
        let (other, sum) = (self.same_type(other)?, self.__copy__());
        other.edit(|bytes| sum.push_bytes(bytes)).map(|()| sum)
    }

    fn __iadd__(&self, other: &V) -> R<&Array> {
        if other.downcast::<Array>().is_none() {
            bail!(TypeError, "can only extend array with array (not \"{}\")", other.class_name());
        }
        self.extend(other).map(|()| self)
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn times(&self, count: &V) -> R<Ref<Array>> {
        Ok(self.like(self.repeated(count)?))
    }

    fn __imul__(&self, count: &V) -> R<&Array> {
        let repeated = self.repeated(count)?;
        self.splice(0..self.len(), &repeated).map(|()| self)
    }

    fn __eq__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Eq, other)
    }

    fn __ne__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Ne, other)
    }

    fn __lt__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Lt, other)
    }

    fn __le__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Le, other)
    }

    fn __gt__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Gt, other)
    }

    fn __ge__(&self, other: &V) -> R<V> {
        self.compare(CompareOp::Ge, other)
    }

    fn __repr__(&self) -> R<String> {
        let (name, code) = (self.class().name(), char::from(self.type_code));
        if self.len() == 0 {
            return Ok(format!("{name}('{code}')"));
        }
        let contents = if self.is_text() { self.tounicode()?.into() } else { self.tolist()?.into() };
        Ok(format!("{name}('{code}', {})", ops::repr(&contents)?))
    }

    fn __copy__(&self) -> Ref<Array> {
        self.like(self.to_vec())
    }

    fn __deepcopy__(&self, _memo: &V) -> Ref<Array> {
        self.__copy__()
    }

    fn __sizeof__(&self) -> usize {
        64 + self.edit(|bytes| bytes.capacity())
    }

    fn __reduce_ex__(&self, protocol: i32) -> R<V> {
        let state = ops::find_attr(&self.borrowed(), name!("__dict__"))?;
        if protocol < 3 {
            return Ok((self.class(), (self.typecode(), self.tolist()?), state).into());
        }
        let parts = (self.class(), self.typecode(), self.machine_format(), self.tobytes());
        Ok((system::import_from("array", "_array_reconstructor")?, parts, state).into())
    }

    pub(super) fn append(&self, value: &V) -> R<()> {
        let item = self.item(value)?;
        self.check_resizable().map(|()| self.edit(|bytes| bytes.extend_from_slice(item.bytes())))
    }

    fn extend(&self, iterable: &V) -> R<()> {
        match iterable.downcast::<Array>() {
            Some(other) if other.type_code == self.type_code => self.push_bytes(&other.to_vec()),
            Some(_) => bail!(TypeError, "can only extend with array of same kind"),
            None => self.push_each(iterable),
        }
    }

    fn insert(&self, index: isize, value: &V) -> R<()> {
        let (item, len) = (self.item(value)?, self.len());
        let index = if index < 0 { len.saturating_add_signed(index) } else { len.min(index as usize) };
        self.splice(index..index, item.bytes())
    }

    fn pop(&self, #[default(-1)] index: isize) -> R<V> {
        let index = ops::from_end(index as i64, self.len());
        match self.get(index)? {
            Some(value) => self.delete(index).map(|()| value),
            None if self.len() == 0 => bail!(IndexError, "pop from empty array"),
            None => bail!(IndexError, "pop index out of range"),
        }
    }

    fn remove(&self, value: &V) -> R<()> {
        self.delete(
            self.find(value, 0, usize::MAX)?.ok_or_else(|| error!(ValueError, "array.remove(x): x not in array"))?,
        )
    }

    fn index(&self, value: &V, start: Option<&V>, stop: Option<&V>) -> R<usize> {
        let position = |given: Option<&V>, default: usize| -> R<usize> {
            let position =
                |index: isize| if index < 0 { self.len().saturating_add_signed(index) } else { index as usize };
            Ok(given.map(bound).transpose()?.flatten().map_or(default, position))
        };
        let found = self.find(value, position(start, 0)?, position(stop, usize::MAX)?)?;
        found.ok_or_else(|| error!(ValueError, "array.index(x): x not in array"))
    }

    fn count(&self, value: &V) -> R<usize> {
        self.values(0).try_fold(0, |count, own| Ok(count + usize::from(ops::equals(&own?, value)?)))
    }

    fn reverse(&self) {
        self.edit(|bytes| bytes.reverse());
        self.byteswap();
    }

    fn byteswap(&self) {
        self.edit(|bytes| bytes.chunks_exact_mut(self.element.size()).for_each(<[u8]>::reverse));
    }

    fn buffer_info(&self) -> (usize, usize) {
        (self.edit(|bytes| if bytes.is_empty() { 0 } else { bytes.as_ptr() as usize }), self.len())
    }

    fn frombytes(&self, buffer: Buffer) -> R<()> {
        if !matches!(buffer.format, b'B' | b'b' | b'c' | b'?') {
            bail!(TypeError, "a bytes-like object is required");
        }
        self.push_whole_items(&buffer)
    }

    fn tobytes(&self) -> Ref<Bytes> {
        self.edit(|bytes| Bytes::new(bytes))
    }

    fn fromlist(&self, list: &V) -> R<()> {
        let Some(list) = list.downcast::<List>() else { bail!(TypeError, "arg must be list") };
        let new = self.like(Vec::new());
        list.iter().try_for_each(|value| new.append(&value))?;
        new.edit(|bytes| self.push_bytes(bytes))
    }

    fn tolist(&self) -> R<Vec<V>> {
        self.values(0).collect()
    }

    pub(super) fn fromunicode(&self, text: &Str) -> R<()> {
        if !self.is_text() {
            bail!(ValueError, "fromunicode() may only be called on unicode type arrays");
        }
        self.push_bytes(&text.code_points().flat_map(u32::to_ne_bytes).collect::<Vec<_>>())
    }

    fn tounicode(&self) -> R<Ref<Str>> {
        if !self.is_text() {
            bail!(ValueError, "tounicode() may only be called on unicode type arrays");
        }
        Str::concat(self.tolist()?.iter().filter_map(V::downcast))
    }

    fn fromfile(&self, file: &V, count: isize) -> R<()> {
        let Ok(count) = usize::try_from(count) else { bail!(ValueError, "negative count") };
        let size = count.checked_mul(self.element.size()).ok_or_else(error::out_of_memory)?;
        let data = ops::call_method(file, name!("read"), args![V::from(size)])?;
        let Some(data) = data.downcast::<Bytes>() else { bail!(TypeError, "read() didn't return bytes") };
        self.push_whole_items(data.bytes())?;
        if data.len() == size { Ok(()) } else { bail!(EOFError, "read() didn't return enough bytes") }
    }

    fn tofile(&self, file: &V) -> R<()> {
        ops::call_method(file, name!("write"), args![self.tobytes()]).map(drop)
    }

    #[getter]
    fn typecode(&self) -> Ref<Str> {
        Str::ascii_char(self.type_code)
    }

    #[getter]
    fn itemsize(&self) -> usize {
        self.element.size()
    }
}
