//! Cells for objects: free lists by size, over pages that can be walked.
//!
//! Every carved cell of a page holds a header, live or `Kind::Free`. So the collector finds objects by walking pages,
//! and an allocation registers nothing: it is a pop from a list, which compiled code does inline.

use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::ptr::{NonNull, null_mut};

use super::{Header, Kind, collector};
use crate::{Locked, vm};

const GRANULE: usize = 16;
const LARGEST_CELL: usize = 512;
const SIZES: usize = LARGEST_CELL / GRANULE;
const BINS: usize = 1 + 2 * SIZES;
const PAGE: usize = 16 << 10;
/// Pages are carved a little at a time, so that a short run touches little memory.
const CARVING: usize = 4 << 10;
const CHUNK: usize = super::global::HUGE_PAGE;

/// A free list: one size of cell, for atoms or for containers. Atoms have their own, which collections skip.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bin(pub(super) u8);

impl Bin {
    /// Not a list: each of these objects is a block from Rust's allocator.
    const LARGE: Bin = Bin(0);

    #[inline(always)]
    pub fn for_size(size: usize, is_atom: bool) -> Option<Bin> {
        (size <= LARGEST_CELL).then(|| Bin((size.div_ceil(GRANULE) + if is_atom { SIZES } else { 0 }) as u8))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    fn cell_size(self) -> usize {
        ((self.index() - 1) % SIZES + 1) * GRANULE
    }

    fn holds_atoms(self) -> bool {
        self.index() > SIZES
    }
}

/// The first free cell of each bin. A free cell keeps the next one where a header keeps its shape.
#[repr(transparent)]
pub struct FreeLists([Cell<*mut Header>; BINS]);

impl FreeLists {
    pub(crate) const fn new() -> FreeLists {
        FreeLists([const { Cell::new(null_mut()) }; BINS])
    }

    #[inline(always)]
    fn of(&self, bin: Bin) -> &Cell<*mut Header> {
        // SAFETY: a `Bin` is made only from a size that has a list.
        unsafe { self.0.get_unchecked(bin.index()) }
    }
}

#[derive(Clone, Copy)]
struct Page {
    start: NonNull<Header>,
    bin: Bin,
    cells: usize,
}

impl Page {
    fn headers(self) -> impl DoubleEndedIterator<Item = &'static Header> {
        let size = self.bin.cell_size();
        // SAFETY: each carved cell holds a header, and pages are never unmapped.
        (0..self.cells).map(move |index| unsafe { self.start.byte_add(index * size).as_ref() })
    }
}

/// What precedes a large object.
#[repr(C, align(16))]
struct Block {
    size: usize,
    /// Its place in `Pages::large`.
    index: usize,
}

struct Pages {
    used: Vec<Page>,
    /// For each bin, the page in `used` that is partly carved.
    carving: [Option<usize>; BINS],
    empty: Vec<NonNull<Header>>,
    chunks: usize,
    large: Vec<NonNull<Header>>,
}

static PAGES: Locked<RefCell<Pages>> = Locked::new(RefCell::new(Pages {
    used: Vec::new(),
    carving: [None; BINS],
    empty: Vec::new(),
    chunks: 0,
    large: Vec::new(),
}));

/// How many objects have been allocated.
pub fn allocations() -> u64 {
    vm().allocations.get()
}

#[inline(always)]
pub(super) fn allocate(size: usize, is_atom: bool) -> Option<(NonNull<Header>, Bin)> {
    vm().allocations.set(vm().allocations.get().wrapping_add(1));
    let Some(bin) = Bin::for_size(size, is_atom) else {
        return allocate_large(size).map(|cell| (cell, Bin::LARGE));
    };
    let list = vm().free_lists.of(bin);
    let cell = NonNull::new(list.get()).unwrap_or_else(|| refill(bin));
    // SAFETY: the lists hold carved cells.
    let header = unsafe { cell.as_ref() };
    debug_assert!(header.kind() == Kind::Free && header.count() == 0, "a freed object was used");
    list.set(header.shape.get().cast_mut().cast());
    Some((cell, bin))
}

/// # Safety
/// The object's contents have been dropped, and nothing refers to it.
#[inline(always)]
pub(super) unsafe fn free(cell: NonNull<Header>) {
    // SAFETY: the header stays valid until the cell is reused.
    let header = unsafe { cell.as_ref() };
    let bin = Bin(header.bin.get());
    if bin == Bin::LARGE {
        // SAFETY: the caller's promise.
        return unsafe { free_large(cell) };
    }
    header.kind.set(Kind::Free);
    header.shape.set(vm().free_lists.of(bin).replace(cell.as_ptr()).cast());
}

/// How many bytes the object's cell has, header included.
pub(crate) fn capacity(header: &Header) -> usize {
    match Bin(header.bin.get()) {
        // SAFETY: a large object follows its block.
        Bin::LARGE => unsafe { block_of(header.into()).as_ref() }.size,
        bin => bin.cell_size(),
    }
}

/// Carves more cells for an empty list, and returns the first, which is still on the list.
#[cold]
pub(crate) extern "C" fn refill(bin: Bin) -> NonNull<Header> {
    let pages = &mut *PAGES.borrow_mut();
    let index = pages.carving[bin.index()].take().unwrap_or_else(|| {
        let start = pages.empty_page();
        pages.used.push(Page { start, bin, cells: 0 });
        collector::pages_grew(pages.used.len() * PAGE);
        pages.used.len() - 1
    });
    let (page, size) = (&mut pages.used[index], bin.cell_size());
    let end = (page.cells + CARVING / size).min(PAGE / size);
    let list = vm().free_lists.of(bin);
    for cell in (page.cells..end).rev() {
        // SAFETY: the cell lies within the page, and has not been carved before.
        unsafe {
            let cell = page.start.byte_add(cell * size);
            cell.write(Header::of(Kind::Free, Kind::Free, bin.0, list.replace(cell.as_ptr()).cast()));
        }
    }
    page.cells = end;
    pages.carving[bin.index()] = (end < PAGE / size).then_some(index);
    NonNull::new(list.get()).expect("a page that is being carved has room")
}

impl Pages {
    fn empty_page(&mut self) -> NonNull<Header> {
        if self.empty.is_empty() {
            let chunk = self.map_chunk();
            // SAFETY: the pages lie within the chunk.
            self.empty.extend((0..CHUNK / PAGE).rev().map(|page| unsafe { chunk.byte_add(page * PAGE) }));
        }
        self.empty.pop().expect("a chunk has pages")
    }

    fn map_chunk(&mut self) -> NonNull<Header> {
        // A huge page saves 511 faults but is zeroed all at once, which only a program that has grown is glad of.
        const SMALL_HEAP_CHUNKS: usize = 8;
        let start = crate::stack::map(2 * CHUNK).unwrap_or_else(|| super::out_of_memory()).as_ptr();
        let skipped = start.align_offset(CHUNK);
        self.chunks += 1;
        // SAFETY: these ranges lie within the new mapping, and the middle one stays mapped.
        unsafe {
            let chunk = start.add(skipped);
            libc::munmap(start.cast(), skipped);
            libc::munmap(chunk.add(CHUNK).cast(), CHUNK - skipped);
            let advice = if self.chunks > SMALL_HEAP_CHUNKS { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE };
            libc::madvise(chunk.cast(), CHUNK, advice);
            NonNull::new_unchecked(chunk.cast())
        }
    }
}

fn block_layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(size_of::<Block>())?, align_of::<Block>()).ok()
}

/// # Safety
/// The object is large.
unsafe fn block_of(cell: NonNull<Header>) -> NonNull<Block> {
    // SAFETY: the caller's promise.
    unsafe { cell.cast::<Block>().sub(1) }
}

#[inline(never)]
fn allocate_large(size: usize) -> Option<NonNull<Header>> {
    let large = &mut PAGES.borrow_mut().large;
    // SAFETY: the layout is not empty, and has room for the block and the object.
    let cell = unsafe {
        let block = NonNull::new(std::alloc::alloc(block_layout(size)?))?.cast::<Block>();
        block.write(Block { size, index: large.len() });
        block.add(1).cast()
    };
    large.push(cell);
    Some(cell)
}

#[inline(never)]
unsafe fn free_large(cell: NonNull<Header>) {
    let large = &mut PAGES.borrow_mut().large;
    // SAFETY: `large` holds large objects, each at the index in its block.
    unsafe {
        let block = block_of(cell);
        let Block { size, index } = block.read();
        large.swap_remove(index);
        if let Some(&moved) = large.get(index) {
            block_of(moved).as_mut().index = index;
        }
        std::alloc::dealloc(block.as_ptr().cast(), block_layout(size).expect("it was allocated"));
    }
}

/// Visits every cell that can hold a container, and those for atoms too if asked. `visit` allocates no object.
pub(super) fn for_each_cell(with_atoms: bool, mut visit: impl FnMut(&'static Header)) {
    let pages = PAGES.borrow();
    for page in pages.used.iter().filter(|page| with_atoms || !page.bin.holds_atoms()) {
        page.headers().for_each(&mut visit);
    }
    // SAFETY: the list holds live objects.
    let large = pages.large.iter().map(|cell| unsafe { cell.as_ref() });
    large.filter(|header| with_atoms || !header.exact_kind().is_atom()).for_each(visit);
}

pub(super) struct Usage {
    pub live_bytes: usize,
    pub page_bytes: usize,
}

/// Rebuilds the free lists in address order, and lets any bin reuse the pages that are empty.
pub(super) fn sweep(with_atoms: bool) -> Usage {
    let Pages { used, carving, empty, .. } = &mut *PAGES.borrow_mut();
    let is_swept = |bin: Bin| with_atoms || !bin.holds_atoms();
    for bin in (1..BINS as u8).map(Bin).filter(|&bin| is_swept(bin)) {
        vm().free_lists.of(bin).set(null_mut());
    }
    let mut live_bytes = 0;
    used.retain(|page| {
        if !is_swept(page.bin) {
            live_bytes += PAGE;
            return true;
        }
        let list = vm().free_lists.of(page.bin);
        let (mut first, mut live) = (list.get(), 0);
        for header in page.headers().rev() {
            if header.kind() == Kind::Free {
                header.shape.set(first.cast());
                first = std::ptr::from_ref(header).cast_mut();
            } else {
                live += 1;
            }
        }
        live_bytes += live * page.bin.cell_size();
        if live == 0 {
            empty.push(page.start)
        } else {
            list.set(first)
        }
        live > 0
    });
    *carving = [None; BINS];
    for (index, page) in used.iter().enumerate().filter(|(_, page)| page.cells < PAGE / page.bin.cell_size()) {
        carving[page.bin.index()] = Some(index);
    }
    Usage { live_bytes, page_bytes: used.len() * PAGE }
}
