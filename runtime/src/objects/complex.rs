//! `complex`.

use crate::{ClassDef, Header, Ref, object};

pub static COMPLEX: ClassDef = ClassDef::of::<Complex>("complex").subclassable();

#[object(COMPLEX)]
pub struct Complex {
    pub real: f64,
    pub imag: f64,
}

impl Complex {
    pub fn new(real: f64, imag: f64) -> Ref<Complex> {
        Ref::new(Complex { header: Header::new(), real, imag })
    }
}
