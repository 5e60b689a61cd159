//! `#[object]` and `#[derive(Trace)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Fields, Ident, Token, parse_quote};

pub fn expand(arguments: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let arguments = Punctuated::<Ident, Token![,]>::parse_terminated.parse2(arguments)?;
    let manual_trace = arguments.iter().any(|argument| argument == "manual_trace");
    let mut arguments = arguments.iter().filter(|argument| *argument != "manual_trace");
    let mut item: DeriveInput = syn::parse2(item)?;
    let def = arguments.next().ok_or_else(|| syn::Error::new_spanned(&item.ident, "name the static `ClassDef`"))?;
    let kind = arguments.next().cloned().unwrap_or_else(|| format_ident!("Native"));
    let trace = (!manual_trace).then(|| trace(&item));

    let Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) = &mut item.data else {
        return Err(syn::Error::new_spanned(&item.ident, "an object is a struct with named fields"));
    };
    for field in &mut fields.named {
        crate::take_attributes(&mut field.attrs, "untraced");
    }
    fields.named.insert(0, parse_quote!(pub header: ::brevi_runtime::Header));
    let name = &item.ident;
    Ok(quote! {
        #[repr(C)]
        #item

        #trace

        // SAFETY: the struct is `repr(C)` and starts with its header.
        unsafe impl ::brevi_runtime::Object for #name {
            const KIND: ::brevi_runtime::Kind = ::brevi_runtime::Kind::#kind;
            const DEF: &'static ::brevi_runtime::ClassDef = &#def;
        }
    })
}

pub fn trace(item: &DeriveInput) -> TokenStream {
    let arm = |path: TokenStream, fields: &Fields| {
        let (members, names): (Vec<_>, Vec<_>) = (fields.iter().zip(fields.members()).enumerate())
            .filter(|(_, (field, _))| !field.attrs.iter().any(|attribute| attribute.path().is_ident("untraced")))
            .map(|(index, (_, member))| (member, format_ident!("field_{index}")))
            .unzip();
        quote!(#path { #(#members: #names,)* .. } => { #(::brevi_runtime::Trace::trace(#names, visit);)* })
    };
    let arms: Vec<_> = match &item.data {
        Data::Struct(data) => vec![arm(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            data.variants.iter().map(|syn::Variant { ident, fields, .. }| arm(quote!(Self::#ident), fields)).collect()
        }
        Data::Union(_) => return syn::Error::new_spanned(item, "a union cannot be traced").into_compile_error(),
    };
    let name = &item.ident;
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    quote! {
        impl #parameters ::brevi_runtime::Trace for #name #arguments #bounds {
            #[allow(unused_variables)]
            fn trace(&self, visit: &mut ::brevi_runtime::Visitor<'_>) {
                match self { #(#arms)* }
            }
        }
    }
}
