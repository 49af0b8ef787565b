//! Checks a declaration. Each error points at the tokens at fault.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, ItemFn, Result};

use crate::entries::{Dialect, Entries};
use crate::instances::{Instance, instances};
use crate::op::{BroadcastCase, Case, Fold, Op, OwnFold};
use crate::parse::{self, Kind};
use crate::state::{self, Form, MAX_REGISTERS};
use crate::types::{Class, Type};
use crate::{normalize, signatures};

/// The most fields of an op.
const MAX_FIELDS: usize = 4;

const SETTINGS: [&[&str]; 2] = [
    &["state", "empty", "if_all_masked", "if_all_nan", "idempotent", "requires"],
    &[
        "fold",
        "accumulates",
        "fits",
        "inline_finish",
        "shifted",
        "multiply_adds",
        "costly_merge",
        "adds",
        "norms",
    ],
];
const FUNCTIONS: [&[&str]; 2] = [
    &["identity", "first", "step", "merge", "finish"],
    &[
        "step_packed",
        "step_where",
        "needs_retry",
        "to_retry",
        "stands_in_range",
        "excess",
        "is_settled",
    ],
];

pub fn validate(op: parse::Op, dialect: Dialect) -> Result<Op> {
    let parse::Op { attributes, visibility, kind, name, factor, slice_function, fields, bodies } =
        op;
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
    let inputs = match kind {
        Kind::Single | Kind::Normalize => 1,
        Kind::Pair | Kind::Broadcast => 2,
        Kind::Many => count_inputs(&bodies[0])?,
    };
    let (cases, requires) = (Vec::new(), None);
    let mut op = Op {
        attributes,
        visibility,
        inputs,
        is_built_in: dialect == Dialect::BuiltIn,
        finishes_in_vectors: bodies[0].functions.iter().any(signatures::is_vector_finish),
        name,
        factor,
        slice_function,
        fields,
        requires,
        accumulates: false,
        cases,
        broadcast_cases: Vec::new(),
        normalizing: None,
    };
    if let Some(function) = op.slice_function.as_ref().filter(|_| kind == Kind::Many) {
        return Err(Error::new(function.name.span(), "a `many op` has no slice function"));
    }
    let mut covered = Vec::new();
    for body in bodies {
        match kind {
            Kind::Broadcast => add_broadcast_case(&mut op, body, &mut covered, dialect)?,
            Kind::Normalize => normalize::validate(&mut op, body, dialect)?,
            _ => op.add_case(body, &mut covered, dialect)?,
        }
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
            signatures::check_signature(function, self.inputs, dialect)
        })?;
        let instances = instances(arms, covered, dialect)?;
        if instances.is_empty() {
            return Err(Error::new(span, format!("`{name}` needs `types`")));
        }

        let main = self.cases.first();
        let finish = functions.require("finish", name, span);
        let mut endings =
            vec![finish.or_else(|error| main.map(|it| it.endings[0].clone()).ok_or(error))?];
        let optional = ["is_settled", "stands_in_range", "excess"];
        endings.extend(optional.iter().filter_map(|item| functions.take(item)));
        if instances.iter().any(|instance| instance.retry.is_some()) {
            endings.push(functions.require("needs_retry", name, span)?);
            endings.push(functions.require("to_retry", name, span)?);
        }
        check_count(&endings, &instances)?;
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
            inline_finish: settings.flag("inline_finish")?,
        };
        self.cases.push(case);
        self.requires = self.requires.take().or(settings.take("requires"));
        self.accumulates |= settings.flag("accumulates")?;

        let settings = settings.0.iter().map(|(name, _)| name);
        match settings.chain(functions.0.iter().map(|(name, _)| name)).next() {
            Some(unused) => {
                let is_for_retry = unused.to_string().ends_with("retry");
                let reason = if is_for_retry { "no type has a `retry`" } else { "`fold` is set" };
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
    match (endings.iter().find_map(signatures::count), instances.iter().find(is_too_narrow)) {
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
    Op { name, inputs, .. }: &Op,
    settings: &mut Entries<TokenStream>,
    functions: &mut Entries<ItemFn>,
    instances: &[Instance],
) -> Result<OwnFold> {
    let state: syn::Type = syn::parse2(settings.require("state", name, name.span())?)?;
    let Form { fields, values, positions } = state::form(&state)?;
    let (idempotent, shifted) = (settings.flag("idempotent")?, settings.flag("shifted")?);
    let has_bytes = instances.iter().any(|instance| instance.lane.bytes == 1);
    let fault = if positions > 0 && *inputs > 1 {
        Some("only the state of an op of one input has a position")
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

    if *inputs > 2 && instances[0].has_two_parts {
        return Err(Error::new(name.span(), "a `many op` takes no complex elements"));
    }
    let required =
        ["identity", "step", "merge"].map(|item| functions.require(item, name, name.span()));
    let mut own = required.into_iter().collect::<Result<Vec<_>>>()?;
    own.extend(
        ["first", "step_packed", "step_where"].iter().filter_map(|item| functions.take(item)),
    );
    Ok(OwnFold {
        fields,
        is_one_vector: values + positions == 1,
        idempotent,
        shifted,
        costly_merge: settings.flag("costly_merge")?,
        adds: settings.flag("adds")?,
        multiply_adds: settings.flag("multiply_adds")?,
        norms: settings.flag("norms")?,
        functions: own,
    })
}

/// Adds one body of the declaration of a broadcast op to `op`.
fn add_broadcast_case(
    op: &mut Op,
    body: parse::Body,
    covered: &mut Vec<Type>,
    dialect: Dialect,
) -> Result<()> {
    let (parse::Body { span, arms, settings, functions }, name) = (body, &op.name);
    if let Some(function) = &op.slice_function {
        return Err(Error::new(function.name.span(), "a broadcast op has no slice function"));
    }
    let mut choices = arms.iter().flat_map(|arm| &arm.choices).map(|(choice, _)| choice);
    if let Some(choice) = choices.find(|&choice| choice != "lane" && choice != "output") {
        return Err(Error::new(
            choice.span(),
            format!("unknown choice `{choice}`: expected `lane` or `output`"),
        ));
    }
    let mut settings =
        Entries::new("setting", [&["requires"], &["residuals", "retry"]], dialect, settings)?;
    let named = functions.into_iter().map(|function| (function.sig.ident.clone(), function));
    let apply = Entries::new("function", [&["apply"], &[]], dialect, named.collect())?
        .require("apply", name, span)?;
    signatures::check_signature(&apply, 2, dialect)?;
    let instances = instances(arms, covered, dialect)?;
    match instances.first() {
        None => return Err(Error::new(span, format!("`{name}` needs `types`"))),
        Some(first) if instances.iter().any(|it| it.has_two_parts != first.has_two_parts) => {
            return Err(Error::new(
                span,
                "an op takes either complex elements or others, not both",
            ));
        }
        Some(_) => {}
    }
    op.requires = op.requires.take().or(settings.take("requires"));
    // A later case has the first one's `residuals`.
    let inherited = op.broadcast_cases.first().map(|first| first.residuals.clone());
    let residuals = settings.take("residuals").or(inherited).unwrap_or_else(|| quote!(Ignored));
    let retry = settings.take("retry").unwrap_or_else(|| quote!(()));
    op.broadcast_cases.push(BroadcastCase { instances, apply, residuals, retry });
    Ok(())
}

/// A `many op` has as many inputs as its `step` takes elements.
fn count_inputs(body: &parse::Body) -> Result<usize> {
    let message = "a `many op` needs a `step` that takes the state and three or four elements";
    match body.functions.iter().find(|function| function.sig.ident == "step") {
        Some(step) if (4..=5).contains(&step.sig.inputs.len()) => Ok(step.sig.inputs.len() - 1),
        Some(step) => Err(Error::new_spanned(&step.sig, message)),
        None => Err(Error::new(body.span, message)),
    }
}
