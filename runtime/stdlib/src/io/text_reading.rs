//! `TextIOWrapper`: reading, and positions.
//!
//! Text is decoded a chunk at a time. To tell a position within a chunk, the chunk is decoded again to find how many
//! of its bytes gave the text that has been read.

use brevi_runtime::{Buffer, Object, R, Ref, Str, V, bail, builtins, name, ops};
use brevi_text::utf8;

use super::base::IoBase;
use super::decoding::DecoderState;
use super::newlines::Endings;
use super::text::TextIo;
use super::{call, limit, unsupported};

#[derive(Default)]
pub struct Reading {
    /// The current chunk, decoded.
    text: Vec<u8>,
    used: usize,
    /// The bytes of the current chunk, and the state that they were decoded from.
    input: Vec<u8>,
    before: Place,
    state: DecoderState,
    endings: Endings,
    pub is_iterating: bool,
}

/// What `tell` packs into an int, from its low bits up. Where no state is needed, that is just the offset.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: u64,
    flags: Option<u32>,
    holds_return: bool,
    /// How many bytes of text to pass over.
    skipped: u32,
}

impl Place {
    fn pack(self) -> i128 {
        i128::from(self.offset)
            | i128::from(self.flags.unwrap_or(0)) << 64
            | i128::from(self.holds_return) << 96
            | i128::from(self.skipped) << 97
    }

    fn unpack(cookie: i128) -> Place {
        let (offset, flags) = (cookie as u64, (cookie >> 64) as u32);
        Place {
            offset,
            flags: (offset != 0 || flags != 0).then_some(flags),
            holds_return: cookie >> 96 & 1 != 0,
            skipped: (cookie >> 97) as u32,
        }
    }
}

impl Reading {
    pub fn has_started(&self) -> bool {
        !self.input.is_empty()
    }

    pub fn discard(&mut self) {
        if self.has_started() {
            *self = Reading::default();
        }
    }

    fn rest(&self) -> &[u8] {
        &self.text[self.used..]
    }

    fn take(&mut self, size: usize) -> &[u8] {
        self.used += size;
        &self.text[self.used - size..self.used]
    }
}

impl TextIo {
    fn start_reading(&self) -> R<V> {
        let buffer = self.open_buffer()?;
        if !self.mode.get().is_readable {
            return Err(unsupported("not readable"));
        }
        self.pass_down().map(|()| buffer)
    }

    /// Decodes the next chunk, and returns whether the stream goes on.
    fn read_chunk(&self, buffer: &V) -> R<bool> {
        let method =
            ops::find_attr(buffer, name!("read1"))?.map_or_else(|| ops::get_attr(buffer, name!("read")), Ok)?;
        let chunk = ops::call(&method, &[self.mode.get().chunk_size.into()])?;
        let Some(chunk) = Buffer::try_new(&chunk)? else {
            bail!(
                TypeError,
                "underlying read() should have returned a bytes-like object, not '{}'",
                chunk.class_name()
            );
        };
        self.decode_chunk(&chunk, chunk.is_empty())?;
        Ok(!chunk.is_empty() || !self.reading.borrow().rest().is_empty())
    }

    fn decode_chunk(&self, chunk: &[u8], is_final: bool) -> R<()> {
        let DecoderState { undecoded, flags } = self.reading.borrow().state.clone();
        let input = [&undecoded, chunk].concat();
        let (text, state) = self.coder.get().decode(&input, flags, &self.errors.get(), is_final)?;
        let reading = &mut *self.reading.borrow_mut();
        reading.before = Place { flags, holds_return: reading.endings.holds_return, ..Place::default() };
        // Something is left only if another thread has read a chunk meanwhile.
        reading.text.drain(..std::mem::take(&mut reading.used));
        reading.text.extend_from_slice(&reading.endings.read(text.bytes(), self.mode.get().newline, is_final));
        (reading.input, reading.state) = (input, state);
        Ok(())
    }

    /// Reads up to `most` characters, stopping early where `end_in` finds an end.
    #[inline]
    fn read_until(&self, mut most: Option<usize>, end_in: impl Fn(&[u8]) -> Option<usize>) -> R<Ref<Str>> {
        let (buffer, mut gathered) = (self.start_reading()?, Vec::new());
        loop {
            {
                let mut reading = self.reading.borrow_mut();
                let end = end_in(reading.rest());
                let available = &reading.rest()[..end.unwrap_or(reading.rest().len())];
                let size = most.map_or(available.len(), |most| utf8::offset(available, most));
                let piece = reading.take(size);
                most = most.map(|most| most - utf8::count(piece));
                if end.is_some() || most == Some(0) {
                    return Ok(if gathered.is_empty() {
                        Str::from_bytes(piece)
                    } else {
                        Str::from_bytes(&[&gathered, piece].concat())
                    });
                }
                gathered.try_reserve(piece.len())?;
                gathered.extend_from_slice(piece);
            }
            if !self.read_chunk(&buffer)? {
                return Ok(Str::from_bytes(&gathered));
            }
        }
    }

    fn read_rest(&self) -> R<Ref<Str>> {
        let bytes = Buffer::new(&call(&self.start_reading()?, name!("read"))?)?;
        let DecoderState { undecoded, flags } = std::mem::take(&mut self.reading.borrow_mut().state);
        let input =
            if undecoded.is_empty() { std::borrow::Cow::from(&*bytes) } else { [&undecoded, &*bytes].concat().into() };
        let (text, state) = self.coder.get().decode(&input, flags, &self.errors.get(), true)?;
        let Reading { text: earlier, used, mut endings, .. } = self.reading.take();
        let all = match endings.read(text.bytes(), self.mode.get().newline, true) {
            std::borrow::Cow::Borrowed(_) if used == earlier.len() => text.clone(),
            later => Str::from_bytes(&[&earlier[used..], &later].concat()),
        };
        self.reading.replace(Reading { state, endings, ..Reading::default() });
        Ok(all)
    }

    fn seekable_buffer(&self) -> R<V> {
        let buffer = self.open_buffer()?;
        if ops::truth(&call(&buffer, name!("seekable"))?)? {
            Ok(buffer)
        } else {
            Err(unsupported("underlying stream is not seekable"))
        }
    }

    /// The place in `input`, which starts at `start`, after `used` bytes of its text.
    fn locate(&self, start: Place, input: &[u8], used: usize) -> R<Place> {
        let (coder, errors, newline) = (self.coder.get(), self.errors.get(), self.mode.get().newline);
        let (mut fitting, mut excessive, mut place) = (0, input.len() + 1, Place { skipped: used as u32, ..start });
        while used > 0 && fitting + 1 < excessive {
            let size = fitting.midpoint(excessive);
            let (text, state) = coder.decode(&input[..size], start.flags, &errors, false)?;
            let mut endings = Endings::default();
            endings.holds_return = start.holds_return;
            match used.checked_sub(endings.read(text.bytes(), newline, true).len()) {
                None => excessive = size,
                Some(short) => {
                    fitting = size;
                    if short == 0 {
                        let offset = start.offset + (size - state.undecoded.len()) as u64;
                        place = Place { offset, flags: state.flags, ..Place::default() };
                    }
                }
            }
        }
        Ok(place)
    }
}

#[builtins(READING)]
impl TextIo {
    fn __next__(&self) -> R<Option<V>> {
        let line = match self.class().is_builtin() {
            true => self.readline(-1).map(|line| (!line.is_empty()).then(|| line.into()))?,
            false => IoBase::__next__(&self.borrowed())?,
        };
        self.reading.borrow_mut().is_iterating = line.is_some();
        Ok(line)
    }

    fn read(&self, size: Option<&V>) -> R<Ref<Str>> {
        limit(size)?.map_or_else(|| self.read_rest(), |size| self.read_until(Some(size), |_| None))
    }

    fn readline(&self, #[default(-1)] size: isize) -> R<Ref<Str>> {
        let newline = self.mode.get().newline;
        self.read_until(size.try_into().ok(), |text| newline.line_length(text))
    }

    fn tell(&self) -> R<i128> {
        let buffer = self.seekable_buffer()?;
        if self.reading.borrow().is_iterating {
            bail!(OSError, "telling position disabled by 'next()' call");
        }
        call(&self.borrowed(), name!("flush"))?;
        let end: u64 = ops::to_machine_int(&call(&buffer, name!("tell"))?, "long")?;
        let reading = self.reading.borrow();
        let (start, input, used) = (reading.before, reading.input.clone(), reading.used);
        drop(reading);
        self.locate(Place { offset: end.saturating_sub(input.len() as u64), ..start }, &input, used).map(Place::pack)
    }

    fn seek(&self, cookie: &V, #[default(0)] whence: i32) -> R<V> {
        let buffer = self.seekable_buffer()?;
        let cookie = match (whence, ops::index(cookie)?.as_int().and_then(|cookie| cookie.fit::<i128>()).unwrap_or(-1))
        {
            (0, ..0) => bail!(ValueError, "negative seek position {}", ops::repr(cookie)?),
            (0, cookie) => cookie,
            (1, 0) => self.tell()?,
            (2, 0) => {
                call(&self.borrowed(), name!("flush"))?;
                ops::to_machine_int::<i64>(&ops::call_method(&buffer, name!("seek"), &[0.into(), 2.into()])?, "long")?
                    .into()
            }
            (1, _) => return Err(unsupported("can't do nonzero cur-relative seeks")),
            (2, _) => return Err(unsupported("can't do nonzero end-relative seeks")),
            _ => bail!(ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        call(&self.borrowed(), name!("flush"))?;
        let (place, mut reading) = (Place::unpack(cookie), Reading::default());
        ops::call_method(&buffer, name!("seek"), &[place.offset.into()])?;
        (reading.state.flags, reading.endings.holds_return, reading.before) = (place.flags, place.holds_return, place);
        reading.before.skipped = 0;
        self.reading.replace(reading);
        if place.skipped > 0 {
            self.read_chunk(&buffer)?;
            let (mut reading, skipped) = (self.reading.borrow_mut(), place.skipped as usize);
            if skipped > reading.text.len() || reading.text.get(skipped).copied().is_some_and(utf8::is_continuation) {
                bail!(OSError, "can't restore logical file position");
            }
            reading.used = skipped;
        }
        self.coder.get().place_encoder(cookie == 0).map(|()| cookie.into())
    }

    #[getter]
    fn newlines(&self) -> V {
        self.reading.borrow().endings.seen(self.mode.get().newline)
    }
}
