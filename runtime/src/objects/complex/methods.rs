//! The Python methods of `complex`.

use brevi_text::parse::{self, ComplexError};

use super::{COMPLEX, Complex, Parts, arithmetic};
use crate::objects::{float, int};
use crate::{
    BinaryOp, Class, CompareOp, Def, FromArg, Header, Kind, Nullable, Object, Parameter, R, Ref, Str, V, bail,
    binary_operators, builtins, error, name, ops, rich_comparisons,
};

pub(super) const METHODS: &[&[Def]] = &[Complex::BUILTINS, Complex::OPERATORS, Complex::COMPARISONS];

/// The value of a complex, a float or an int, which are all that the operators accept.
#[inline]
pub fn operand(value: &V) -> R<Option<Parts>> {
    match value.downcast::<Complex>() {
        Some(complex) => Ok(Some(complex.parts())),
        None => Ok(float::operand(value)?.map(Parts::from)),
    }
}

/// Any number, through `__complex__`, `__float__` or `__index__`.
impl FromArg<'_> for Parts {
    fn from_arg(value: &V, _: Parameter) -> R<Parts> {
        through_method(value)?.map_or_else(|| ops::to_f64(value).map(Parts::from), Ok)
    }
}

fn through_method(value: &V) -> R<Option<Parts>> {
    if let Some(complex) = value.exact::<Complex>() {
        return Ok(Some(complex.parts()));
    } else if value.exact_kind().is_atom() {
        return Ok(None);
    }
    let Some(method) = ops::find_special(value, name!("__complex__"))? else { return Ok(None) };
    let result = ops::call(&method, &[])?;
    match result.downcast::<Complex>() {
        Some(complex) => crate::warning::check_exact("__complex__", &result, &COMPLEX).map(|()| Some(complex.parts())),
        None => bail!(TypeError, "__complex__ returned non-complex (type {})", result.class_name()),
    }
}

fn from_text(text: &Str) -> R<Parts> {
    match parse::complex(text.bytes()) {
        Ok((real, imag)) => Ok(Parts(real, imag)),
        Err(ComplexError::Malformed) => bail!(ValueError, "complex() arg is a malformed string"),
        Err(ComplexError::Underscore) => {
            bail!(ValueError, "could not convert string to complex: {}", ops::repr(&text.borrowed())?)
        }
    }
}

/// `real + imag * 1j`, where a part that is missing is not added, so that the signs of zeros survive.
fn from_numbers(real: &V, imag: Option<&V>) -> R<Parts> {
    let split = |value: &V, complex: Option<Parts>, wanted: &str| match complex {
        Some(Parts(real, imag)) => Ok((real, Some(imag))),
        None => match value.as_small_float().map_or_else(|| ops::try_f64(value), |float| Ok(Some(float)))? {
            Some(real) => Ok((real, None)),
            None => bail!(TypeError, "complex() {wanted} a number, not '{}'", value.class_name()),
        },
    };
    let (real, carried) = split(real, through_method(real)?, "first argument must be a string or")?;
    let Some(imag) = imag else { return Ok(Parts(real, carried.unwrap_or(0.0))) };
    let (imag, rotated) = split(imag, imag.downcast().map(Complex::parts), "second argument must be")?;
    Ok(Parts(rotated.map_or(real, |rotated| real - rotated), carried.map_or(imag, |carried| imag + carried)))
}

fn operate(op: BinaryOp, left: &V, right: &V) -> R<V> {
    let operands = operand(left)?.zip(operand(right)?);
    operands.map_or(Ok(V::NOT_IMPLEMENTED), |(left, right)| arithmetic::binary(op, left, right))
}

fn compare(op: CompareOp, left: &Complex, right: &V) -> R<V> {
    let is_equal = match right.as_int() {
        Some(int) => Some(left.imag == 0.0 && int.compare_to_float(left.real).is_some_and(|order| order.is_eq())),
        None => operand(right)?.map(|right| left.parts() == right),
    };
    Ok(is_equal.map_or(V::NOT_IMPLEMENTED, |is_equal| V::bool(is_equal == (op == CompareOp::Eq))))
}

rich_comparisons!(Complex, &Complex, compare; Eq __eq__ Ne __ne__);
binary_operators!(Complex, operate;
    Add __add__ __radd__, Sub __sub__ __rsub__, Mul __mul__ __rmul__, TrueDiv __truediv__ __rtruediv__,
);

#[builtins]
impl Complex {
    fn __new__(class: &Class, #[keyword] real: Option<&V>, imag: Option<&V>) -> R<V> {
        let zero = V::int(0);
        let real = real.unwrap_or(&zero);
        let Parts(real, imag) = match (real.downcast::<Str>(), imag) {
            (None, None) if class.is(&COMPLEX) && real.exact::<Complex>().is_some() => return Ok(real.clone()),
            (Some(text), None) => from_text(text)?,
            (Some(_), Some(_)) => bail!(TypeError, "complex() can't take second arg if first is a string"),
            (None, Some(imag)) if imag.kind() == Kind::Str => {
                bail!(TypeError, "complex() second arg can't be a string")
            }
            (None, _) => from_numbers(real, imag)?,
        };
        Ok(Ref::with_class(class, Complex { header: Header::new(), real, imag }).into())
    }

    #[name("__complex__")]
    #[name("__pos__")]
    fn same(&self) -> V {
        if self.is_exact() { self.to_value() } else { self.parts().into() }
    }

    fn __repr__(&self) -> Ref<Str> {
        let mut out = Vec::new();
        brevi_text::float::complex_repr(self.real, self.imag, &mut out);
        Str::from_bytes(&out)
    }

    fn __format__(&self, spec: &Str) -> R<Ref<Str>> {
        int::format_number(&self.borrowed(), spec, |spec, out| Ok(spec.format_complex(self.real, self.imag, out)))
    }

    fn __hash__(&self) -> i64 {
        const IMAGINARY: i64 = 1_000_003;
        let [real, imag] = [self.real, self.imag].map(|part| ops::hash_float(part, &self.borrowed()));
        ops::finish_hash(real.wrapping_add(imag.wrapping_mul(IMAGINARY)))
    }

    fn __bool__(&self) -> bool {
        self.parts() != Parts::from(0.0)
    }

    fn __neg__(&self) -> Parts {
        Parts(-self.real, -self.imag)
    }

    fn __abs__(&self) -> R<f64> {
        self.parts().magnitude().ok_or_else(|| error!(OverflowError, "absolute value too large"))
    }

    fn __pow__(this: &V, other: &V, modulus: Nullable<&V>) -> R<V> {
        if modulus.is_some() {
            bail!(ValueError, "complex modulo");
        }
        operate(BinaryOp::Pow, this, other)
    }

    fn __rpow__(this: &V, other: &V, modulus: Nullable<&V>) -> R<V> {
        Complex::__pow__(other, this, modulus)
    }

    fn __getnewargs__(&self) -> (f64, f64) {
        (self.real, self.imag)
    }

    fn conjugate(&self) -> Parts {
        Parts(self.real, -self.imag)
    }

    #[getter]
    fn real(&self) -> f64 {
        self.real
    }

    #[getter]
    fn imag(&self) -> f64 {
        self.imag
    }
}
