//! Arrays of any type, as plain numbers.

use lanefold::Error;
use lanefold::dynamic::{DType, DynArray};

/// The real parts of each array's elements, with their shape.
pub fn numbers(results: Result<Vec<DynArray>, Error>) -> Vec<(Vec<usize>, Vec<f64>)> {
    let each = |array: &DynArray| {
        let text = format!("{array:?}")
            .replace("true", "1")
            .replace("false", "0")
            .replace("Complex { re: ", "");
        let list = text.split_once("data: [").unwrap().1.split(']').next().unwrap();
        let words = list.split_terminator(", ").filter(|word| !word.starts_with("im"));
        (array.view().shape().to_vec(), words.map(|word| word.parse().unwrap()).collect())
    };
    results.unwrap().iter().map(each).collect()
}

/// `[[1, 0, 1], [0, 0, 1]]` in any type, as bytes that are aligned for it.
pub fn zeros_and_ones(dtype: DType) -> Vec<u64> {
    let one = match dtype {
        DType::F16 => half::f16::ONE.to_le_bytes().to_vec(),
        DType::Bf16 => half::bf16::ONE.to_le_bytes().to_vec(),
        DType::F32 => 1f32.to_le_bytes().to_vec(),
        DType::F64 => 1f64.to_le_bytes().to_vec(),
        DType::ComplexF32 => [1f32, 0.0].map(f32::to_le_bytes).concat(),
        DType::ComplexF64 => [1f64, 0.0].map(f64::to_le_bytes).concat(),
        _ => 1u64.to_le_bytes()[..dtype.name()[1..].parse::<usize>().map_or(1, |bits| bits / 8)]
            .to_vec(),
    };
    let (bytes, mut words) = (
        [1, 0, 1, 0, 0, 1].map(|bit| Vec::from_iter(one.iter().map(|byte| byte * bit))).concat(),
        vec![0; 12],
    );
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
    words
}
