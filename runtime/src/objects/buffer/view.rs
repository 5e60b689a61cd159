//! `memoryview`.

use std::cell::Cell;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::{Buffer, Element, Item};
use crate::objects::bytes::hex;
use crate::objects::iterator::ItemIterator;
use crate::objects::slice::Bounds;
use crate::objects::text::sized;
use crate::{
    Bytes, Class, ClassDef, ClassFlags, Field, Header, Kind, Nullable, Object, R, Ref, Slice, Str, Tuple, V, bail,
    builtins, error, exc, object, ops,
};

pub static MEMORY_VIEW: ClassDef = ClassDef::of::<MemoryView>("memoryview")
    .weakrefs()
    .flags(ClassFlags::SEQUENCE)
    .buffer(MemoryView::export)
    .builtins(&[MemoryView::BUILTINS]);

#[object(MEMORY_VIEW)]
pub struct MemoryView {
    /// `None` once it is released. Each access takes its own copy, so a release meanwhile frees nothing in use.
    source: Field<Option<Buffer>>,
    #[untraced]
    layout: Layout,
    exports: Cell<usize>,
    hash: Cell<Option<i64>>,
}

/// Where the items are. Only the first dimension can be sliced, so each *row* below it is contiguous.
#[derive(Clone)]
struct Layout {
    start: usize,
    /// From one row to the next, in bytes.
    stride: isize,
    shape: SmallVec<[usize; 2]>,
    format: u8,
    element: Element,
    is_read_only: bool,
}

impl Layout {
    fn contiguous(start: usize, shape: SmallVec<[usize; 2]>, format: u8, is_read_only: bool) -> Layout {
        // The only other format that anything exports is an array's wide characters.
        let element = Element::native(format).unwrap_or(Element::U32);
        let layout = Layout { start, stride: 0, shape, format, element, is_read_only };
        Layout { stride: layout.row_size() as isize, ..layout }
    }

    fn rows(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    fn size_below(&self, dimension: usize) -> usize {
        self.shape.iter().skip(dimension + 1).product::<usize>() * self.element.size()
    }

    fn row_size(&self) -> usize {
        self.size_below(0)
    }

    fn size(&self) -> usize {
        self.rows() * self.row_size()
    }

    fn row_start(&self, row: usize) -> usize {
        self.start.wrapping_add_signed(row as isize * self.stride)
    }

    /// The bytes, if the items are contiguous.
    fn span(&self) -> Option<Range<usize>> {
        (self.rows() <= 1 || self.stride == self.row_size() as isize).then(|| self.start..self.start + self.size())
    }

    /// The bytes in order, in as few runs as possible.
    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let (count, size) = if self.span().is_some() { (1, self.size()) } else { (self.rows(), self.row_size()) };
        (0..count).map(move |row| self.row_start(row)..self.row_start(row) + size)
    }

    fn sliced(&self, bounds: Bounds) -> Layout {
        let (selection, mut shape) = (bounds.within(self.rows()), self.shape.clone());
        shape[0] = selection.len;
        let start = if selection.len == 0 { self.start } else { self.row_start(selection.start as usize) };
        Layout { start, stride: self.stride.wrapping_mul(selection.step), shape, ..*self }
    }

    /// Where the item that a subscript names starts.
    fn locate(&self, key: &V) -> R<usize> {
        let indices = key.downcast().map_or(std::slice::from_ref(key), Tuple::items);
        let dimensions = self.shape.len();
        if dimensions == 0 {
            return if indices.is_empty() || key.is(&V::ELLIPSIS) { Ok(self.start) } else { Err(zero_dimensions()) };
        }
        if !indices.iter().all(ops::has_index) {
            if indices.iter().all(|index| index.kind() == Kind::Slice) {
                bail!(NotImplementedError, "multi-dimensional slicing is not implemented");
            }
            bail!(TypeError, "memoryview: invalid slice key");
        }
        match indices.len() {
            count if count > dimensions => {
                bail!(TypeError, "cannot index {dimensions}-dimension view with {count}-element tuple")
            }
            count if count == dimensions => {}
            _ if key.kind() == Kind::Tuple => bail!(NotImplementedError, "sub-views are not implemented"),
            _ => bail!(NotImplementedError, "multi-dimensional sub-views are not implemented"),
        }
        indices.iter().zip(&self.shape).enumerate().try_fold(0, |at, (dimension, (index, &len))| {
            match ops::from_end(sized(index, &exc::IndexError)?, len) {
                index if index >= len => bail!(IndexError, "index out of bounds on dimension {}", dimension + 1),
                index if dimension == 0 => Ok(self.row_start(index)),
                index => Ok(at + index * self.size_below(dimension)),
            }
        })
    }

    fn item(&self, value: &V) -> R<Item> {
        let item = match (self.element, value.downcast().map(Bytes::bytes)) {
            (Element::Bool, _) => ops::truth(value).map(|truth| Some(Item::new([truth.into()]))),
            (Element::Char, Some(&[byte])) => Ok(Some(Item::new([byte]))),
            (Element::Char, Some(_)) => Ok(None),
            (Element::Char, None) => Err(error!(TypeError, "not bytes")),
            (element, _) if element.is_float() => ops::to_f64(value).map(|float| Some(element.of_float(float))),
            (element, _) => element.of_index(value),
        };
        let format = char::from(self.format);
        item.map_err(|raised| match raised.catch(&exc::TypeError) {
            Ok(_) => error!(TypeError, "memoryview: invalid type for format '{format}'"),
            Err(raised) => raised,
        })?
        .ok_or_else(|| error!(ValueError, "memoryview: invalid value for format '{format}'"))
    }

    /// Contiguous items as nested lists.
    fn to_lists(&self, bytes: &[u8], dimension: usize) -> V {
        let Some(&len) = self.shape.get(dimension) else { return self.element.read(bytes) };
        let size = self.size_below(dimension);
        (0..len).map(|index| self.to_lists(&bytes[index * size..], dimension + 1)).collect::<Vec<_>>().into()
    }
}

fn zero_dimensions() -> crate::Raised {
    error!(TypeError, "invalid indexing of 0-dim memory")
}

impl MemoryView {
    pub fn new(value: &V) -> R<Ref<MemoryView>> {
        if let Some(view) = value.downcast::<MemoryView>() {
            return view.derived(view.layout.clone());
        }
        let Some(source) = Buffer::try_new(value)? else {
            bail!(TypeError, "memoryview: a bytes-like object is required, not '{}'", value.class_name());
        };
        let mut layout = Layout::contiguous(0, smallvec![0], source.format, source.is_read_only);
        layout.shape[0] = source.len() / layout.element.size();
        Ok(MemoryView::over(source, layout))
    }

    fn over(source: Buffer, layout: Layout) -> Ref<MemoryView> {
        let (exports, hash) = Default::default();
        Ref::new(MemoryView { header: Header::new(), source: Field::new(Some(source)), layout, exports, hash })
    }

    fn derived(&self, layout: Layout) -> R<Ref<MemoryView>> {
        Ok(MemoryView::over(self.source()?, layout))
    }

    fn source(&self) -> R<Buffer> {
        self.source.get().ok_or_else(|| error!(ValueError, "operation forbidden on released memoryview object"))
    }

    fn layout(&self) -> R<&Layout> {
        self.source().map(|_| &self.layout)
    }

    fn export(this: &V) -> R<Buffer> {
        let view = this.downcast::<MemoryView>().expect("the class is stored as this struct");
        let source = view.source()?;
        let span = view
            .layout
            .span()
            .ok_or_else(|| error!(BufferError, "memoryview: underlying buffer is not C-contiguous"))?;
        let memory =
            std::ptr::slice_from_raw_parts_mut(source.memory().cast::<u8>().wrapping_add(span.start), span.len());
        // SAFETY: the span is within the source, which the view does not release while it has exports.
        let mut buffer = unsafe { Buffer::export(this, memory, &view.exports) };
        (buffer.is_read_only, buffer.format) = (view.layout.is_read_only, view.layout.format);
        Ok(buffer)
    }

    pub(super) fn to_vec(&self) -> R<Vec<u8>> {
        let (source, mut bytes) = (self.source()?, Vec::with_capacity(self.layout.size()));
        self.layout.runs().for_each(|run| bytes.extend_from_slice(&source[run]));
        Ok(bytes)
    }

    fn writable(&self) -> R<super::BufferMut> {
        let source = self.source()?;
        if self.layout.is_read_only {
            bail!(TypeError, "cannot modify read-only memory");
        }
        Ok(super::BufferMut(source))
    }

    fn equals(&self, other: &V) -> R<Option<bool>> {
        let is_released = |view: &MemoryView| view.source.get().is_none();
        if is_released(self) || other.downcast().is_some_and(is_released) {
            return Ok(Some(other.is(&self.borrowed())));
        }
        if !super::is_bytes_like(other) {
            return Ok(None);
        }
        let other = MemoryView::new(other)?;
        let (own, others) = (&self.layout, &other.layout);
        if own.shape != others.shape {
            return Ok(Some(false));
        }
        let (left, right) = (self.to_vec()?, other.to_vec()?);
        if own.element == others.element && !own.element.is_float() && own.element != Element::Bool {
            return Ok(Some(left == right));
        }
        let mut pairs = left.chunks(own.element.size()).zip(right.chunks(others.element.size()));
        Ok(Some(pairs.all(|(left, right)| {
            ops::plain_equals(&own.element.read(left), &others.element.read(right)) == Some(true)
        })))
    }
}

fn parse_shape(shape: &V) -> R<SmallVec<[usize; 2]>> {
    if !matches!(shape.kind(), Kind::List | Kind::Tuple) {
        bail!(TypeError, "shape must be a list or a tuple");
    }
    let lengths = ops::collect(shape)?;
    if lengths.len() > 64 {
        bail!(ValueError, "memoryview: number of dimensions must not exceed 64");
    }
    let length = |value: &V| match value.as_int().map(|int| int.fit::<usize>()) {
        None => bail!(TypeError, "memoryview.cast(): elements of shape must be integers"),
        Some(Some(length @ 1..)) => Ok(length),
        Some(_) => bail!(ValueError, "memoryview.cast(): elements of shape must be integers > 0"),
    };
    lengths.iter().map(length).collect()
}

fn is_byte_format(format: u8) -> bool {
    matches!(format, b'B' | b'b' | b'c')
}

#[builtins]
impl MemoryView {
    fn __new__(class: &Class, #[keyword] object: &V) -> R<Ref<MemoryView>> {
        debug_assert!(class.is(&MEMORY_VIEW));
        MemoryView::new(object)
    }

    fn __repr__(&self) -> String {
        format!("<{}memory at {:#x}>", if self.source.get().is_some() { "" } else { "released " }, self.address())
    }

    fn __len__(&self) -> R<usize> {
        self.layout().map(Layout::rows)
    }

    fn __iter__(&self) -> R<Ref<ItemIterator>> {
        if self.layout()?.shape.is_empty() { Err(zero_dimensions()) } else { Ok(ItemIterator::new(self.to_value())) }
    }

    fn __getitem__(&self, key: &V) -> R<V> {
        let (source, layout) = (self.source()?, &self.layout);
        match key.downcast::<Slice>() {
            Some(slice) if !layout.shape.is_empty() => self.derived(layout.sliced(slice.bounds()?)).map(V::from),
            _ if layout.shape.is_empty() && key.is(&V::ELLIPSIS) => Ok(self.to_value()),
            _ => Ok(layout.element.read(&source[layout.locate(key)?..])),
        }
    }

    fn __setitem__(&self, key: &V, value: &V) -> R<()> {
        let (mut target, layout) = (self.writable()?, &self.layout);
        let Some(slice) = key.downcast::<Slice>().filter(|_| !layout.shape.is_empty()) else {
            let (at, item) = (layout.locate(key)?, layout.item(value)?);
            return self.source().map(|_| item.store(&mut target[at..]));
        };
        if layout.shape.len() > 1 {
            bail!(NotImplementedError, "memoryview slice assignments are currently restricted to ndim = 1");
        }
        if !super::is_bytes_like(value) {
            return Buffer::new(value).map(drop);
        }
        let (part, value) = (layout.sliced(slice.bounds()?), MemoryView::new(value)?);
        if (part.format, &part.shape) != (value.layout.format, &value.layout.shape) {
            bail!(ValueError, "memoryview assignment: lvalue and rvalue have different structures");
        }
        // The copy allows the two to overlap.
        let bytes = value.to_vec()?;
        let mut rest = &bytes[..];
        part.runs().for_each(|run| {
            target[run.clone()].copy_from_slice(rest.split_off(..run.len()).expect("the shapes agree"))
        });
        Ok(())
    }

    fn __delitem__(&self, _key: &V) -> R<()> {
        self.writable()?;
        bail!(TypeError, "cannot delete memory")
    }

    fn __eq__(&self, other: &V) -> R<V> {
        Ok(self.equals(other)?.map_or(V::NOT_IMPLEMENTED, V::bool))
    }

    fn __ne__(&self, other: &V) -> R<V> {
        Ok(self.equals(other)?.map_or(V::NOT_IMPLEMENTED, |equal| V::bool(!equal)))
    }

    fn __hash__(&self) -> R<i64> {
        if let Some(hash) = self.hash.get() {
            return Ok(hash);
        }
        if !self.layout()?.is_read_only {
            bail!(ValueError, "cannot hash writable memoryview object");
        }
        if !is_byte_format(self.layout.format) {
            bail!(ValueError, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
        }
        ops::hash(self.source()?.owner())?;
        let hash = ops::hash_bytes(&self.to_vec()?);
        self.hash.set(Some(hash));
        Ok(hash)
    }

    fn __enter__(&self) -> R<&MemoryView> {
        self.source().map(|_| self)
    }

    fn __exit__(&self, _exception: &[V]) -> R<()> {
        self.release()
    }

    fn release(&self) -> R<()> {
        if let count @ 1.. = self.exports.get() {
            bail!(BufferError, "memoryview has {count} exported buffer{}", if count == 1 { "" } else { "s" });
        }
        self.source.set(None);
        Ok(())
    }

    fn tobytes(&self, #[keyword] order: Nullable<&str>) -> R<Ref<Bytes>> {
        let (source, layout) = (self.source()?, &self.layout);
        match (order, layout.span()) {
            (Some("F"), _) if layout.shape.len() > 1 => {
                let (bytes, size) = (self.to_vec()?, layout.element.size());
                let offset = |mut position: usize| {
                    let step = |(dimension, &len): (usize, &usize)| {
                        let index = position % len;
                        position /= len;
                        index * layout.size_below(dimension)
                    };
                    layout.shape.iter().enumerate().map(step).sum::<usize>()
                };
                Bytes::build(bytes.len(), |own| {
                    (own.chunks_mut(size).enumerate())
                        .for_each(|(at, item)| item.copy_from_slice(&bytes[offset(at)..][..size]));
                })
            }
            (None | Some("C" | "F" | "A"), Some(span)) => Ok(Bytes::new(&source[span])),
            (None | Some("C" | "F" | "A"), None) => Ok(Bytes::new(&self.to_vec()?)),
            _ => bail!(ValueError, "order must be 'C', 'F' or 'A'"),
        }
    }

    fn tolist(&self) -> R<V> {
        Ok(self.layout.to_lists(&self.to_vec()?, 0))
    }

    #[name("hex")]
    fn to_hex(&self, #[keyword] sep: Option<&V>, #[default(1)] bytes_per_sep: i32) -> R<Ref<Str>> {
        hex(&self.to_vec()?, sep, bytes_per_sep)
    }

    fn toreadonly(&self) -> R<Ref<MemoryView>> {
        self.derived(Layout { is_read_only: true, ..self.layout.clone() })
    }

    fn cast(&self, #[keyword] format: &Str, shape: Option<&V>) -> R<Ref<MemoryView>> {
        let layout = self.layout()?;
        let span =
            layout.span().ok_or_else(|| error!(TypeError, "memoryview: casts are restricted to C-contiguous views"))?;
        if (shape.is_some() || layout.shape.len() != 1) && span.is_empty() {
            bail!(TypeError, "memoryview: cannot cast view with zeros in shape or strides");
        }
        let shape = shape.map(parse_shape).transpose()?;
        if layout.shape.len() != 1 && shape.as_ref().is_some_and(|shape| shape.len() != 1) {
            bail!(TypeError, "memoryview: cast must be 1D -> ND or ND -> 1D");
        }
        let (code, size) = match *format.bytes() {
            [code] | [b'@', code] if let Some(element) = Element::native(code) => (code, element.size()),
            _ => bail!(
                ValueError,
                "memoryview: destination format must be a native single character format prefixed with an optional '@'"
            ),
        };
        if !is_byte_format(code) && !is_byte_format(layout.format) {
            bail!(TypeError, "memoryview: cannot cast between two non-byte formats");
        }
        if span.len() % size != 0 {
            bail!(TypeError, "memoryview: length is not a multiple of itemsize");
        }
        let shape = shape.unwrap_or_else(|| smallvec![span.len() / size]);
        if shape.iter().try_fold(size, |total, &len| total.checked_mul(len)) != Some(span.len()) {
            bail!(TypeError, "memoryview: product(shape) * itemsize != buffer size");
        }
        self.derived(Layout::contiguous(span.start, shape, code, layout.is_read_only))
    }

    #[getter]
    fn obj(&self) -> R<V> {
        Ok(self.source()?.owner().clone())
    }

    #[getter]
    fn nbytes(&self) -> R<usize> {
        self.layout().map(Layout::size)
    }

    #[getter]
    fn readonly(&self) -> R<bool> {
        Ok(self.layout()?.is_read_only)
    }

    #[getter]
    fn itemsize(&self) -> R<usize> {
        Ok(self.layout()?.element.size())
    }

    #[getter]
    fn format(&self) -> R<Ref<Str>> {
        Ok(Str::ascii_char(self.layout()?.format))
    }

    #[getter]
    fn ndim(&self) -> R<usize> {
        Ok(self.layout()?.shape.len())
    }

    #[getter]
    fn shape(&self) -> R<Ref<Tuple>> {
        Ok(Tuple::from_exact(self.layout()?.shape.iter().map(|&len| len.into())))
    }

    #[getter]
    fn strides(&self) -> R<Ref<Tuple>> {
        let layout = self.layout()?;
        let stride =
            |dimension| if dimension == 0 { layout.stride.into() } else { layout.size_below(dimension).into() };
        Ok(Tuple::from_exact((0..layout.shape.len()).map(stride)))
    }

    #[getter]
    fn suboffsets(&self) -> R<Ref<Tuple>> {
        self.layout().map(|_| Tuple::empty())
    }

    #[getter]
    #[name("c_contiguous")]
    #[name("contiguous")]
    fn is_contiguous(&self) -> R<bool> {
        Ok(self.layout()?.span().is_some())
    }

    #[getter]
    fn f_contiguous(&self) -> R<bool> {
        Ok(self.is_contiguous()? && self.layout.shape.iter().filter(|&&len| len > 1).count() <= 1)
    }
}
