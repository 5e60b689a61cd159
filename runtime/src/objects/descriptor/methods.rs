//! `staticmethod` and `classmethod`.

use crate::objects::object::OBJECT;
use crate::{
    Args, Class, ClassDef, Field, Header, Kind, Method, Object, R, Ref, Special, V, builtins, name, object, ops,
};

pub static STATIC_METHOD: ClassDef = ClassDef::of::<StaticMethod>("staticmethod")
    .subclassable()
    .attributes()
    .builtins(&[StaticMethod::BUILTINS, StaticMethod::OWN]);
pub static CLASS_METHOD: ClassDef = ClassDef::of::<ClassMethod>("classmethod")
    .subclassable()
    .attributes()
    .builtins(&[ClassMethod::BUILTINS, ClassMethod::OWN]);

macro_rules! function_wrapper {
    ($name:ident, $def:ident) => {
        #[object($def)]
        pub struct $name {
            function: Field,
        }

        impl $name {
            pub fn new(function: &V) -> R<Ref<$name>> {
                let wrapper = Ref::new($name { header: Header::new(), function: Field::default() });
                wrapper.__init__(function).map(|()| wrapper)
            }

            #[inline]
            pub fn function(&self) -> V {
                self.function.get()
            }
        }

        #[builtins]
        impl $name {
            fn __new__(class: &Class, _args: Args) -> Ref<$name> {
                Ref::with_class(class, $name { header: Header::new(), function: Field::default() })
            }

            fn __init__(&self, function: &V) -> R<()> {
                if !self.function.replace(function.clone()).is_none() {
                    // Sites have looked through this wrapper, in whichever classes hold it.
                    OBJECT.class().changed();
                }
                copy_description(function, &self.borrowed())
            }

            fn __repr__(&self) -> R<String> {
                Ok(format!("<{}({})>", $def.name, ops::repr(&self.function())?))
            }

            #[getter]
            #[name("__func__")]
            #[name("__wrapped__")]
            fn wrapped(&self) -> V {
                self.function()
            }

            #[getter]
            fn __isabstractmethod__(&self) -> R<bool> {
                super::is_abstract(&self.function())
            }
        }
    };
}

function_wrapper!(StaticMethod, STATIC_METHOD);
function_wrapper!(ClassMethod, CLASS_METHOD);

fn copy_description(function: &V, wrapper: &V) -> R<()> {
    for name in
        [name!("__module__"), name!("__name__"), name!("__qualname__"), name!("__doc__"), name!("__annotations__")]
    {
        if let Some(value) = ops::find_attr(function, name)? {
            ops::set_attr(wrapper, name, value)?;
        }
    }
    Ok(())
}

#[builtins(OWN)]
impl StaticMethod {
    fn __get__(&self, _instance: &V, _class: Option<&V>) -> V {
        self.function()
    }

    fn __call__(&self, args: Args) -> R<V> {
        ops::call_with(&self.function(), args)
    }
}

impl ClassMethod {
    pub fn bind(&self, class: &Class) -> R<V> {
        let function = self.function();
        if function.kind() != Kind::Function && function.class().special(Special::Get).is_some() {
            return ops::descriptor_get(&function, Some(&class.borrowed()), class);
        }
        Ok(Method::new(function, class.to_value()).into())
    }
}

#[builtins(OWN)]
impl ClassMethod {
    fn __get__(&self, instance: &V, class: crate::Nullable<&Class>) -> R<V> {
        self.bind(class.unwrap_or_else(|| instance.class()))
    }
}
