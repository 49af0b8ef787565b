//! The stored form of an accumulator. docs/stored-states.md describes it, and every later release must read it.

use std::borrow::Cow;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::array::{Element, Stored};

const MAGIC: &[u8] = b"lanefold";
const VERSION: u16 = 1;

// postcard writes these fields in order and with no names, so any change to them needs a new version.

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredState<'a> {
    #[serde(borrow)]
    pub(crate) reduction: StoredReduction<'a>,
    pub(super) axes: Option<Vec<isize>>,
    pub(super) keep_dims: bool,
    #[serde(borrow)]
    pub(super) held: Option<StoredHeld<'a>>,
}

/// What is reduced, and how. A state fits only an accumulator that has the same.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredReduction<'a> {
    pub(super) element: &'a str,
    pub(super) is_built_in: bool,
    #[serde(borrow)]
    pub(super) ops: Vec<StoredOp<'a>>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct StoredOp<'a> {
    pub(super) name: &'a str,
    pub(super) skips_nan: bool,
    pub(super) params: [u64; 4],
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredHeld<'a> {
    pub(super) shape: Vec<usize>,
    pub(super) empty_axis: Option<usize>,
    #[serde(borrow)]
    pub(super) partials: Vec<StoredPartials<'a>>,
    #[serde(borrow)]
    pub(super) pending: Option<StoredPending<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPartials<'a> {
    pub(super) has_tallies: bool,
    /// The chunks, the count and the start of each.
    pub(super) subtrees: Vec<[usize; 3]>,
    /// For the op and for its retry, the numbers in one total, and all the totals.
    #[serde(borrow)]
    pub(super) totals: [(usize, Numbers<'a>); 2],
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPending<'a> {
    pub(super) expects_more: bool,
    pub(super) reduced: usize,
    pub(super) kept: Vec<usize>,
    #[serde(borrow)]
    pub(super) elements: Numbers<'a>,
}

/// Numbers of one width, with their low bytes first.
#[derive(Serialize, Deserialize)]
pub(super) struct Numbers<'a> {
    width: usize,
    #[serde(borrow, with = "serde_bytes")]
    bytes: Cow<'a, [u8]>,
}

impl<'a> Numbers<'a> {
    pub(super) fn new(native: &'a [u8], width: usize) -> Self {
        Self { width, bytes: swap_if_big_endian(native, width) }
    }

    /// Their bytes in this machine's order, if they have this width.
    pub(super) fn native(&self, width: usize) -> Option<Cow<'_, [u8]>> {
        (self.width == width).then(|| swap_if_big_endian(&self.bytes, width))
    }
}

fn swap_if_big_endian(bytes: &[u8], width: usize) -> Cow<'_, [u8]> {
    match cfg!(target_endian = "big") {
        true => bytes.chunks(width).flat_map(|number| number.iter().rev().copied()).collect(),
        false => Cow::Borrowed(bytes),
    }
}

/// The name that `dynamic` has for the type. `usize` goes as the unsigned integer of its size.
pub(super) fn element_name<T: Element>() -> &'static str {
    const REALS: [&str; 12] =
        ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"];
    match (T::IS_BOOL, T::IS_COMPLEX, T::Part::SIZE) {
        (true, ..) => "bool",
        (_, true, 4) => "complex_f32",
        (_, true, _) => "complex_f64",
        _ => REALS[usize::from(T::Part::KIND)],
    }
}

pub(super) fn malformed(fault: impl Display) -> Error {
    Error::StoredBytes { fault: fault.to_string() }
}

/// Refuses the bytes with `fault`, unless `condition` holds.
pub(super) fn require(condition: bool, fault: &str) -> Result<(), Error> {
    if condition { Ok(()) } else { Err(malformed(fault)) }
}

/// Room for `len` items, unless the allocator refuses.
pub(super) fn room<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    crate::array::reserve(&mut items, len, &[len]).map(|()| items)
}

impl<'a> StoredState<'a> {
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        const FITS: &str = "every field has a known length";
        let size = postcard::ser_flavors::Size::default();
        let body = postcard::serialize_with_flavor(self, size).expect(FITS);
        let mut bytes = room(MAGIC.len() + size_of::<u16>() + body + size_of::<u32>())?;
        bytes.extend(MAGIC.iter().chain(&VERSION.to_le_bytes()));
        let mut bytes = postcard::to_extend(self, bytes).expect(FITS);
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// It borrows the totals, and holds no more items than there are bytes.
    pub(crate) fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        require(bytes.iter().zip(MAGIC).all(|(a, b)| a == b), "they do not start with `lanefold`")?;
        let cut_short = || malformed("they are cut short");
        let (version, rest) =
            bytes.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(cut_short)?;
        let version = u16::from_le_bytes(*version);
        if version != VERSION {
            return Err(Error::StoredVersion { version, newest: VERSION });
        }
        let (body, checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
        let is_whole =
            crc32fast::hash(&bytes[..bytes.len() - checksum.len()]).to_le_bytes() == *checksum;
        require(is_whole, "their checksum is wrong, so they were cut short or changed")?;
        let (state, rest) = postcard::take_from_bytes(body).map_err(malformed)?;
        require(rest.is_empty(), "more follows the state").map(|()| state)
    }
}

impl StoredReduction<'_> {
    /// Fails unless it is the one that is `expected`.
    pub(super) fn check(&self, expected: &StoredReduction<'_>) -> Result<(), Error> {
        if self == expected {
            return Ok(());
        }
        // The words of the parameters mean little to a reader, so they show only where nothing else differs.
        let names = [self, expected].map(StoredReduction::to_string);
        let [stored, expected] = match names[0] == names[1] {
            true => [self, expected].map(|it| format!("{it:#}")),
            false => names,
        };
        Err(Error::StoredOp { stored, expected })
    }
}

impl Display for StoredReduction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, StoredOp { name, skips_nan, params }) in self.ops.iter().enumerate() {
            let (before, after) = if *skips_nan { ("SkipNan(", ")") } else { ("", "") };
            write!(
                f,
                "{}{before}{}{after}",
                if number > 0 { ", " } else { "" },
                name.escape_debug()
            )?;
            if f.alternate() {
                write!(f, " with the parameters {params:?}")?;
            }
        }
        let origin = if self.is_built_in { "" } else { " (not built in)" };
        write!(f, "{origin} of {}", self.element.escape_debug())
    }
}
