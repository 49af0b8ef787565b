//! A mistake in a declaration or a call is a compile error on the user's own line.

#[test]
fn errors_point_at_the_mistake() {
    trybuild::TestCases::new().compile_fail("mistakes/*.rs");
}
