//! `#[builtins]`: for each function, a wrapper that binds and converts its arguments.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{FnArg, Ident, ImplItem, ImplItemFn, ItemImpl, Pat, Type};

use crate::take_attributes;

pub fn expand(arguments: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let table: Ident = if arguments.is_empty() { format_ident!("BUILTINS") } else { syn::parse2(arguments)? };
    let mut block: ItemImpl = syn::parse2(item)?;
    let owner = block.self_ty.clone();
    let mut defs = Vec::new();
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item {
            defs.extend(definitions(&owner, function)?);
        }
    }
    Ok(quote! {
        #[allow(non_snake_case, clippy::wrong_self_convention, clippy::too_many_arguments)]
        #block

        impl #owner {
            pub const #table: &'static [::brevi_runtime::Def] = &[#(#defs),*];
        }
    })
}

/// What a function's parameter list says about how Python calls it.
#[derive(Default)]
struct Parameters {
    /// `Method` or `ClassMethod`, if the first parameter is a receiver.
    receiver: Option<&'static str>,
    names: Vec<String>,
    required: u32,
    first_keyword: Option<usize>,
    first_keyword_only: Option<usize>,
    variadic: bool,
    unbound: bool,
    /// The expression that the wrapper passes for each Rust parameter.
    conversions: Vec<TokenStream>,
}

impl Parameters {
    fn read(function: &mut ImplItemFn) -> syn::Result<Parameters> {
        let mut parameters = Parameters::default();
        for (position, input) in function.sig.inputs.iter_mut().enumerate() {
            let FnArg::Typed(input) = input else {
                parameters.receive("Method");
                continue;
            };
            let name = match &*input.pat {
                Pat::Ident(pattern) => {
                    let name = pattern.ident.unraw().to_string();
                    name.strip_prefix('_').unwrap_or(&name).to_owned()
                }
                _ => String::new(),
            };
            match (position, name.as_str(), type_name(&input.ty).as_str()) {
                (0, "this", _) => parameters.receive("Method"),
                (0, "class", _) => parameters.receive("ClassMethod"),
                (_, _, "Args") => {
                    parameters.unbound = true;
                    parameters.conversions.push(quote!(args));
                }
                (_, _, "&[V]") => {
                    parameters.variadic = true;
                    parameters.first_keyword_only = Some(parameters.names.len());
                    parameters.conversions.push(quote!(rest));
                }
                (_, _, ty) => parameters.push(name, ty, &mut input.attrs)?,
            }
        }
        Ok(parameters)
    }

    fn receive(&mut self, role: &'static str) {
        self.receiver = Some(role);
        self.conversions.push(quote!(SIGNATURE.receiver(receiver)?));
    }

    fn push(&mut self, name: String, ty: &str, attributes: &mut Vec<syn::Attribute>) -> syn::Result<()> {
        let index = self.names.len();
        self.names.push(name);
        if !take_attributes(attributes, "keyword").is_empty() {
            self.first_keyword.get_or_insert(index);
        }
        if !take_attributes(attributes, "keyword_only").is_empty() {
            self.first_keyword_only.get_or_insert(index);
        }
        let convert = quote!(SIGNATURE.convert(value, #index)?);
        let (given, missing) = match (take_attributes(attributes, "default").pop(), ty) {
            (Some(default), _) => (convert, default.parse_args::<TokenStream>()?),
            (None, "Option") => (quote!(Some(#convert)), quote!(None)),
            (None, "Nullable") => (quote!(if value.is_none() { None } else { Some(#convert) }), quote!(None)),
            (None, _) => {
                self.required |= 1 << index;
                (convert, quote!(unreachable!()))
            }
        };
        self.conversions.push(quote!(match bound[#index] { Some(value) => #given, None => #missing }));
        Ok(())
    }
}

/// The last segment of a path type, or `&[V]`.
fn type_name(ty: &Type) -> String {
    match ty {
        Type::Path(path) => path.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default(),
        Type::Group(group) => type_name(&group.elem),
        Type::Reference(reference) => match &*reference.elem {
            Type::Slice(slice) => format!("&[{}]", type_name(&slice.elem)),
            _ => String::new(),
        },
        _ => String::new(),
    }
}

/// One `Def` for each of the function's Python names.
fn definitions(owner: &Type, function: &mut ImplItemFn) -> syn::Result<Vec<TokenStream>> {
    let is_getter = !take_attributes(&mut function.attrs, "getter").is_empty();
    let is_setter = !take_attributes(&mut function.attrs, "setter").is_empty();
    let mut names = (take_attributes(&mut function.attrs, "name").iter())
        .map(|attribute| Ok(attribute.parse_args::<syn::LitStr>()?.value()))
        .collect::<syn::Result<Vec<_>>>()?;
    let parameters = Parameters::read(function)?;
    let ident = &function.sig.ident;
    if names.is_empty() {
        let name = ident.unraw().to_string();
        names.push(name.strip_prefix("set_").filter(|_| is_setter).unwrap_or(&name).to_owned());
    }
    let role = match (is_getter, is_setter) {
        (true, _) => "Getter",
        (_, true) => "Setter",
        _ if names[0] == "__new__" => "New",
        _ => parameters.receiver.unwrap_or("Function"),
    };
    let role = format_ident!("{role}");

    let Parameters { required, variadic, conversions, names: parameter_names, .. } = &parameters;
    let count = parameter_names.len();
    let positional = parameters.first_keyword_only.unwrap_or(count);
    let positional_only = parameters.first_keyword.unwrap_or(positional);
    let split = match parameters.receiver {
        Some(_) => quote!(let (receiver, args) = SIGNATURE.split_receiver(args)?;),
        None => quote!(let receiver = &::brevi_runtime::V::UNBOUND;),
    };
    let bind = (!parameters.unbound).then(|| quote!(let (bound, rest) = SIGNATURE.bind::<#count>(receiver, args)?;));

    let definition = |name: &String| {
        let is_next = name == "__next__";
        let call = quote!(<#owner>::#ident(#(#conversions),*));
        let (result, next) = if is_next {
            (quote!(::brevi_runtime::ops::or_stop_iteration(#call)), quote!(Some(|receiver| #call)))
        } else {
            (quote!(::brevi_runtime::IntoResult::into_result(#call)), quote!(None))
        };
        quote! {{
            const SIGNATURE: &::brevi_runtime::Signature = &::brevi_runtime::Signature {
                name: #name,
                role: ::brevi_runtime::Role::#role,
                parameters: &[#(#parameter_names),*],
                positional_only: #positional_only,
                positional: #positional,
                required: #required,
                variadic: #variadic,
            };
            #[allow(unused_variables, clippy::manual_unwrap_or, clippy::manual_unwrap_or_default, clippy::unit_arg)]
            unsafe extern "C" fn call(
                values: *const ::brevi_runtime::V,
                count: usize,
                names: Option<&::brevi_runtime::Tuple>,
            ) -> ::brevi_runtime::R<::brevi_runtime::V> {
                // SAFETY: the caller passes the parts of an `Args`.
                let args = unsafe { ::brevi_runtime::Args::from_raw(values, count, names) };
                #split
                #bind
                #result
            }
            ::brevi_runtime::Def { signature: SIGNATURE, call, next: #next }
        }}
    };
    Ok(names.iter().map(definition).collect())
}
