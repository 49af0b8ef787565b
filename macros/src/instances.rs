//! Resolves an op's table of types.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Result};

use crate::entries::{Dialect, Entries};
use crate::parse;
use crate::types::{self, Class, Type};

/// The op for one element type.
pub struct Instance {
    pub element: Type,
    pub lane: Type,
    pub row_lane: Type,
    pub total: Type,
    /// Types that may hold the names that [`Type::resolve`] knows.
    pub output: TokenStream,
    pub conversion: TokenStream,
    pub retry: Option<TokenStream>,
    /// Whether the fold gets a real and an imaginary part.
    pub has_two_parts: bool,
}

const CHOICES: [&[&str]; 2] = [&["lane", "total", "output"], &["row_lane", "through", "retry"]];

/// As in a `match`, each element type takes the first arm that names it. `covered` has the types of
/// the earlier arms.
pub fn instances(
    arms: Vec<parse::Arm>,
    covered: &mut Vec<Type>,
    dialect: Dialect,
) -> Result<Vec<Instance>> {
    let mut instances = Vec::new();
    for arm in arms {
        let mut choices = Entries::new("choice", CHOICES, dialect, arm.choices)?;
        let (owner, span) = (&arm.elements[0], arm.elements[0].span());
        let lane = choices.require("lane", owner, span)?;
        let output = choices.require("output", owner, span)?;
        let row_lane = choices.take("row_lane").unwrap_or_else(|| lane.clone());
        let total = choices.take("total").unwrap_or_else(|| row_lane.clone());
        let (through, retry) = (choices.take("through"), choices.take("retry"));
        for name in &arm.elements {
            let mut elements = types::elements(&name.to_string());
            if elements.is_empty() {
                let groups = "`integers`, `floats`, `reals` or `complex`";
                return Err(Error::new(
                    name.span(),
                    format!("`{name}` is not an element type, {groups}"),
                ));
            }
            elements.retain(|element| !covered.contains(element));
            if elements.is_empty() {
                return Err(Error::new(name.span(), format!("an earlier arm covers `{name}`")));
            }
            for element in elements {
                let lane =
                    lane_type(&lane, element, through.is_none().then_some(element.part()), true)?;
                let row_lane = lane_type(&row_lane, element, Some(lane), true)?;
                let total = lane_type(&total, element, Some(row_lane), false)?;
                covered.push(element);
                instances.push(Instance {
                    element,
                    lane,
                    row_lane,
                    total,
                    output: output.clone(),
                    conversion: through
                        .clone()
                        .unwrap_or_else(|| default_conversion(element, lane)),
                    retry: retry.clone(),
                    has_two_parts: element.class == Class::Complex && through.is_none(),
                });
            }
        }
    }
    Ok(instances)
}

/// Elements are staged where loading them would take more than an instruction or two.
fn default_conversion(element: Type, lane: Type) -> TokenStream {
    let is_staged = match element.class {
        Class::Complex => true,
        Class::Float => element.is_half() && lane.bytes == 8,
        _ => lane.class == Class::Float,
    };
    let lane = lane.tokens(&quote!(), proc_macro2::Span::call_site());
    if is_staged { quote!(ToLanes<#lane>) } else { quote!(Direct) }
}

/// The lane type that `name` stands for, which must have room for what comes from `source`, and if it
/// `holds_elements`, for their fractions.
fn lane_type(
    name: &TokenStream,
    element: Type,
    source: Option<Type>,
    holds_elements: bool,
) -> Result<Type> {
    let message = match (
        element.resolve(&name.to_string()).map(Type::part).filter(|it| it.is_lane()),
        source,
    ) {
        (None, _) => {
            format!(
                "`{name}` is not a lane type for `{}`: use an integer, f32 or f64",
                element.name
            )
        }
        (Some(lane), Some(source)) if lane.bytes < source.bytes => {
            format!("`{}` is narrower than `{}`", lane.name, source.name)
        }
        (Some(lane), Some(source))
            if holds_elements && source.class == Class::Float && lane.class != Class::Float =>
        {
            format!("`{}` elements need a float lane, not `{}`", element.name, lane.name)
        }
        (Some(lane), _) => return Ok(lane),
    };
    Err(Error::new_spanned(name, message))
}
