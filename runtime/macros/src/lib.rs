//! The macros that turn Rust structs into Python objects and typed Rust functions into Python builtins.

mod builtins;
mod object;

use proc_macro::TokenStream;

/// Makes a struct a heap object: `#[object(CLASS_DEF)]`, or `#[object(CLASS_DEF, KindVariant)]` for a core kind.
///
/// It gains a first field, `header: Header`, and a `Trace` that visits every field not marked `#[untraced]`.
/// A last argument `manual_trace` leaves `Trace` to the author.
#[proc_macro_attribute]
pub fn object(arguments: TokenStream, item: TokenStream) -> TokenStream {
    object::expand(arguments.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Derives `Trace` for a struct or enum that objects embed. Fields marked `#[untraced]` must own no object.
#[proc_macro_derive(Trace, attributes(untraced))]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    object::trace(&syn::parse_macro_input!(item)).into()
}

/// Lists the functions of an `impl` block in `Self::BUILTINS`, or in `Self::NAME` for `#[builtins(NAME)]`.
///
/// A function is a method if it starts with `&self` or `this`, a class method if it starts with `class`, and otherwise
/// a plain function (in a class, a static method). `__new__` starts with `class`. `__next__` returns `R<Option<V>>`.
///
/// | On a function | Meaning |
/// | --- | --- |
/// | `#[name("x")]` | The Python name. Several make aliases. |
/// | `#[getter]` | A computed attribute. |
/// | `#[setter]` | On `set_x`. If the value is an `Option`, `None` is a deletion. |
///
/// | On a parameter | Meaning |
/// | --- | --- |
/// | a type with `FromArg` | Required, and positional only. A leading `_` or `r#` is not part of its name. |
/// | `Option<T>` | Optional. |
/// | `Nullable<T>` | Optional, and Python's `None` counts as missing. |
/// | `#[default(expr)]` | Optional. |
/// | `#[keyword]` | This one and those after it can be passed by name. |
/// | `#[keyword_only]` | This one and those after it must be. |
/// | `&[V]` | The remaining positional arguments. |
/// | `Args` | All the arguments after the receiver, unbound. |
#[proc_macro_attribute]
pub fn builtins(arguments: TokenStream, item: TokenStream) -> TokenStream {
    builtins::expand(arguments.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Removes the attributes called `name` and returns them.
fn take_attributes(attributes: &mut Vec<syn::Attribute>, name: &str) -> Vec<syn::Attribute> {
    attributes.extract_if(.., |attribute| attribute.path().is_ident(name)).collect()
}
