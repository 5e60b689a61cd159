//! Unchecked access to a frame's registers. The bytecode's verifier has checked every index.

use brevi_bytecode::{Reg, Src};

use crate::{Borrowed, V};

#[derive(Clone, Copy)]
pub struct Registers(pub(super) *mut V);

impl Registers {
    #[inline(always)]
    fn at(self, reg: Reg) -> *mut V {
        self.0.wrapping_add(reg.index())
    }

    /// The value stays alive until this frame writes the register, which no callee can do.
    #[inline(always)]
    pub fn get(self, reg: Reg) -> Borrowed<'static> {
        // SAFETY: the register exists and is initialised.
        unsafe { Borrowed::from_bits((*self.at(reg)).bits()) }
    }

    #[inline(always)]
    pub fn read(self, src: Src) -> Borrowed<'static> {
        self.get(src.reg())
    }

    #[inline(always)]
    pub fn replace(self, reg: Reg, value: V) -> V {
        // SAFETY: the register exists, and the bytecode writes only those that own their values.
        unsafe { self.at(reg).replace(value) }
    }

    #[inline(always)]
    pub fn set(self, reg: Reg, value: V) {
        self.replace(reg, value);
    }

    /// The operand's value, moved out if the instruction takes it.
    #[inline(always)]
    pub fn own(self, src: Src) -> V {
        if src.is_taken() { self.replace(src.reg(), V::UNBOUND) } else { self.read(src).to_value() }
    }

    /// Empties the register if the instruction takes it. Fast paths skip this for immediates, which may stay behind.
    #[inline(always)]
    pub fn release(self, src: Src) {
        if src.is_taken() {
            self.set(src.reg(), V::UNBOUND);
        }
    }

    #[inline(always)]
    pub fn release_all(self, srcs: &[Src]) {
        for &src in srcs {
            self.release(src);
        }
    }

    /// # Safety
    /// Nothing else uses the register while the borrow lasts.
    #[inline(always)]
    pub unsafe fn borrow_mut<'a>(self, reg: Reg) -> &'a mut V {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.at(reg) }
    }
}
