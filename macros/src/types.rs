//! The element types, their groups, and the types that follow from each.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Unsigned,
    Signed,
    Float,
    Complex,
}

/// An element type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub name: &'static str,
    pub class: Class,
    pub bytes: usize,
}

const fn of(name: &'static str, class: Class, bytes: usize) -> Type {
    Type { name, class, bytes }
}

const U8: Type = of("u8", Class::Unsigned, 1);
const U64: Type = of("u64", Class::Unsigned, 8);
const I64: Type = of("i64", Class::Signed, 8);
const F32: Type = of("f32", Class::Float, 4);
const F64: Type = of("f64", Class::Float, 8);

const ELEMENTS: [Type; 15] = [
    of("bool", Class::Bool, 1),
    U8,
    of("u16", Class::Unsigned, 2),
    of("u32", Class::Unsigned, 4),
    U64,
    of("i8", Class::Signed, 1),
    of("i16", Class::Signed, 2),
    of("i32", Class::Signed, 4),
    I64,
    of("f16", Class::Float, 2),
    of("bf16", Class::Float, 2),
    F32,
    F64,
    of("complex_f32", Class::Complex, 8),
    of("complex_f64", Class::Complex, 16),
];

/// The element types that a name stands for: one type, or a group.
pub fn elements(name: &str) -> Vec<Type> {
    let belongs = |element: &Type| match name {
        "integers" => matches!(element.class, Class::Signed | Class::Unsigned),
        "floats" => element.class == Class::Float,
        "reals" => !matches!(element.class, Class::Bool | Class::Complex),
        "complex" => element.class == Class::Complex,
        _ => element.name == name,
    };
    ELEMENTS.into_iter().filter(belongs).collect()
}

impl Type {
    /// The type that `name` stands for when the element type is `self`.
    pub fn resolve(self, name: &str) -> Option<Self> {
        Some(match (name, self.class) {
            ("Element", _) | ("Native" | "Wide" | "Float", Class::Complex) => self,
            ("Real", _) => self.resolve("Float")?.part(),
            ("Native", Class::Bool) => U8,
            ("Native" | "Wide" | "Float", Class::Float) if self.bytes <= 4 => F32,
            ("Native", _) => self,
            ("Wide" | "Widest", Class::Bool | Class::Unsigned) => U64,
            ("Wide" | "Widest", Class::Signed) => I64,
            ("Wide" | "Widest" | "Float", _) => F64,
            ("Unsigned", _) => {
                let same_size = |it: &Self| (it.class, it.bytes) == (Class::Unsigned, self.bytes);
                return ELEMENTS.into_iter().find(same_size);
            }
            _ => return ELEMENTS.into_iter().find(|element| element.name == name),
        })
    }

    /// The type of a complex number's parts, and any other type itself.
    pub fn part(self) -> Self {
        match (self.class, self.bytes) {
            (Class::Complex, 8) => F32,
            (Class::Complex, _) => F64,
            _ => self,
        }
    }

    pub fn is_half(self) -> bool {
        self.class == Class::Float && self.bytes == 2
    }

    /// Whether vectors compute in this type.
    pub fn is_lane(self) -> bool {
        !matches!(self.class, Class::Bool | Class::Complex) && !self.is_half()
    }

    /// The type as code, with errors in it reported at `span`. `private` is the path of lanefold's
    /// hidden module.
    pub fn tokens(self, private: &TokenStream, span: Span) -> TokenStream {
        let name = Ident::new(self.part().name, span);
        if self.class == Class::Complex {
            quote_spanned!(span=> #private::Complex::<#name>)
        } else if self.is_half() {
            quote_spanned!(span=> #private::#name)
        } else {
            name.into_token_stream()
        }
    }
}
