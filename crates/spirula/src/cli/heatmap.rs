//! `run --heatmap`: a picture of where an output is wrong.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};
use spirula_base::{Error, Result};
use spirula_job::{Loaded, Miss, check_output, file_error, write_file};

use crate::Report;

/// A smaller output is enlarged towards this many pixels along its longer side.
const SMALLEST_SIDE: u64 = 512;
/// Past this, several elements share a pixel, which shows the worst.
const LARGEST_SIDE: u64 = 4096;
const LEGEND: &str = "dark is right; yellow to red is wrong, by more and more; blue is a wrong zero; \
                      white is a wrong infinity or NaN";

#[derive(Args)]
pub struct HeatmapFlags {
    /// Draw where an output differs from its expected array
    #[arg(long = "heatmap", value_name = "FILE.png")]
    pub file: Option<PathBuf>,
    /// The elements in one row of that picture [default: the output's last axis]
    #[arg(long, value_name = "N", requires = "file", value_parser = clap::value_parser!(u64).range(1..))]
    heatmap_columns: Option<u64>,
}

/// What a pixel shows. The greater hides the lesser.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shade {
    Exact,
    WithinTolerance,
    /// Most often an element that was never written.
    Zero,
    /// From a slight error up to one as large as the value.
    Wrong(u8),
    NotFinite,
}

impl HeatmapFlags {
    /// Refuses what could be seen to fail before the run.
    pub fn check(&self, loaded: &Loaded) -> Result<()> {
        let Some(path) = &self.file else { return Ok(()) };
        if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("png")) {
            return Err(file_error("write", path, "a heatmap's name must end in .png"));
        }
        check_output(path, &loaded.inputs)?;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        if folder.is_some_and(|folder| !folder.is_dir()) {
            return Err(file_error("write", path, "its folder does not exist"));
        }
        match loaded.buffers.iter().any(|buffer| buffer.expected_shape().is_some()) {
            true => Ok(()),
            false => Err(Error::usage("--heatmap needs an expected array to compare with")
                .with_help(
                    "add expect = \"FILE.npy\" to a buffer, or pass --expect WHICH=FILE.npy",
                )),
        }
    }

    /// Draws the output with the most mismatches, and says so as text and as JSON.
    pub fn draw(&self, report: &Report) -> Result<Option<(String, Value)>> {
        let checked = report.results().filter_map(|(buffer, check)| Some((buffer, check?)));
        let worst = checked.min_by_key(|(_, check)| std::cmp::Reverse(check.mismatches));
        let (Some(path), Some((buffer, check))) = (&self.file, worst) else { return Ok(None) };
        let count = check.count.max(1);
        let columns = self.heatmap_columns.unwrap_or(match buffer.expected_shape() {
            Some(&[_, .., last]) if last > 1 => last,
            _ => count.isqrt().next_power_of_two(),
        });
        let columns = columns.min(count);
        let rows = count.div_ceil(columns);

        let [across, down] = [columns, rows].map(|side| side.div_ceil(LARGEST_SIDE));
        let (width, height) = (columns.div_ceil(across), rows.div_ceil(down));
        let mut shades = vec![Shade::Exact; (width * height) as usize];
        buffer.compare_each(|miss| {
            let (row, column) = (miss.index / columns / down, miss.index % columns / across);
            let shade = &mut shades[(row * width + column) as usize];
            *shade = Shade::of(miss).max(*shade);
        })?;
        let file =
            encode(&shades, width as usize).map_err(|cause| file_error("write", path, cause))?;
        write_file(path, |out| out.write_all(&file))?;

        let text =
            format!("wrote {}: {buffer} as {rows} rows of {columns}\n  {LEGEND}\n", path.display());
        let file = path.display().to_string();
        let json =
            json!({ "file": file, "buffer": buffer.to_string(), "rows": rows, "columns": columns });
        Ok(Some((text, json)))
    }
}

fn encode(shades: &[Shade], width: usize) -> Result<Vec<u8>, png::EncodingError> {
    let height = shades.len() / width;
    let zoom = (SMALLEST_SIDE as usize / width.max(height)).max(1);
    let mut pixels = Vec::new();
    for row in shades.chunks(width) {
        let line: Vec<_> =
            row.iter().flat_map(|shade| std::iter::repeat_n(shade.color(), zoom)).collect();
        pixels.extend(line.as_flattened().repeat(zoom));
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, (width * zoom) as u32, (height * zoom) as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish().map(|()| file)
}

impl Shade {
    fn of(miss: Miss) -> Self {
        /// Relative errors of this many decades below 1 span the colours.
        const DECADES: f64 = 4.0;
        let [got, want] = [miss.got, miss.want].map(|number| number.to_f64().abs());
        if miss.tolerance_used <= 1.0 {
            Self::WithinTolerance
        } else if !got.is_finite() {
            Self::NotFinite
        } else if got == 0.0 {
            Self::Zero
        } else {
            let share = (miss.error / got.max(want)).min(1.0);
            Self::Wrong((255.0 * (1.0 + share.log10() / DECADES)) as u8)
        }
    }

    fn color(self) -> [u8; 3] {
        match self {
            Self::Exact => [16, 16, 16],
            Self::WithinTolerance => [40, 40, 40],
            Self::Zero => [60, 140, 255],
            Self::Wrong(how_much) => [255, 255 - how_much, 0],
            Self::NotFinite => [255, 255, 255],
        }
    }
}
