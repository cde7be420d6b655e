//! `run --heatmap`.

use std::fs;
use std::io::Cursor;

use crate::Folder;

const COPY: &str = "#version 460
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
void main() { y[gl_LocalInvocationIndex] = x[gl_LocalInvocationIndex]; }";

const JOB: &str = "kernel = 'copy.comp'
groups = [1, 1, 1]
[[buffer]]
binding = 0
data = [1, 2.001, 0, 4, nan, -6, 7.1, 8]
dtype = 'f32'
[[buffer]]
binding = 1
zeros = [2, 4]
dtype = 'f32'
expect = [1, 2, 3, 4, 5, 6, 7, 8]
atol = 0.01";

/// The colour at the middle of each element.
fn colors(folder: &Folder, rows: usize, columns: usize) -> Vec<[u8; 3]> {
    let file = fs::read(folder.0.path().join("map.png")).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    let (width, zoom) = (frame.width as usize, frame.width as usize / columns);
    assert_eq!(frame.height as usize, rows * zoom);
    let middle = |cell: usize| cell * zoom + zoom / 2;
    let pixel =
        |index| bytes.as_chunks().0[middle(index / columns) * width + middle(index % columns)];
    (0..rows * columns).map(pixel).collect()
}

#[test]
fn each_kind_of_error_has_its_colour_at_its_place() {
    let folder = Folder::new().with("copy.comp", COPY).with("job.toml", JOB);
    folder.spirula("run . --heatmap map.png").says(1, &["wrote map.png", "2 rows of 4"]);
    let drawn = colors(&folder, 2, 4);
    let (exact, near, blue, white, red) = ([16; 3], [40; 3], [60, 140, 255], [255; 3], [255, 0, 0]);
    assert_eq!(drawn[..6], [exact, near, blue, exact, white, red]);
    assert!(matches!(drawn[6], [255, 64..192, 0]), "an error of 1.4% is {:?}", drawn[6]);

    let ended = folder.spirula("run . --heatmap map.png --heatmap-columns 2 --repeat 1 --json");
    assert_eq!(ended.json()["heatmap"]["rows"], 4);
    assert_eq!(colors(&folder, 4, 2), drawn);
}

#[test]
fn what_cannot_be_drawn_is_refused_before_the_run() {
    let folder = Folder::new().with("copy.comp", COPY);
    let unchecked = "run copy.comp --groups 1 --zeros x=8 --zeros y=8 --heatmap map.png";
    folder.spirula(unchecked).says(2, &["needs an expected array"]);
    folder.spirula("run . --heatmap job.toml").says(2, &["must end in .png"]);
    folder.spirula("run . --heatmap absent/map.png").says(2, &["its folder does not exist"]);
}
