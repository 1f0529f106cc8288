//! Views of a thread's own arrays: slicing, strides, broadcasting and reductions.

use crates_test::{Input, Output, case};
use ndarray::linalg::general_mat_vec_mul;
use ndarray::{ArrayView2, ArrayViewMut1, ArrayViewMut2, Axis, Zip, s};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (rows, cols) = (2 + input.below(5), 2 + input.below(9));
    let (data, mut results, mut product) = (input.f32s::<60>(), [0.0f32; 60], [0.0f32; 6]);
    let view = ArrayView2::from_shape((rows, cols), &data[..rows * cols]).unwrap();
    out.put([view.sum(), view.row(0).dot(&view.row(1)), view.t()[[cols - 1, 1]]]);
    out.put(view.slice(s![1.., ..;-2]).sum());
    view.axis_iter(Axis(1)).for_each(|column| out.put(column.dot(&column)));
    view.windows((2, 2)).into_iter().for_each(|window| out.put(window.sum()));

    let mut result = ArrayViewMut2::from_shape((rows, cols), &mut results[..rows * cols]).unwrap();
    Zip::from(&mut result)
        .and(view)
        .and_broadcast(view.row(0))
        .for_each(|to, a, b| *to = a.max(*b));
    result += &view;
    out.put(results);
    general_mat_vec_mul(
        1.0,
        &view,
        &view.row(1),
        0.0,
        &mut ArrayViewMut1::from(&mut product[..rows]),
    );
    out.put(product);
}

case!(run);
