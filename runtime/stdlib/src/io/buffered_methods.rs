//! The methods of the buffered streams.

use brevi_runtime::objects::buffer::BufferMut;
use brevi_runtime::{Args, Buffer, Bytes, Class, Object, R, Ref, V, bail, builtins, name, ops};

use super::base::{self, IoBase, check_ability};
use super::buffered::{self, Buffered, RANDOM, WRITER};
use super::{DEFAULT_BUFFER_SIZE, and_finally, call, is_closed, limit, set_wrapped};

/// Methods and attributes that only pass the question to the layer below, which the method `$below` gives.
macro_rules! delegate {
    ($owner:ident.$below:ident: $($method:ident)*; $($attribute:ident)*) => {
        #[brevi_runtime::builtins(DELEGATED)]
        impl $owner {
            $(fn $method(&self) -> R<V> {
                super::call(&self.$below()?, &brevi_runtime::Str::intern(stringify!($method)))
            })*

            $(#[getter]
            fn $attribute(&self) -> R<V> {
                ops::get_attr(&self.$below()?, &brevi_runtime::Str::intern(stringify!($attribute)))
            })*
        }
    };
}
pub(super) use delegate;

delegate!(Buffered.raw: fileno isatty seekable readable writable; closed name mode);

#[builtins]
impl Buffered {
    fn __new__(class: &Class, _args: Args) -> Ref<Buffered> {
        Buffered::allocate(class)
    }

    pub fn __init__(&self, #[keyword] raw: V, #[default(DEFAULT_BUFFER_SIZE as isize)] buffer_size: isize) -> R<()> {
        let is = |def| std::ptr::eq(self.class().def(), def);
        for (ability, is_needed) in
            [(name!("seekable"), is(&RANDOM)), (name!("readable"), !is(&WRITER)), (name!("writable"), self.can_write())]
        {
            if is_needed {
                check_ability(&raw, ability)?;
            }
        }
        if buffer_size <= 0 {
            bail!(ValueError, "buffer size must be strictly positive");
        }
        self.attach(raw, buffer_size as usize)
    }

    fn __repr__(&self) -> R<String> {
        let name = ops::get_attr(&self.borrowed(), name!("name")).map_err(|raised| raised.take()).ok();
        let name = name.map(|name| ops::repr(&name)).transpose()?.map(|name| format!(" name={name}"));
        Ok(format!("<{}{}>", self.class().display_name(), name.unwrap_or_default()))
    }

    fn close(&self) -> R<()> {
        let raw = self.raw()?;
        if is_closed(&raw)? {
            Ok(())
        } else {
            and_finally(call(&self.borrowed(), name!("flush")), || call(&raw, name!("close")))
        }
    }

    fn detach(&self) -> R<V> {
        let raw = self.raw()?;
        call(&self.borrowed(), name!("flush"))?;
        set_wrapped(&raw, false);
        self.raw.set(V::NONE);
        Ok(raw)
    }

    pub fn flush(&self) -> R<()> {
        if !self.can_write() {
            return call(&self.raw()?, name!("flush")).map(drop);
        }
        let mut session = self.session("flush")?;
        session.flush().and_then(|()| session.rewind())
    }

    fn seek(&self, target: i64, #[default(0)] whence: i32) -> R<i64> {
        if !(0..=libc::SEEK_HOLE).contains(&whence) {
            bail!(ValueError, "whence value {whence} unsupported");
        }
        let mut session = self.session("seek")?;
        check_ability(&session.raw, name!("seekable"))?;
        session.seek(target, whence)
    }

    fn tell(&self) -> R<i64> {
        let position = buffered::checked_position(&call(&self.raw()?, name!("tell"))?)?;
        Ok((position + self.session("tell")?.lead()).max(0))
    }

    fn truncate(&self, size: Option<V>) -> R<V> {
        let raw = self.session("truncate")?.raw;
        if !self.can_write() {
            return Err(super::unsupported("truncate"));
        }
        self.flush().and_then(|()| ops::call_method(&raw, name!("truncate"), &[size.into()]))
    }

    #[getter]
    #[name("raw")]
    fn raw_or_none(&self) -> Option<V> {
        self.raw.get()
    }
}

#[builtins(READING)]
impl Buffered {
    fn __next__(&self) -> R<Option<V>> {
        if !self.class().is_builtin() {
            return IoBase::__next__(&self.borrowed());
        }
        self.readline(None).map(|line| (!line.is_empty()).then(|| line.into()))
    }

    fn read(&self, size: Option<&V>) -> R<V> {
        if size.and_then(V::as_small_int).is_some_and(|size| size < -1) {
            bail!(ValueError, "read length must be non-negative or -1");
        }
        match limit(size)? {
            Some(size) => self.session("read")?.read(size),
            None => self.session("read")?.read_all(),
        }
    }

    pub fn read1(&self, #[default(-1)] size: isize) -> R<Ref<Bytes>> {
        let mut bytes = base::zeroed(size.try_into().unwrap_or(self.capacity.get()))?;
        let count = if size == 0 { None } else { self.session("read")?.read_some(&mut bytes)? };
        Ok(Bytes::new(&bytes[..count.unwrap_or(0)]))
    }

    fn readinto(&self, buffer: BufferMut) -> R<Option<usize>> {
        self.session("readinto")?.read_fully(&mut { buffer })
    }

    fn readinto1(&self, buffer: BufferMut) -> R<Option<usize>> {
        self.session("readinto")?.read_some(&mut { buffer })
    }

    fn readline(&self, size: Option<&V>) -> R<Ref<Bytes>> {
        let most = limit(size)?.unwrap_or(usize::MAX);
        self.session("readline")?.read_line(most)
    }

    fn peek(&self, _size: Option<isize>) -> R<V> {
        let mut session = self.session("peek")?;
        session.fill().map(|_| session.ahead().into())
    }
}

#[builtins(WRITING)]
impl Buffered {
    fn write(&self, bytes: Buffer) -> R<usize> {
        self.write_bytes(&bytes).map(|()| bytes.len())
    }
}

impl Buffered {
    pub fn write_bytes(&self, bytes: &[u8]) -> R<()> {
        if is_closed(&self.raw()?)? {
            bail!(ValueError, "write to closed file");
        }
        self.session("write")?.write(bytes)
    }
}
