//! `sample.jsonl` is `peer.py reference sample.txt`, by sentence-transformers 5.3.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use sarek::prelude::*;
use sarek_test_support::{TempFolder, needed};
use serde_json::Value;

use crate::model::{Config, DEFAULT, Files};
use crate::{kernels, text};

const SAMPLE: &str = include_str!("sample.txt");

/// `None`, outside CI, if the hub cannot be reached.
fn model() -> Option<&'static Files> {
    static FILES: LazyLock<Option<Files>> = LazyLock::new(|| {
        let files = Files::open(Path::new(DEFAULT)).unwrap();
        // Everything is fetched here, so that no two tests fetch one file.
        let fetch = |name| files.read(name, |_| Ok(()));
        let fetched = Config::read(&files)
            .and_then(|_| fetch("tokenizer.json"))
            .and_then(|()| fetch("model.safetensors"));
        needed(fetched).map(|()| files)
    });
    FILES.as_ref()
}

/// Writes a file, and gives its path.
fn put(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> String {
    fs::write(folder.join(name), bytes).unwrap();
    folder.join(name).to_str().unwrap().to_owned()
}

fn run(arguments: &[&str]) -> Result<String, String> {
    crate::run(arguments.iter().map(Into::into)).map_err(|error| error.to_string())
}

fn rows(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn cosine(a: &Value, b: &Value) -> f64 {
    let [a, b] = [a, b].map(|row| row["embedding"].as_array().unwrap());
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a.as_f64().unwrap() * b.as_f64().unwrap()).sum()
}

fn assert_like_pythons(found: &str, count: usize, tolerance: f64) {
    let (found, expected) = (rows(found), rows(include_str!("sample.jsonl")));
    assert_eq!(found.len(), count);
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found["line"], expected["line"]);
        let cosine = cosine(found, expected);
        assert!((cosine - 1.0).abs() < tolerance, "line {}: {cosine}", found["line"]);
    }
}

fn first_lines(count: usize) -> String {
    SAMPLE.lines().take(count).collect::<Vec<_>>().join("\n")
}

#[test]
fn embeddings_are_those_of_the_python_package() {
    let (Some(_), folder) = (model(), TempFolder::empty()) else { return };
    assert_like_pythons(&run(&[&put(&folder, "a.txt", SAMPLE), "--embed"]).unwrap(), 7, 1e-4);
}

#[test]
fn a_query_finds_the_line_with_its_meaning() {
    let (Some(_), folder) = (model(), TempFolder::empty()) else { return };
    let file = put(&folder, "a.txt", first_lines(4));
    let found = rows(&run(&[&file, "how is", "bread made?", "--top=2", "--json"]).unwrap());
    assert_eq!((found.len(), &found[0]["line"]), (2, &3.into()));
    assert!(found[0]["score"].as_f64() > found[1]["score"].as_f64());

    // One line and one query have one shape, so the line replays a graph.
    let file = put(&folder, "b.txt", first_lines(1));
    let found = run(&[&file, "A graphics card runs thousands of threads at once.", "--json"]);
    let expected = rows(include_str!("sample.jsonl"));
    let score = rows(&found.unwrap())[0]["score"].as_f64().unwrap();
    assert!((score - cosine(&expected[0], &expected[1])).abs() < 1e-4, "{score}");
}

#[test]
fn a_folder_of_f16_weights_works_and_a_damaged_one_is_explained() {
    let (Some(files), folder) = (model(), TempFolder::empty()) else { return };
    let read = |name| files.read(name, |bytes| Ok(bytes.to_vec())).unwrap();
    let file = put(&folder, "a.txt", first_lines(2));
    let embed =
        || run(&[&file, "--embed", "--precision", "f16", "--model", folder.to_str().unwrap()]);
    assert!(embed().unwrap_err().contains("has no config.json"));

    let config = String::from_utf8(read("config.json")).unwrap();
    put(&folder, "config.json", config.replace("\"bert\"", "\"mpnet\""));
    assert!(embed().unwrap_err().contains("`model_type` is \"mpnet\""));

    let weights = read("model.safetensors");
    put(&folder, "config.json", &config);
    put(&folder, "tokenizer.json", read("tokenizer.json"));
    put(&folder, "model.safetensors", &weights[..1 << 20]);
    assert!(embed().unwrap_err().starts_with("model.safetensors of"));

    let mut tensors = SafeTensors::deserialize(&weights).unwrap().tensors();
    tensors.retain(|(_, tensor)| tensor.dtype() == Dtype::F32);
    let halve = |tensor: &TensorView<'_>| -> Vec<[u8; 2]> {
        let numbers = tensor.data().as_chunks().0.iter();
        numbers.map(|&x| f16::from_f32(f32::from_le_bytes(x)).to_le_bytes()).collect()
    };
    let halves: Vec<_> = tensors.iter().map(|(_, tensor)| halve(tensor)).collect();
    let views = tensors.iter().zip(&halves).map(|((name, tensor), data)| {
        (name, TensorView::new(Dtype::F16, tensor.shape().into(), data.as_flattened()).unwrap())
    });
    put(&folder, "model.safetensors", safetensors::serialize(views, None).unwrap());
    assert_like_pythons(&embed().unwrap(), 2, 1e-3);

    put(&folder, "config.json", config.replace("30522", "30523"));
    assert!(embed().unwrap_err().contains("is [30522, 384], and config.json says [30523, 384]"));
}

#[test]
fn every_way_of_saving_text_gives_the_same_lines() {
    let expected = text::lines(SAMPLE.as_bytes()).unwrap();
    assert_eq!(expected.iter().map(|line| line.number).collect::<Vec<_>>(), [1, 2, 3, 4, 6, 7, 8]);
    for end in ["\n", "\r\n", "\r", " \t\r\r\n"] {
        for mark in ["", "\u{feff}"] {
            let text = format!("{mark}{}", SAMPLE.replace('\n', end));
            let forms: [Vec<u8>; 5] = [
                text.bytes().collect(),
                text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
                text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            ];
            for bytes in forms {
                assert_eq!(text::lines(&bytes).unwrap(), expected, "{end:?} {:?}", &bytes[..4]);
            }
        }
    }
}

#[test]
fn what_is_not_text_is_explained() {
    for (bytes, message) in [
        (&b"one\r\ncaf\xe9\r\n"[..], "line 2 is not UTF-8. Save the file as UTF-8"),
        (b"\xff\xfea\0\n\0\0\xd8", "line 2 is not UTF-16"),
        (b"\xff\xfea\0b", "line 1 is not UTF-16"),
        (b"PK\x03\x04\0\0", "line 1 has a zero byte"),
        (b"\xef\xbb\xbf \r\n\n", "it has no text"),
    ] {
        let error = text::lines(bytes).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn mistakes_in_the_arguments_are_named() {
    let folder = TempFolder::empty();
    let file = &*put(&folder, "a.txt", "text");
    for (arguments, message) in [
        (&[][..], "name a text file"),
        (&[file, " "], "give a query"),
        (&[file, "q", "--top", "0"], "--top needs a number"),
        (&[file, "q", "--model"], "--model needs a value"),
        (&[file, "q", "--embed"], "take no query"),
        (&[file, "q", "--model", "./nowhere"], "`./nowhere` is not a folder"),
        (&["nowhere.txt", "q"], "cannot read nowhere.txt"),
    ] {
        let error = run(arguments).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn gelu_is_the_exact_one() {
    for (x, exact) in
        [(-3.0, -0.004_049_694), (-1.0, -0.158_655_25), (0.0, 0.0), (2.0, 1.954_499_7)]
    {
        assert!((kernels::gelu(x) - exact).abs() < 1e-6, "{x}");
    }
}
