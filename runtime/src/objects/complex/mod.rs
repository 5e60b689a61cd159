//! `complex`.

mod arithmetic;
mod methods;

pub use arithmetic::{Parts, binary};
pub use methods::operand;

use crate::{ClassDef, Header, Ref, object};

pub static COMPLEX: ClassDef = ClassDef::of::<Complex>("complex").subclassable().builtins(methods::METHODS);

#[object(COMPLEX)]
pub struct Complex {
    pub real: f64,
    pub imag: f64,
}

impl Complex {
    #[inline]
    pub fn new(real: f64, imag: f64) -> Ref<Complex> {
        Ref::new(Complex { header: Header::new(), real, imag })
    }

    #[inline]
    pub fn parts(&self) -> Parts {
        Parts(self.real, self.imag)
    }
}
