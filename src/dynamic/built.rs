//! Which element types the registries have.

use super::arrays::DType;

/// A flag for each type, from the variable `LANEFOLD_DYNAMIC_TYPES` of the build.
pub(super) const BUILT: [bool; DType::ALL.len()] = match option_env!("LANEFOLD_DYNAMIC_TYPES") {
    Some(list) => parse(list)
        .expect("LANEFOLD_DYNAMIC_TYPES must be names of element types, such as `i64,f32`"),
    None => [true; DType::ALL.len()],
};

/// The flags for a list of names with commas between them, unless one is not the name of a type.
const fn parse(list: &str) -> Option<[bool; DType::ALL.len()]> {
    let (mut flags, mut rest) = ([false; DType::ALL.len()], list.as_bytes());
    loop {
        let mut len = 0;
        while len < rest.len() && rest[len] != b',' {
            len += 1;
        }
        let ((name, after), mut number) = (rest.split_at(len), 0);
        while !name.trim_ascii().eq_ignore_ascii_case(DType::ALL[number].name().as_bytes()) {
            number += 1;
            if number == flags.len() {
                return None;
            }
        }
        flags[number] = true;
        let [_comma, later @ ..] = after else { return Some(flags) };
        rest = later;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_names_only_types() {
        let flags = parse("F32, complex_f64,bool").unwrap();
        let listed = DType::ALL.iter().zip(flags).filter(|it| it.1).map(|it| *it.0);
        assert_eq!(Vec::from_iter(listed), [DType::Bool, DType::F32, DType::ComplexF64]);
        for list in ["", "f32,", "f3", "f32 f64", "f128"] {
            assert_eq!(parse(list), None, "{list}");
        }
    }
}
