//! Each kind of mistake in a declaration has its own message. What correct declarations expand to
//! is tested by running them, in the crate `lanefold`.

const GOOD: &str = "op Total {
    types { floats => { lane: Native, output: Float } }
    state = V;
    fn identity() -> State {}
    fn step(state: State, x: V, at: At) -> State {}
    fn merge(a: State, b: State) -> State {}
    fn finish(total: State, count: Lane) -> Output {}
}";

fn generate(root: &str, source: &str) -> Result<String, String> {
    let tokens = super::generate(format!("{root}; {source}").parse().unwrap());
    tokens.map(|tokens| tokens.to_string()).map_err(|error| error.to_string())
}

fn check(root: &str, mistakes: &[(&str, &str, &str)]) {
    for (right, wrong, expected) in mistakes {
        let message = generate(root, &GOOD.replace(right, wrong)).unwrap_err();
        assert!(message.contains(expected), "{wrong:?} gave {message:?}");
    }
}

#[test]
fn a_group_expands_to_each_of_its_types() {
    let code = generate("lanefold", GOOD).unwrap();
    assert_eq!(code.matches("Takes <").count(), 4);
    assert_eq!(code.matches("Fold <").count(), 2, "f16, bf16 and f32 share f32 lanes");
}

#[test]
fn mistakes_are_named() {
    let table = "floats => { lane: Native, output: Float } }\n    state = V";
    let positions = "floats => { lane: Native, total: Widest, output: Float } } state = (V, At)";
    check(
        "lanefold",
        &[
            ("fn merge", "fn marge", "unknown function `marge`"),
            ("fn merge", "fn step", "`step` is given twice"),
            ("fn merge", "fn first", "`Total` needs `merge`"),
            (", b: State", "", "expected `fn merge(a: State, b: State) -> State`"),
            ("-> Output", "", "expected `fn finish(state: State, count: V) -> V`"),
            ("state = V;", "", "`Total` needs `state`"),
            ("state = V;", "state = u8;", "a state is `V`, `At`, or a tuple"),
            ("state = V;", "state = ((V, V, V), (V, V, V), (V, V, V));", "at most 8 fields"),
            ("state = V;", "state = (V, At);", "a position needs a 64-bit `total`"),
            (table, positions, "a position needs `idempotent = true`"),
            ("state = V;", "state = V; idempotent = 1;", "expected boolean literal"),
            ("state = V;", "state = V; pub fn a; pub fn b;", "only one slice function"),
            (
                "state = V;",
                "pub a: u8; pub b: u8; pub c: u8; pub d: u8; pub e: u8;",
                "at most 4 fields",
            ),
            ("state = V;", "#[inline] state = V;", "only functions and fields take attributes"),
            ("floats =>", "f128 =>", "`f128` is not an element type"),
            ("floats =>", "floats | f32 =>", "an earlier arm covers `f32`"),
            ("floats =>", "floats | complex =>", "either complex elements or others"),
            ("floats =>", "u16 =>", "to take a count, `u16` needs"),
            ("floats => { lane: Native, output: Float }", "", "`Total` needs `types`"),
            ("lane: Native,", "", "`floats` needs `lane`"),
            ("lane: Native", "lane: f32", "`f32` is narrower than `f64`"),
            ("lane: Native", "lane: i64", "`f16` elements need a float lane"),
            ("lane: Native", "lane: Element", "`Element` is not a lane type for `f16`"),
        ],
    );
}

#[test]
fn mistakes_in_a_pair_op_are_named() {
    let good = GOOD.replace("op Total", "pair op Total").replace("at: At", "y: V");
    assert_eq!(generate("lanefold", &good).unwrap().matches("Takes <").count(), 4);
    for (right, wrong, expected) in [
        (", y: V", "", "expected `fn step(state: State, x: V, y: V) -> State`"),
        ("y: V", "y: V, gap: V", "expected `fn step(state: State, x: V, y: V) -> State`"),
        ("state = V;", "state = (V, At);", "only the state of an op of one input has a position"),
    ] {
        let message = generate("lanefold", &good.replace(right, wrong)).unwrap_err();
        assert!(message.contains(expected), "{wrong:?} gave {message:?}");
    }
}

#[test]
fn mistakes_in_a_many_op_are_named() {
    let good = GOOD.replace("op Total", "many op Total").replace("at: At", "y: V, z: V");
    assert!(generate("lanefold", &good).unwrap().contains("ManyInputs < 3"));
    for (right, wrong, expected) in [
        (", z: V", "", "the state and three or four elements"),
        ("z: V", "z: V, v: V, w: V", "the state and three or four elements"),
        ("state = V;", "state = (V, At);", "only the state of an op of one input has a position"),
    ] {
        let message = generate("lanefold", &good.replace(right, wrong)).unwrap_err();
        assert!(message.contains(expected), "{wrong:?} gave {message:?}");
    }
}

#[test]
fn mistakes_in_a_broadcast_op_are_named() {
    let good = "broadcast op Gap { types { floats => { lane: Native, output: Element } } fn apply(a: V, b: V) -> V {} }";
    assert_eq!(generate("lanefold", good).unwrap().matches("Takes <").count(), 4);
    for (right, wrong, expected) in [
        (", b: V", "", "expected `fn apply(a: V, b: V) -> V`"),
        ("fn apply", "fn step", "unknown function `step`"),
        ("fn apply", "state = V; fn apply", "unknown setting `state`"),
        ("fn apply", "pub fn gap; fn apply", "has no slice function"),
        ("lane: Native", "lane: Native, total: f64", "unknown choice `total`"),
        ("floats", "floats | complex", "either complex elements or others"),
        ("Gap", "Gap(alpha)", "declare a field inside the op"),
    ] {
        let message = generate("lanefold", &good.replace(right, wrong)).unwrap_err();
        assert!(message.contains(expected), "{wrong:?} gave {message:?}");
    }
}

#[test]
fn only_built_in_ops_have_the_private_entries() {
    check(
        "lanefold",
        &[
            ("state = V;", "state = V; fold = Sum;", "unknown setting `fold`"),
            ("state = V;", "state = V; also {}", "unknown entry `also`"),
            ("lane: Native", "lane: Native, retry: Other", "unknown choice `retry`"),
        ],
    );
    check(
        "crate",
        &[
            ("state = V;", "state = V; fold = Sum;", "`state` has no effect: `fold` is set"),
            (
                "state = V;",
                "state = V; fn needs_retry(a: State) -> bool {}",
                "no type has a `retry`",
            ),
            ("lane: Native", "lane: Native, retry: Other", "`Total` needs `needs_retry`"),
        ],
    );
}

#[test]
fn mistakes_in_a_normalize_op_are_named() {
    let good = "normalize op Share { reduce = Sum; fn prepare(sum: V) -> V {} fn map(x: V, sum: V) -> V {} }";
    assert!(generate("lanefold", good).unwrap().contains("NormalizeDeclaration for Share"));
    for (right, wrong, expected) in [
        ("reduce = Sum;", "", "`reduce`"),
        ("= Sum", "= (Sum, Max)", "expected `fn prepare(first: .., second: ..) -> ..`"),
        ("= Sum", "= (Sum, Max, Min)", "expected an op, or a tuple of two"),
        ("x: V, ", "", "expected `fn map(x: V, prepared: ..) -> ..`"),
        ("(sum: V) -> V", "(sum: V) -> At", "expected `V`, or tuples"),
        ("fn map", "fn step", "unknown function `step`"),
        ("fn map", "pub fn share; fn map", "has no slice function"),
        ("fn map", "types { f32 => { lane: f32, output: f32 } } fn map", "has no `types`"),
    ] {
        let message = generate("lanefold", &good.replace(right, wrong)).unwrap_err();
        assert!(message.contains(expected), "{wrong:?} gave {message:?}");
    }
}
