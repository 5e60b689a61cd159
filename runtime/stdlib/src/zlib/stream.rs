//! A zlib stream behind a safe type.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;

use brevi_runtime::{R, Raised, error};
use libz_sys as z;

const STREAM_SIZE: c_int = size_of::<z::z_stream>() as c_int;

extern "C" fn allocate(_: *mut c_void, count: z::uInt, size: z::uInt) -> *mut c_void {
    // SAFETY: any size may be asked for, and the library checks for null.
    unsafe { libc::malloc(count as usize * size as usize) }
}

unsafe extern "C" fn free(_: *mut c_void, memory: *mut c_void) {
    // SAFETY: the library frees what `allocate` gave it, once.
    unsafe { libc::free(memory) }
}

pub struct Stream {
    /// Boxed, since the library's state may point back at it.
    raw: Box<z::z_stream>,
    compresses: bool,
}

impl Stream {
    /// On failure, the library's status.
    fn start(compresses: bool, init: impl FnOnce(&mut z::z_stream) -> c_int) -> Result<Stream, c_int> {
        let mut raw = Box::new(z::z_stream {
            next_in: null_mut(),
            avail_in: 0,
            total_in: 0,
            next_out: null_mut(),
            avail_out: 0,
            total_out: 0,
            msg: null_mut(),
            state: null_mut(),
            zalloc: allocate,
            zfree: free,
            opaque: null_mut(),
            data_type: 0,
            adler: 0,
            reserved: 0,
        });
        match init(&mut raw) {
            z::Z_OK => Ok(Stream { raw, compresses }),
            status => Err(status),
        }
    }

    pub fn compressor(
        level: c_int,
        method: c_int,
        window: c_int,
        memory: c_int,
        strategy: c_int,
    ) -> Result<Stream, c_int> {
        // SAFETY: the stream is new, and the version and size are the library's own.
        Stream::start(true, |raw| unsafe {
            z::deflateInit2_(raw, level, method, window, memory, strategy, z::zlibVersion(), STREAM_SIZE)
        })
    }

    pub fn decompressor(window: c_int) -> Result<Stream, c_int> {
        // SAFETY: the stream is new, and the version and size are the library's own.
        Stream::start(false, |raw| unsafe { z::inflateInit2_(raw, window, z::zlibVersion(), STREAM_SIZE) })
    }

    pub fn try_clone(&mut self) -> R<Stream> {
        let (source, compresses) = (&mut *self.raw, self.compresses);
        // SAFETY: the source was started as this kind of stream.
        let copy = |raw: &mut z::z_stream| unsafe {
            if compresses { z::deflateCopy(raw, source) } else { z::inflateCopy(raw, source) }
        };
        Stream::start(compresses, copy).map_err(|_| error::out_of_memory())
    }

    pub fn set_dictionary(&mut self, dictionary: &[u8]) -> c_int {
        let (raw, start, len) = (&mut *self.raw, dictionary.as_ptr(), dictionary.len().try_into().unwrap_or(u32::MAX));
        // SAFETY: the stream was started as this kind, and `len` bytes can be read.
        unsafe {
            if self.compresses {
                z::deflateSetDictionary(raw, start, len)
            } else {
                z::inflateSetDictionary(raw, start, len)
            }
        }
    }

    /// Feeds it `input` until that is used up, the stream stops or `out` holds `limit` bytes. Returns the last status.
    pub fn run(&mut self, input: &mut &[u8], flush: c_int, limit: usize, out: &mut Vec<u8>) -> R<c_int> {
        const LEAST_ROOM: usize = 1 << 12;
        const MOST_AT_ONCE: usize = u32::MAX as usize;
        loop {
            out.try_reserve(LEAST_ROOM)?;
            let room = (out.capacity().min(limit) - out.len()).min(MOST_AT_ONCE);
            let (raw, fed) = (&mut *self.raw, input.len().min(MOST_AT_ONCE));
            let is_last = fed == input.len();
            let flush = if is_last { flush } else { z::Z_NO_FLUSH };
            (raw.next_in, raw.avail_in) = (input.as_ptr().cast_mut(), fed as u32);
            (raw.next_out, raw.avail_out) = (out.spare_capacity_mut().as_mut_ptr().cast(), room as u32);
            // SAFETY: the stream was started as this kind, both buffers are as long as it was just told, and it
            // initialises the part of the output that it uses.
            let status = unsafe {
                let status = if self.compresses { z::deflate(raw, flush) } else { z::inflate(raw, flush) };
                out.set_len(out.len() + room - raw.avail_out as usize);
                status
            };
            *input = &input[fed - raw.avail_in as usize..];
            if !matches!(status, z::Z_OK | z::Z_BUF_ERROR) || (is_last && raw.avail_out > 0) || out.len() == limit {
                return Ok(status);
            }
        }
    }

    pub fn failure(&self, status: c_int, doing: &str) -> Raised {
        // SAFETY: a message is a static C string.
        let message = (!self.raw.msg.is_null()).then(|| unsafe { CStr::from_ptr(self.raw.msg) }.to_string_lossy());
        failure(status, doing, message.as_deref())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: the stream was started as this kind, and is not used again.
        unsafe { if self.compresses { z::deflateEnd(&mut *self.raw) } else { z::inflateEnd(&mut *self.raw) } };
    }
}

pub fn failure(status: c_int, doing: &str, message: Option<&str>) -> Raised {
    let reason = message.or(match status {
        z::Z_BUF_ERROR => Some("incomplete or truncated stream"),
        z::Z_STREAM_ERROR => Some("inconsistent stream state"),
        z::Z_DATA_ERROR => Some("invalid input data"),
        _ => None,
    });
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    error::raise_message(&super::ERROR, format_args!("Error {status} {doing}{reason}"))
}
