//! `cmath`.

use brevi_runtime::objects::complex::Parts;
use brevi_runtime::{Module, R, builtins, error};
use num_complex::Complex64;
use pymath::cmath;

use super::raise;

pub fn init(module: &Module) -> R<()> {
    module.add_functions(Functions::ELEMENTARY);
    module.add_functions(Functions::BUILTINS);
    super::add_constants(module);
    module.add("infj", Parts(0.0, f64::INFINITY));
    module.add("nanj", Parts(0.0, f64::NAN));
    Ok(())
}

struct Functions;

fn number(Parts(real, imag): Parts) -> Complex64 {
    Complex64::new(real, imag)
}

fn result(outcome: pymath::Result<Complex64>) -> R<Parts> {
    outcome.map(|z| Parts(z.re, z.im)).map_err(raise)
}

/// For three functions, `pymath` follows later versions of Python in keeping a definite part when the argument has
/// a zero and a NaN in these places.
fn undefined_if(zero: f64, nan: f64, otherwise: pymath::Result<Complex64>) -> R<Parts> {
    if zero == 0.0 && nan.is_nan() { Ok(Parts(f64::NAN, f64::NAN)) } else { result(otherwise) }
}

macro_rules! elementary {
    ($($name:ident)+) => {
        #[builtins(ELEMENTARY)]
        impl Functions {$(
            fn $name(z: Parts) -> R<Parts> {
                result(cmath::$name(number(z)))
            }
        )+}
    };
}

elementary!(acos asin asinh atan atanh cos cosh exp log10 sin sinh sqrt);

#[builtins]
impl Functions {
    fn acosh(z: Parts) -> R<Parts> {
        undefined_if(z.0, z.1, cmath::acosh(number(z)))
    }

    fn tan(z: Parts) -> R<Parts> {
        undefined_if(z.1, z.0, cmath::tan(number(z)))
    }

    fn tanh(z: Parts) -> R<Parts> {
        undefined_if(z.0, z.1, cmath::tanh(number(z)))
    }

    fn log(z: Parts, base: Option<Parts>) -> R<Parts> {
        let natural = |z| result(cmath::log(number(z), None));
        base.map_or_else(
            || natural(z),
            |base| natural(z)?.over(natural(base)?).ok_or_else(|| raise(pymath::Error::EDOM)),
        )
    }

    fn phase(z: Parts) -> R<f64> {
        cmath::phase(number(z)).map_err(raise)
    }

    fn polar(z: Parts) -> R<(f64, f64)> {
        cmath::polar(number(z)).map_err(raise)
    }

    fn rect(r: f64, phi: f64) -> R<Parts> {
        result(cmath::rect(r, phi))
    }

    fn isfinite(z: Parts) -> bool {
        z.is_finite()
    }

    fn isinf(z: Parts) -> bool {
        z.is_infinite()
    }

    fn isnan(z: Parts) -> bool {
        z.0.is_nan() || z.1.is_nan()
    }

    fn isclose(#[keyword] a: Parts, b: Parts, #[keyword_only] rel_tol: Option<f64>, abs_tol: Option<f64>) -> R<bool> {
        cmath::isclose(number(a), number(b), rel_tol, abs_tol)
            .map_err(|_| error!(ValueError, "tolerances must be non-negative"))
    }
}
