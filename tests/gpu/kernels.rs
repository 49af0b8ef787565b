//! Prints or compiles the kernels for a GPU, for `scripts/asm` and `scripts/test-gpu`. It needs NVRTC, but no GPU.
//!
//! `gpu-kernels OP TYPE` prints the source and the PTX of the op's loops over contiguous rows and over columns.
//! `gpu-kernels sample` and `gpu-kernels all` compile for each architecture, and fail on a spill or a warning.

#![allow(dead_code, reason = "it shares modules with the tests")]

mod pairs;
mod values;

use std::collections::HashSet;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Mutex;

use lanefold::__private::{compile, sources};
use lanefold::cuda;
use pairs::{Name, Visitor, visit_all};
use values::Number;

const CAPABILITIES: [u32; 2] = [80, 90];

/// The loops that most calls run.
const USUAL: [&str; 4] = ["ShortRows(Contiguous)", "Rows(Contiguous)", "Columns(Strided)", "Merge"];

/// The sample has every kernel of the first of these, and the usual ones of the rest, which take the most registers.
const SAMPLE: [&str; 6] =
    ["Sum f32", "ArgMax u8", "Max f16", "SkipNanVar f32", "LpNorm f64", "Skewness f64"];

type Sources = fn(bool) -> Vec<(String, String)>;

struct Listed(Vec<(Name, Sources)>);

impl Visitor for Listed {
    const TAKES_ALL: bool = true;

    fn visit<O: cuda::Reduction<T>, T: Number>(&mut self, name: Name, _: O) {
        self.0.push((name, sources::<O, T>));
    }
}

fn print(Listed(pairs): Listed, op: &str, element: &str) -> Result<(), String> {
    let found = pairs.iter().find(|(name, _)| (name.op, name.element) == (op, element));
    let (_, sources) =
        found.ok_or(format!("there is no kernel for {op} on {element} for a GPU"))?;
    for (kernel, source) in
        sources(false).into_iter().filter(|(kernel, _)| USUAL.contains(&&**kernel))
    {
        let compiled = compile(&source, CAPABILITIES[1]).map_err(|error| error.to_string())?;
        let report = compiled.log.lines().map(|line| format!("// {line}\n")).collect::<String>();
        let (title, ptx) = (format!("// {op} {element} cuda"), compiled.ptx);
        // The reader, such as `head`, may have stopped.
        _ = writeln!(
            std::io::stdout(),
            "{title}: source of {kernel}\n{source}\n{title}: PTX of {kernel}\n{report}{ptx}"
        );
    }
    Ok(())
}

/// What is wrong, going by the log of a compilation. A log with no report on spills shows nothing, and is wrong too.
fn judge(log: &str) -> Result<(), String> {
    let spills = Vec::from_iter(log.lines().filter(|line| line.contains("spill stores")));
    let has_none = |line: &&str| line.contains(" 0 bytes spill stores, 0 bytes spill loads");
    if spills.is_empty() || !spills.iter().all(has_none) || log.contains("warning") {
        Err(log.into())
    } else {
        Ok(())
    }
}

fn check(Listed(pairs): Listed, is_sample: bool) -> Result<(), String> {
    let (mut kernels, mut seen) = (Vec::new(), HashSet::new());
    for (name, sources) in pairs {
        let pair = format!("{} {}", name.op, name.element);
        // A mask is the same code before any op.
        for is_masked in [false, true]
            .into_iter()
            .filter(|&it| !it || pair == SAMPLE[0] || !is_sample && name.is_in_sample)
        {
            for (kernel, source) in sources(is_masked) {
                let is_usual =
                    USUAL[..3].iter().any(|it| kernel.starts_with(it)) && SAMPLE.contains(&&*pair);
                if (!is_sample || is_usual || pair == SAMPLE[0] && !is_masked)
                    && seen.insert(source.clone())
                {
                    kernels.push((
                        format!("{pair}{}, {kernel}", if is_masked { " masked" } else { "" }),
                        source,
                    ));
                }
            }
        }
    }
    let (queue, faults) = (Mutex::new(kernels.iter()), Mutex::new(Vec::new()));
    let work = || {
        while let Some((name, source)) = { queue.lock().unwrap().next() } {
            for capability in CAPABILITIES {
                if let Err(fault) = compile(source, capability)
                    .map_err(|it| it.to_string())
                    .and_then(|it| judge(&it.log))
                {
                    faults.lock().unwrap().push(format!("{name}, for sm_{capability}:\n{fault}"));
                }
            }
        }
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().map_or(1, usize::from))
            .for_each(|_| _ = scope.spawn(work));
    });
    let faults = faults.into_inner().unwrap();
    if !faults.is_empty() {
        return Err(faults.join("\n"));
    }
    println!("{} kernels compile for sm_80 and sm_90, with no spills", kernels.len());
    Ok(())
}

fn main() -> ExitCode {
    let (arguments, mut listed) = (Vec::from_iter(std::env::args().skip(1)), Listed(Vec::new()));
    visit_all(&mut listed);
    let outcome = match &arguments[..] {
        [op, element] => print(listed, op, element),
        [which] if which == "sample" || which == "all" => check(listed, which == "sample"),
        _ => Err("usage: gpu-kernels sample | all | OP TYPE".into()),
    };
    outcome.map_or_else(
        |fault| {
            eprintln!("{fault}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
