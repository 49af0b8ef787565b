//! From the arguments to the results as text.

use std::error::Error;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use lanefold::dynamic::{self, DType, DynView, Op, Options};
use memmap2::Mmap;
use npyz::{Endianness, NpyHeader, TypeChar};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// In every version of the format, the header is text from this byte on, and NumPy loads none longer.
const TEXT_START: usize = 12;
const MAX_HEADER: usize = TEXT_START + 10_000;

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
    let (header, rest) = split_header(&map)?;
    let shape = header.shape().iter().map(|&len| len.try_into()).collect::<Result<Vec<_>, _>>()?;
    let strides =
        header.strides().iter().map(|&it| it.try_into()).collect::<Result<Vec<_>, _>>()?;
    let stored = Stored::new(&header)?;

    // More may follow, as when several arrays are saved to one file. NumPy reads the first.
    let len = shape.iter().fold(stored.bytes, |len: usize, &axis| len.saturating_mul(axis));
    let cut_short = || format!("it ends after {} of its array's {len} bytes", rest.len());
    let mut copy = Vec::new();
    let data = stored.native(rest.get(..len).ok_or_else(cut_short)?, &mut copy)?;

    let input = DynView::from_bytes(stored.dtype, data, &shape, &strides, 0)?;
    let results = dynamic::reduce(op, &input, options)?;
    Ok(Vec::from_iter(results.iter().map(|array| format!("{array:?}"))).join("\n"))
}

/// The header, and all that follows it.
fn split_header(file: &[u8]) -> Outcome<(NpyHeader, &[u8])> {
    // Python 2 wrote lengths such as `3L`, which `npyz` does not parse.
    let newline = file.iter().take(MAX_HEADER).skip(TEXT_START).position(|&byte| byte == b'\n');
    let mut line = file[..newline.map_or(0, |at| TEXT_START + at)].to_vec();
    for at in TEXT_START..line.len() {
        if line[at] == b'L' && line[at - 1].is_ascii_digit() {
            line[at] = b' ';
        }
    }
    let mut reader = Read::chain(&line[..], &file[line.len()..]);
    let header = NpyHeader::from_reader(&mut reader)?;
    let (unread, rest) = reader.into_inner();
    Ok((header, &file[file.len() - rest.len() - unread.len()..]))
}

/// How a file stores each element.
struct Stored {
    dtype: DType,
    bytes: usize,
    /// A complex number has two parts, each with its own byte order and alignment.
    part_bytes: usize,
    is_swapped: bool,
}

impl Stored {
    fn new(header: &NpyHeader) -> Outcome<Self> {
        let unsupported = || {
            let name = header.dtype().descr();
            format!("its type {name} is not a bool, or a number of up to 64 bits in each part")
        };
        let npyz::DType::Plain(plain) = header.dtype() else { return Err(unsupported().into()) };
        let bytes = usize::try_from(plain.size_field())?;
        let (name, part_bytes) = match (plain.type_char(), bytes.saturating_mul(8)) {
            (TypeChar::Bool, _) => ("bool".to_owned(), bytes),
            (TypeChar::Int, bits) => (format!("i{bits}"), bytes),
            (TypeChar::Uint, bits) => (format!("u{bits}"), bytes),
            (TypeChar::Float, bits) => (format!("f{bits}"), bytes),
            (TypeChar::Complex, bits) => (format!("complex_f{}", bits / 2), bytes / 2),
            _ => return Err(unsupported().into()),
        };
        let is_swapped = part_bytes > 1 && plain.endianness() != Endianness::of_machine();
        Ok(Self { dtype: name.parse().map_err(|_| unsupported())?, bytes, part_bytes, is_swapped })
    }

    /// The elements as Rust needs them: `data` itself if they are so already, or else in `copy`.
    fn native<'a>(&self, data: &'a [u8], copy: &'a mut Vec<u64>) -> Outcome<&'a [u8]> {
        // NumPy takes any byte but 0 as true.
        let has_other_truths = self.dtype == DType::Bool && data.iter().any(|&byte| byte > 1);
        let is_aligned = data.as_ptr().addr().is_multiple_of(self.part_bytes);
        if is_aligned && !self.is_swapped && !has_other_truths {
            return Ok(data);
        }
        let words = data.len().div_ceil(size_of::<u64>());
        copy.try_reserve_exact(words)?;
        copy.resize(words, 0);
        let bytes: &mut [u8] = &mut bytemuck::cast_slice_mut(copy)[..data.len()];
        bytes.copy_from_slice(data);
        if self.is_swapped {
            bytes.chunks_exact_mut(self.part_bytes).for_each(<[u8]>::reverse);
        }
        if has_other_truths {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Ok(bytes)
    }
}
