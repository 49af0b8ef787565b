//! Checks a declaration. Each error points at the tokens at fault.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Attribute, Error, Ident, ItemFn, Result, Visibility};

use crate::instances::{Instance, instances};
use crate::parse::{self, Field, SliceFunction};
use crate::types::{Class, Type};
use crate::{Dialect, broadcast, functions};

/// The most fields of an op, and the most registers of a state before a mask adds to it.
const MAX_FIELDS: usize = 4;
const MAX_REGISTERS: usize = 8;

/// A declaration that is complete and consistent.
pub struct Op {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub is_pair: bool,
    pub name: Ident,
    pub factor: Option<Ident>,
    pub slice_function: Option<SliceFunction>,
    pub fields: Vec<Field>,
    pub requires: Option<TokenStream>,
    pub accumulates: bool,
    /// An op has cases of only one of these kinds.
    pub cases: Vec<Case>,
    pub broadcast_cases: Vec<broadcast::Case>,
}

/// How the op reduces some of its element types.
pub struct Case {
    pub instances: Vec<Instance>,
    pub fold: Fold,
    /// The functions of a total: `finish`, and the optional ones.
    pub endings: Vec<ItemFn>,
    pub empty: Option<TokenStream>,
    pub if_all_masked: Option<TokenStream>,
    pub if_all_nan: Option<TokenStream>,
    pub fits: Option<TokenStream>,
    pub fused: bool,
}

/// How the op folds: in its own way, or as another op does.
pub enum Fold {
    Own(OwnFold),
    Shared(TokenStream),
}

pub struct OwnFold {
    /// The `Fields` type of its state, and whether that is one vector.
    pub fields: TokenStream,
    pub is_one_vector: bool,
    pub idempotent: bool,
    pub anchored: bool,
    pub multiply_adds: bool,
    pub norms: bool,
    pub functions: Vec<ItemFn>,
}

/// The entries of one kind, each of which has a known name and is given at most once.
pub struct Entries<T>(Vec<(Ident, T)>);

impl<T> Entries<T> {
    /// `names` has those that are public, and those that only built-in ops may use.
    pub fn new(
        kind: &str,
        names: [&[&str]; 2],
        dialect: Dialect,
        entries: Vec<(Ident, T)>,
    ) -> Result<Self> {
        let known = names[..if dialect == Dialect::BuiltIn { 2 } else { 1 }].concat();
        for (index, (name, _)) in entries.iter().enumerate() {
            if !known.iter().any(|known| name == known) {
                let known = known.join("`, `");
                let message = format!("unknown {kind} `{name}`: expected one of `{known}`");
                return Err(Error::new(name.span(), message));
            }
            if entries[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
        }
        Ok(Self(entries))
    }

    pub fn take(&mut self, wanted: &str) -> Option<T> {
        let index = self.0.iter().position(|(name, _)| name == wanted)?;
        Some(self.0.remove(index).1)
    }

    pub fn require(&mut self, wanted: &str, owner: &Ident, span: Span) -> Result<T> {
        self.take(wanted).ok_or_else(|| Error::new(span, format!("`{owner}` needs `{wanted}`")))
    }
}

impl Entries<TokenStream> {
    fn flag(&mut self, wanted: &str) -> Result<bool> {
        Ok(self
            .take(wanted)
            .map(syn::parse2)
            .transpose()?
            .is_some_and(|flag: syn::LitBool| flag.value))
    }
}

const SETTINGS: [&[&str]; 2] = [
    &["state", "empty", "if_all_masked", "if_all_nan", "idempotent", "requires"],
    &["fold", "accumulates", "fits", "fused", "anchored", "multiply_adds", "norms"],
];
const FUNCTIONS: [&[&str]; 2] = [
    &["identity", "first", "step", "merge", "finish"],
    &["step_packed", "needs_rescue", "to_rescue", "stands_if_moderate", "excess", "is_settled"],
];

pub fn validate(op: parse::Op, dialect: Dialect) -> Result<Op> {
    let parse::Op {
        attributes,
        visibility,
        is_pair,
        is_broadcast,
        name,
        factor,
        slice_function,
        fields,
        bodies,
    } = op;
    if let Some(field) = fields.get(MAX_FIELDS) {
        return Err(Error::new(
            field.name.span(),
            format!("an op has at most {MAX_FIELDS} fields"),
        ));
    }
    if let (Some(also), Dialect::Public) = (bodies.get(1), dialect) {
        return Err(Error::new(also.span, "unknown entry `also`"));
    }
    if let (Some(factor), Dialect::Public) = (&factor, dialect) {
        return Err(Error::new(
            factor.span(),
            "declare a field inside the op, as `pub name: Type;`",
        ));
    }
    let (cases, requires) = (Vec::new(), None);
    let mut op = Op {
        attributes,
        visibility,
        is_pair,
        name,
        factor,
        slice_function,
        fields,
        requires,
        accumulates: false,
        cases,
        broadcast_cases: Vec::new(),
    };
    let mut covered = Vec::new();
    for body in bodies {
        let add_case = if is_broadcast { broadcast::add_case } else { Op::add_case };
        add_case(&mut op, body, &mut covered, dialect)?;
    }
    Ok(op)
}

impl Op {
    /// A later case has the first one's `empty` and `finish`, unless it gives its own.
    fn add_case(
        &mut self,
        body: parse::Body,
        covered: &mut Vec<Type>,
        dialect: Dialect,
    ) -> Result<()> {
        let (parse::Body { span, arms, settings, functions }, name) = (body, &self.name);
        let mut settings = Entries::new("setting", SETTINGS, dialect, settings)?;
        let named = functions.into_iter().map(|function| (function.sig.ident.clone(), function));
        let mut functions = Entries::new("function", FUNCTIONS, dialect, named.collect())?;
        functions.0.iter().try_for_each(|(_, function)| {
            functions::check_signature(function, self.is_pair, dialect)
        })?;
        let instances = instances(arms, covered, dialect)?;
        if instances.is_empty() {
            return Err(Error::new(span, format!("`{name}` needs `types`")));
        }

        let main = self.cases.first();
        let finish = functions.require("finish", name, span);
        let mut endings =
            vec![finish.or_else(|error| main.map(|it| it.endings[0].clone()).ok_or(error))?];
        let optional = ["is_settled", "stands_if_moderate", "excess"];
        endings.extend(optional.iter().filter_map(|item| functions.take(item)));
        if instances.iter().any(|instance| instance.rescue.is_some()) {
            endings.push(functions.require("needs_rescue", name, span)?);
            if !self.is_pair {
                endings.push(functions.require("to_rescue", name, span)?);
            }
        }
        check_count(&endings, &instances)?;
        if let Some(value) = settings.0.iter().find(|it| self.is_pair && it.0 == "if_all_nan") {
            return Err(Error::new(value.0.span(), "`SkipNan` takes no pair op"));
        }
        let fold = match settings.take("fold") {
            Some(shared) => Fold::Shared(shared),
            None if main.is_some() => return Err(Error::new(span, "`also` needs `fold`")),
            None => Fold::Own(own_fold(self, &mut settings, &mut functions, &instances)?),
        };
        let case = Case {
            instances,
            fold,
            endings,
            empty: settings.take("empty").or_else(|| main?.empty.clone()),
            if_all_masked: settings.take("if_all_masked"),
            if_all_nan: settings.take("if_all_nan"),
            fits: settings.take("fits"),
            fused: settings.flag("fused")?,
        };
        self.cases.push(case);
        self.requires = self.requires.take().or(settings.take("requires"));
        self.accumulates |= settings.flag("accumulates")?;

        let settings = settings.0.iter().map(|(name, _)| name);
        match settings.chain(functions.0.iter().map(|(name, _)| name)).next() {
            Some(unused) => {
                let is_for_rescue = unused.to_string().ends_with("rescue");
                let reason = if is_for_rescue { "no type has a `rescue`" } else { "`fold` is set" };
                Err(Error::new(unused.span(), format!("`{unused}` has no effect: {reason}")))
            }
            None => Ok(()),
        }
    }
}

/// Under a mask, elements are counted in the op's own lanes and totals.
fn check_count(endings: &[ItemFn], instances: &[Instance]) -> Result<()> {
    let is_too_narrow =
        |it: &&Instance| it.lane.bytes == 1 || it.total.bytes < 8 && it.total.class != Class::Float;
    match (endings.iter().find_map(functions::count), instances.iter().find(is_too_narrow)) {
        (Some(count), Some(Instance { element, .. })) => {
            let needs = "a `lane` of 16 bits or more, and a `total` that is a float or has 64 bits";
            Err(Error::new_spanned(
                count,
                format!("to take a count, `{}` needs {needs}", element.name),
            ))
        }
        _ => Ok(()),
    }
}

fn own_fold(
    Op { name, is_pair, .. }: &Op,
    settings: &mut Entries<TokenStream>,
    functions: &mut Entries<ItemFn>,
    instances: &[Instance],
) -> Result<OwnFold> {
    let state: syn::Type = syn::parse2(settings.require("state", name, name.span())?)?;
    let (mut values, mut positions) = (0, 0);
    let fields = fields(&state, &mut values, &mut positions)?;
    let (idempotent, anchored) = (settings.flag("idempotent")?, settings.flag("anchored")?);
    let has_bytes = instances.iter().any(|instance| instance.lane.bytes == 1);
    let fault = if positions > 0 && *is_pair {
        Some("the state of a pair op has no position")
    } else if positions > 0 && instances.iter().any(|instance| instance.total.bytes < 8) {
        Some("a position needs a 64-bit `total`, such as `Widest`")
    } else if positions > 0 && !idempotent {
        Some("a position needs `idempotent = true`")
    } else if values + positions * if has_bytes { 2 } else { 1 } > MAX_REGISTERS {
        Some("a state has at most 8 fields, and in byte lanes a position counts as two")
    } else {
        None
    };
    if let Some(message) = fault {
        return Err(Error::new_spanned(state, message));
    }
    if instances.iter().any(|instance| instance.has_two_parts != instances[0].has_two_parts) {
        return Err(Error::new(
            name.span(),
            "an op takes either complex elements or others, not both",
        ));
    }

    let required =
        ["identity", "step", "merge"].map(|item| functions.require(item, name, name.span()));
    let mut own = required.into_iter().collect::<Result<Vec<_>>>()?;
    own.extend(["first", "step_packed"].iter().filter_map(|item| functions.take(item)));
    Ok(OwnFold {
        fields,
        is_one_vector: values + positions == 1,
        idempotent,
        anchored,
        multiply_adds: settings.flag("multiply_adds")?,
        norms: settings.flag("norms")?,
        functions: own,
    })
}

/// The `Fields` type of a state, which is `V`, `At`, or a tuple of states.
fn fields(state: &syn::Type, values: &mut usize, positions: &mut usize) -> Result<TokenStream> {
    match state {
        syn::Type::Path(path) if path.path.is_ident("V") => {
            *values += 1;
            Ok(quote!(__lanefold::Values))
        }
        syn::Type::Path(path) if path.path.is_ident("At") => {
            *positions += 1;
            Ok(quote!(__lanefold::Positions))
        }
        syn::Type::Tuple(tuple) if (2..=4).contains(&tuple.elems.len()) => {
            let parts = tuple.elems.iter().map(|part| fields(part, values, positions));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            Ok(quote!((#(#parts),*)))
        }
        _ => Err(Error::new_spanned(state, "a state is `V`, `At`, or a tuple of 2 to 4 of them")),
    }
}
