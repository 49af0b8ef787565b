//! Which ops and types are compiled in. Each takes seconds, so more than a few have to be asked for.

use crate::sample::is_in_sample;

pub const fn is_built(op: &str, element: &str) -> bool {
    option_env!("LANEFOLD_TEST_FULL").is_some() && is_in_part(element)
        || is_in_sample(op, element)
            && (option_env!("LANEFOLD_TEST_SAMPLE").is_some() || is_always_built(op, element))
}

/// `LANEFOLD_TEST_PART` keeps a full build to a third of the types, so that it needs less memory.
const fn is_in_part(element: &str) -> bool {
    let Some(part) = option_env!("LANEFOLD_TEST_PART") else { return true };
    let &[part @ b'1'..=b'3'] = part.as_bytes() else {
        panic!("LANEFOLD_TEST_PART must be 1, 2 or 3");
    };
    part == match element.as_bytes() {
        b"bool" | b"u8" | b"i8" | b"u16" | b"i16" => b'1',
        b"u32" | b"i32" | b"u64" | b"i64" => b'2',
        _ => b'3',
    }
}

/// Every op, one type of each kind, and the pairs that tests ask for by name.
const fn is_always_built(op: &str, element: &str) -> bool {
    matches!(
        (op.as_bytes(), element.as_bytes()),
        (_, b"f32")
            | (b"Sum", b"bool" | b"u8" | b"i32" | b"f16" | b"f64" | b"complex_f32")
            | (b"Min" | b"Max", b"f16" | b"bf16")
            | (b"ArgMax", b"u8" | b"i16" | b"f16")
            | (b"BitAnd" | b"BitOr" | b"BitXor" | b"BitHamming" | b"Sub", b"u8")
            | (b"Dot", b"i8")
    )
}
