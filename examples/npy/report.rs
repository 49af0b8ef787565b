//! From the arguments to the results as text.

use std::error::Error;
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;

use lanefold::dynamic::{self, DType, DynView, Op, Options};
use memmap2::Mmap;
use npyz::{Endianness, NpyHeader, TypeChar};

type Outcome<T> = Result<T, Box<dyn Error>>;

pub fn report(arguments: &[OsString]) -> Outcome<String> {
    let [path, op, axes @ ..] = arguments else {
        return Err("usage: npy FILE OP [AXIS...]".into());
    };
    let axis = |word: &OsString| {
        word.to_string_lossy().parse().map_err(|_| format!("{word:?} is not an axis"))
    };
    let axes = axes.iter().map(axis).collect::<Result<Vec<isize>, _>>()?;
    let options = if axes.is_empty() { Options::new() } else { Options::new().axes(&axes) };
    let (op, path) = (op.to_string_lossy().parse()?, Path::new(path));
    reduce_file(path, op, &options).map_err(|error| format!("{}: {error}", path.display()).into())
}

#[allow(unsafe_code)]
fn reduce_file(path: &Path, op: Op, options: &Options) -> Outcome<String> {
    // SAFETY: no other program may change the file while it is mapped, as with NumPy's `mmap_mode`.
    let map = unsafe { Mmap::map(&File::open(path)?)? };
    let mut data = &map[..];
    let header = NpyHeader::from_reader(&mut data)?;
    let shape = header.shape().iter().map(|&len| len.try_into()).collect::<Result<Vec<_>, _>>()?;
    let strides =
        header.strides().iter().map(|&it| it.try_into()).collect::<Result<Vec<_>, _>>()?;
    let input = DynView::from_bytes(element_type(&header)?, data, &shape, &strides, 0)?;
    let results = dynamic::reduce(op, &input, options)?;
    Ok(Vec::from_iter(results.iter().map(|array| format!("{array:?}"))).join("\n"))
}

fn element_type(header: &NpyHeader) -> Outcome<DType> {
    let refusal = |cause| format!("its type {} is not {cause}", header.dtype().descr());
    let unsupported = || refusal("a bool, or a number of up to 64 bits in each part");
    let npyz::DType::Plain(plain) = header.dtype() else { return Err(unsupported().into()) };
    if ![Endianness::Irrelevant, Endianness::of_machine()].contains(&plain.endianness()) {
        return Err(refusal("in this machine's byte order").into());
    }
    let name = match (plain.type_char(), plain.size_field().saturating_mul(8)) {
        (TypeChar::Bool, _) => "bool".to_owned(),
        (TypeChar::Int, bits) => format!("i{bits}"),
        (TypeChar::Uint, bits) => format!("u{bits}"),
        (TypeChar::Float, bits) => format!("f{bits}"),
        (TypeChar::Complex, bits) => format!("complex_f{}", bits / 2),
        _ => return Err(unsupported().into()),
    };
    Ok(name.parse().map_err(|_| unsupported())?)
}
