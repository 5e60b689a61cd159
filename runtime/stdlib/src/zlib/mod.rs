//! `zlib`.

mod stream;

use std::cell::{Cell, RefCell};

use brevi_runtime::{
    Buffer, Bytes, ClassDef, Exception, Field, Header, Module, R, Raised, Ref, V, bail, builtins, error, exc, object,
    ops,
};
use libz_sys as z;
use stream::Stream;

static ERROR: ClassDef = ClassDef::of::<Exception>("zlib.error").subclassable().bases(&[&exc::Exception]);
static COMPRESSOR: ClassDef = ClassDef::of::<Compressor>("zlib.Compress").builtins(&[Compressor::BUILTINS]);
static DECOMPRESSOR: ClassDef = ClassDef::of::<Decompressor>("zlib.Decompress").builtins(&[Decompressor::BUILTINS]);

const MAX_WBITS: i32 = 15;
const DEF_MEM_LEVEL: i32 = 8;
const DEF_BUF_SIZE: isize = 1 << 14;

pub fn init(module: &Module) -> R<()> {
    macro_rules! add_constants {
        ($($name:ident)*) => { $(module.add(stringify!($name), z::$name);)* };
    }
    add_constants!(Z_NO_COMPRESSION Z_BEST_SPEED Z_BEST_COMPRESSION Z_DEFAULT_COMPRESSION);
    add_constants!(Z_FILTERED Z_HUFFMAN_ONLY Z_RLE Z_FIXED Z_DEFAULT_STRATEGY);
    add_constants!(Z_NO_FLUSH Z_PARTIAL_FLUSH Z_SYNC_FLUSH Z_FULL_FLUSH Z_FINISH Z_BLOCK Z_TREES);
    module.add("DEFLATED", z::Z_DEFLATED);
    module.add("MAX_WBITS", MAX_WBITS);
    module.add("DEF_MEM_LEVEL", DEF_MEM_LEVEL);
    module.add("DEF_BUF_SIZE", DEF_BUF_SIZE);
    // SAFETY: the version is a static C string.
    let version = unsafe { std::ffi::CStr::from_ptr(z::zlibVersion()) }.to_string_lossy();
    ["ZLIB_VERSION", "ZLIB_RUNTIME_VERSION"].into_iter().for_each(|name| module.add(name, &*version));
    module.add_functions(Functions::BUILTINS);
    module.add_functions(Checksum::BUILTINS);
    module.add_classes(&[&ERROR]);
    Ok(())
}

/// An integer modulo 2^32.
pub fn low_bits(value: &V) -> R<u32> {
    let low = ops::binary(brevi_runtime::BinaryOp::And, &ops::index(value)?, &u32::MAX.into())?;
    ops::to_machine_int(&low, "unsigned int")
}

/// What `binascii` has too.
pub struct Checksum;

#[builtins]
impl Checksum {
    fn crc32(data: Buffer, value: Option<&V>) -> R<u32> {
        let mut hasher = crc32fast::Hasher::new_with_initial(value.map_or(Ok(0), low_bits)?);
        hasher.update(&data);
        Ok(hasher.finalize())
    }
}

fn bad_option(_status: i32) -> Raised {
    error!(ValueError, "Invalid initialization option")
}

struct Functions;

#[builtins]
impl Functions {
    fn adler32(data: Buffer, value: Option<&V>) -> R<u32> {
        let start = value.map_or(Ok(1), low_bits)?;
        // SAFETY: the pointer and the length are a slice's.
        let add = |sum, piece: &[u8]| unsafe { z::adler32(sum, piece.as_ptr(), piece.len() as z::uInt) };
        Ok(data.chunks(z::uInt::MAX as usize).fold(start.into(), add) as u32)
    }

    fn compress(
        data: Buffer,
        #[keyword]
        #[default(-1)]
        level: i32,
        #[default(MAX_WBITS)] wbits: i32,
    ) -> R<Vec<u8>> {
        let mut stream = Stream::compressor(level, z::Z_DEFLATED, wbits, DEF_MEM_LEVEL, z::Z_DEFAULT_STRATEGY)
            .map_err(|_| error::raise_message(&ERROR, format_args!("Bad compression level")))?;
        let mut out = Vec::new();
        stream.run(&mut &*data, z::Z_FINISH, usize::MAX, &mut out).map(|_| out)
    }

    fn decompress(
        data: Buffer,
        #[keyword]
        #[default(MAX_WBITS)]
        wbits: i32,
        #[default(DEF_BUF_SIZE)] bufsize: isize,
    ) -> R<Vec<u8>> {
        if bufsize < 0 {
            bail!(ValueError, "bufsize must be non-negative");
        }
        let mut stream = Stream::decompressor(wbits)
            .map_err(|status| stream::failure(status, "while preparing to decompress data", None))?;
        let mut out = Vec::new();
        match stream.run(&mut &*data, z::Z_FINISH, usize::MAX, &mut out)? {
            z::Z_STREAM_END => Ok(out),
            status => Err(stream.failure(status, "while decompressing data")),
        }
    }

    fn compressobj(
        #[keyword]
        #[default(-1)]
        level: i32,
        #[default(z::Z_DEFLATED)] method: i32,
        #[default(MAX_WBITS)] wbits: i32,
        #[default(DEF_MEM_LEVEL)] memLevel: i32,
        #[default(z::Z_DEFAULT_STRATEGY)] strategy: i32,
        zdict: Option<Buffer>,
    ) -> R<Ref<Compressor>> {
        let mut stream = Stream::compressor(level, method, wbits, memLevel, strategy).map_err(bad_option)?;
        if zdict.is_some_and(|dictionary| stream.set_dictionary(&dictionary) != z::Z_OK) {
            bail!(ValueError, "Invalid dictionary");
        }
        Ok(Compressor::new(stream))
    }

    fn decompressobj(
        #[keyword]
        #[default(MAX_WBITS)]
        wbits: i32,
        zdict: Option<&V>,
    ) -> R<Ref<Decompressor>> {
        if !zdict.is_none_or(brevi_runtime::buffer::is_bytes_like) {
            bail!(TypeError, "zdict argument must support the buffer protocol");
        }
        let mut stream = Stream::decompressor(wbits).map_err(bad_option)?;
        // A raw stream never asks for its dictionary.
        if let Some(dictionary) = zdict.filter(|_| wbits < 0) {
            set_dictionary(&mut stream, dictionary)?;
        }
        Ok(Decompressor::new(stream, zdict.cloned()))
    }
}

fn set_dictionary(stream: &mut Stream, dictionary: &V) -> R<()> {
    match stream.set_dictionary(&Buffer::new(dictionary)?) {
        z::Z_OK => Ok(()),
        status => Err(stream.failure(status, "while setting zdict")),
    }
}

#[object(COMPRESSOR)]
struct Compressor {
    /// `None` once it has finished.
    #[untraced]
    stream: RefCell<Option<Stream>>,
}

impl Compressor {
    fn new(stream: Stream) -> Ref<Compressor> {
        Ref::new(Compressor { header: Header::new(), stream: RefCell::new(Some(stream)) })
    }

    fn run(&self, mut data: &[u8], flush: i32, doing: &str) -> R<Vec<u8>> {
        let (mut stream, mut out) = (self.stream.borrow_mut(), Vec::new());
        match stream
            .as_mut()
            .map_or(Ok(z::Z_STREAM_ERROR), |stream| stream.run(&mut data, flush, usize::MAX, &mut out))?
        {
            z::Z_STREAM_END => *stream = None,
            z::Z_OK | z::Z_BUF_ERROR => {}
            status => return Err(stream::failure(status, doing, None)),
        }
        Ok(out)
    }
}

#[builtins]
impl Compressor {
    fn compress(&self, data: Buffer) -> R<Vec<u8>> {
        self.run(&data, z::Z_NO_FLUSH, "while compressing data")
    }

    fn flush(&self, #[default(z::Z_FINISH)] mode: i32) -> R<Vec<u8>> {
        if mode == z::Z_NO_FLUSH { Ok(Vec::new()) } else { self.run(&[], mode, "while flushing") }
    }

    #[name("copy")]
    #[name("__copy__")]
    fn duplicate(&self) -> R<Ref<Compressor>> {
        let Some(stream) = &mut *self.stream.borrow_mut() else { bail!(ValueError, "Inconsistent stream state") };
        stream.try_clone().map(Compressor::new)
    }

    fn __deepcopy__(&self, _memo: &V) -> R<Ref<Compressor>> {
        self.duplicate()
    }
}

#[object(DECOMPRESSOR)]
struct Decompressor {
    #[untraced]
    stream: RefCell<Stream>,
    dictionary: Option<V>,
    /// What came after the end of the stream.
    unused: Field<Ref<Bytes>>,
    /// What a limit on the output left unread.
    tail: Field<Ref<Bytes>>,
    has_ended: Cell<bool>,
}

impl Decompressor {
    fn new(stream: Stream, dictionary: Option<V>) -> Ref<Decompressor> {
        let [unused, tail] = [(); 2].map(|()| Field::new(Bytes::new(&[])));
        let (stream, has_ended) = (RefCell::new(stream), Cell::new(false));
        Ref::new(Decompressor { header: Header::new(), stream, dictionary, unused, tail, has_ended })
    }

    /// The output, and the last status.
    fn run(&self, mut data: &[u8], flush: i32, limit: usize) -> R<(Vec<u8>, i32)> {
        let (mut stream, mut out) = (self.stream.borrow_mut(), Vec::new());
        let mut status = stream.run(&mut data, flush, limit, &mut out)?;
        if let (z::Z_NEED_DICT, Some(dictionary)) = (status, &self.dictionary) {
            set_dictionary(&mut stream, dictionary)?;
            status = stream.run(&mut data, flush, limit, &mut out)?;
        }
        if status == z::Z_STREAM_END {
            self.has_ended.set(true);
            self.unused.set(Bytes::new(&[self.unused.get().bytes(), data].concat()));
        }
        // As in CPython, data past the end also replaces a tail that was already there.
        if status != z::Z_STREAM_END || !self.tail.get().is_empty() {
            self.tail.set(Bytes::new(data));
        }
        Ok((out, status))
    }
}

#[builtins]
impl Decompressor {
    fn decompress(
        &self,
        data: Buffer,
        #[keyword]
        #[default(0)]
        max_length: isize,
    ) -> R<Vec<u8>> {
        let Ok(limit) = usize::try_from(max_length) else { bail!(ValueError, "max_length must be non-negative") };
        match self.run(&data, z::Z_SYNC_FLUSH, if limit == 0 { usize::MAX } else { limit })? {
            (out, z::Z_OK | z::Z_BUF_ERROR | z::Z_STREAM_END) => Ok(out),
            (_, status) => Err(self.stream.borrow().failure(status, "while decompressing data")),
        }
    }

    fn flush(&self, #[default(DEF_BUF_SIZE)] length: isize) -> R<Vec<u8>> {
        if length <= 0 {
            bail!(ValueError, "length must be greater than zero");
        }
        self.run(self.tail.get().bytes(), z::Z_FINISH, usize::MAX).map(|(out, _)| out)
    }

    #[name("copy")]
    #[name("__copy__")]
    fn duplicate(&self) -> R<Ref<Decompressor>> {
        let copy = Decompressor::new(self.stream.borrow_mut().try_clone()?, self.dictionary.clone());
        copy.unused.set(self.unused.get());
        copy.tail.set(self.tail.get());
        copy.has_ended.set(self.has_ended.get());
        Ok(copy)
    }

    fn __deepcopy__(&self, _memo: &V) -> R<Ref<Decompressor>> {
        self.duplicate()
    }

    #[getter]
    fn unused_data(&self) -> Ref<Bytes> {
        self.unused.get()
    }

    #[getter]
    fn unconsumed_tail(&self) -> Ref<Bytes> {
        self.tail.get()
    }

    #[getter]
    fn eof(&self) -> bool {
        self.has_ended.get()
    }
}

/// The contents of a stream that is part of this program.
pub fn inflate(mut data: &[u8]) -> R<Vec<u8>> {
    let (mut stream, mut out) = (Stream::decompressor(MAX_WBITS).map_err(bad_option)?, Vec::new());
    stream.run(&mut data, z::Z_FINISH, usize::MAX, &mut out).map(|_| out)
}
