//! The whole program, from its arguments to its file, on the device that `SAREK_DEVICE` names.

use std::ffi::OsString;
use std::fs;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgba};
use sarek_test_support::TempFolder;

use crate::{files, run};

struct Folder(TempFolder);

impl Folder {
    fn new() -> Self {
        Self(TempFolder::empty())
    }

    fn run(&self, input: &str, output: &str) -> crate::Result<String> {
        run([self.0.join(input).into(), "--output".into(), self.0.join(output).into()])
    }

    fn edges(&self, input: &str) -> GrayImage {
        self.run(input, "out.png").unwrap();
        image::open(self.0.join("out.png")).unwrap().into_luma8()
    }

    #[track_caller]
    fn assert_refused(&self, input: &str, output: &str, words: &[&str]) {
        let message = self.run(input, output).unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}

/// Channels that each vary in their own way, with sharp steps where they wrap.
fn pattern(width: u32, height: u32) -> DynamicImage {
    let pixel = |x: u32, y: u32| [x * 1777, y * 2999, x * y * 131, 60_000 + (x + 2 * y) * 911];
    ImageBuffer::from_fn(width, height, |x, y| Rgba(pixel(x, y).map(|value| value as u16))).into()
}

/// The same job in `f64`, with a two-dimensional blur.
fn reference(picture: &DynamicImage) -> Vec<u8> {
    let (width, height) = (i64::from(picture.width()), i64::from(picture.height()));
    let filter = |plane: &[f64], reach: i64, weight: &dyn Fn(f64, f64) -> f64| -> Vec<f64> {
        let at = |x: i64, y: i64| y.clamp(0, height - 1) * width + x.clamp(0, width - 1);
        let taps = || (-reach..=reach).flat_map(|dx| (-reach..=reach).map(move |dy| (dx, dy)));
        let term = |i: i64, (dx, dy): (i64, i64)| {
            weight(dx as f64, dy as f64) * plane[at(i % width + dx, i / width + dy) as usize]
        };
        (0..width * height).map(|i| taps().map(|tap| term(i, tap)).sum()).collect()
    };
    let luma = |pixel: &Rgba<u16>| {
        let [r, g, b, alpha] = pixel.0.map(|value| f64::from(value) / 65535.0);
        alpha * (0.2126 * r + 0.7152 * g + 0.0722 * b) + (1.0 - alpha) * 0.5
    };
    let grey: Vec<f64> = picture.to_rgba16().pixels().map(luma).collect();
    let blurred = filter(&grey, 5, &|dx, dy| (-(dx * dx + dy * dy) / (2.0 * 1.4 * 1.4)).exp());
    let across = filter(&blurred, 1, &|dx, dy| dx * (2.0 - dy.abs()));
    let down = filter(&blurred, 1, &|dx, dy| dy * (2.0 - dx.abs()));
    let lengths: Vec<f64> = across.iter().zip(down).map(|(x, y)| x.hypot(y)).collect();
    let peak = lengths.iter().copied().fold(0.0, f64::max);
    lengths.iter().map(|length| (255.0 * length / peak).round() as u8).collect()
}

#[track_caller]
fn assert_matches_reference(edges: &GrayImage, picture: &DynamicImage) {
    assert_eq!(edges.dimensions(), (picture.width(), picture.height()));
    let worst = edges.iter().zip(reference(picture)).map(|(got, want)| got.abs_diff(want)).max();
    assert!(worst <= Some(1), "{:?} is off by {worst:?}", picture.color());
}

#[test]
fn every_colour_type_matches_the_reference() {
    let (folder, source) = (Folder::new(), pattern(67, 45));
    let pictures: [DynamicImage; 8] = [
        source.to_luma8().into(),
        source.to_luma_alpha8().into(),
        source.to_rgb8().into(),
        source.to_rgba8().into(),
        source.to_luma16().into(),
        source.to_luma_alpha16().into(),
        source.to_rgb16().into(),
        source,
    ];
    for picture in pictures {
        picture.save(folder.0.join("in.png")).unwrap();
        assert_matches_reference(&folder.edges("in.png"), &picture);
    }
}

#[test]
fn thin_pictures_match_the_reference() {
    let folder = Folder::new();
    for (width, height) in [(2, 2), (1, 300), (300, 1), (5000, 3)] {
        let picture = pattern(width, height);
        picture.save(folder.0.join("in.png")).unwrap();
        assert_matches_reference(&folder.edges("in.png"), &picture);
    }
}

#[test]
fn a_flat_picture_is_black() {
    let folder = Folder::new();
    for (width, height) in [(1, 1), (40, 30)] {
        GrayImage::from_pixel(width, height, Luma([77])).save(folder.0.join("in.png")).unwrap();
        assert_eq!(folder.edges("in.png"), GrayImage::new(width, height));
    }
}

#[test]
fn a_jpeg_is_known_by_its_content_and_turned_upright() {
    // A big-endian TIFF directory whose one entry is orientation 6: turn a quarter clockwise.
    const EXIF: &[u8] = b"MM\0\x2A\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let (folder, mut bytes) = (Folder::new(), Vec::new());
    let mut encoder = JpegEncoder::new(&mut bytes);
    encoder.set_exif_metadata(EXIF.to_vec()).unwrap();
    pattern(48, 20).to_rgb8().write_with_encoder(encoder).unwrap();
    fs::write(folder.0.join("misnamed.png"), &bytes).unwrap();
    let upright = image::load_from_memory(&bytes).unwrap().rotate90();
    assert_matches_reference(&folder.edges("misnamed.png"), &upright);
}

#[test]
fn with_no_file_it_renders_a_scene_and_reports_each_kernel() {
    let folder = Folder::new();
    let report = run(["-o".into(), folder.0.join("out.png").into()]).unwrap();
    assert!(report.contains(sarek::Device::best().unwrap().name()), "{report}");
    assert_eq!(report.matches("GB/s").count(), 6, "{report}");
    let edges = image::open(folder.0.join("out.png")).unwrap().into_luma8();
    assert_eq!((edges.iter().min(), edges.iter().max()), (Some(&0), Some(&255)));
}

#[test]
fn a_bad_input_is_named_with_its_cause() {
    let folder = Folder::new();
    fs::create_dir(folder.0.join("album")).unwrap();
    fs::write(folder.0.join("nothing.png"), "").unwrap();
    fs::write(folder.0.join("notes.png"), "some text").unwrap();
    fs::write(folder.0.join("moving.png"), "GIF89a").unwrap();
    for name in ["cut.png", "cut.jpg"] {
        let path = folder.0.join(name);
        pattern(90, 90).to_rgb8().save(&path).unwrap();
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() * 3 / 4]).unwrap();
    }
    for (name, cause) in [
        ("missing.png", "os error 2"),
        ("album", "directory"),
        ("nothing.png", "empty"),
        ("notes.png", "not a PNG or JPEG"),
        ("moving.png", "image/gif"),
        ("cut.png", "truncated"),
        ("cut.jpg", "truncated"),
    ] {
        folder.assert_refused(name, "out.png", &["cannot read", name, cause]);
    }
    assert!(!folder.0.join("out.png").exists());
}

#[test]
fn a_picture_too_large_for_the_device_is_refused() {
    let folder = Folder::new();
    let path = folder.0.join("in.png");
    GrayImage::new(1000, 900).save(&path).unwrap();
    let message = files::read(&path, 1 << 20).unwrap_err().to_string();
    assert!(message.contains("1000 x 900 pixels need"), "{message}");
}

#[test]
fn a_bad_output_is_refused_and_the_input_is_kept() {
    let folder = Folder::new();
    let input = folder.0.join("in.png");
    pattern(9, 9).save_with_format(&input, ImageFormat::Png).unwrap();
    let before = fs::read(&input).unwrap();
    folder.assert_refused("in.png", "./in.png", &["it is the input"]);
    if cfg!(unix) {
        fs::hard_link(&input, folder.0.join("link.png")).unwrap();
        folder.assert_refused("in.png", "link.png", &["it is the input"]);
    }
    folder.assert_refused("in.png", "out.tiff", &["out.tiff", "must end in .png"]);
    folder.assert_refused("in.png", "nowhere/out.png", &["cannot write", "nowhere"]);
    assert_eq!(fs::read(&input).unwrap(), before);
}

#[test]
fn bad_arguments_are_explained() {
    let message = |line: &str| run(line.split(' ').map(OsString::from)).unwrap_err().to_string();
    assert!(message("--sigma 2").contains("unknown option `--sigma`"));
    assert!(message("a.png --output").contains("needs a file name"));
    assert!(message("a.png b.png").contains("second picture"));
    assert!(run(["--help".into()]).unwrap().starts_with("usage"));
}
