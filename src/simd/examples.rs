//! The text of the examples of vector operations, which only a declared op can run.

/// An op of two inputs, and its results.
macro_rules! example {
    ($expression:literal => $results:literal) => {
        concat!(
            "```\n# lanefold::reductions! { broadcast op Example {\n",
            "# types { f32 => { lane: f32, output: f32 } }\n",
            "fn apply(a: V, b: V) -> V { ",
            $expression,
            " }\n# } }\n",
            "let results = lanefold::broadcast(Example, &[-4.0f32, 9.0], &[4.0f32, 2.0]).run()?;\n",
            "assert_eq!(results.as_slice(), ",
            $results,
            ");\n",
            "# Ok::<(), lanefold::Error>(())\n```"
        )
    };
}

/// The end of a sum, and its result.
macro_rules! finish_example {
    ($output:literal, $expression:literal => $result:literal) => {
        concat!(
            "```\n# lanefold::reductions! { op Example {\n",
            "# types { f32 => { lane: f32, output: ",
            $output,
            " } } state = V;\n",
            "# fn identity() -> State { V::splat(-0.0) }\n",
            "# fn step(sum: State, x: V) -> State { sum + x }\n",
            "# fn merge(a: State, b: State) -> State { a + b }\n",
            "fn finish(sum: State) -> ",
            $output,
            " { ",
            $expression,
            " }\n# } }\n",
            "assert_eq!(lanefold::reduce(Example, &[1.0f32, 2.5]).scalar()?, ",
            $result,
            ");\n",
            "# Ok::<(), lanefold::Error>(())\n```"
        )
    };
}
