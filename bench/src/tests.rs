//! What can be checked with no GPU and no clock.

use sarek::prelude::*;
use sarek_test_support::needed;
use serde_json::Value;

use crate::contest::Rig;
use crate::isolated::Log;
use crate::measure::Measurement;
use crate::peer::SOURCES;
use crate::report::{self, Line, Outcome};
use crate::rows::{KERNELS, LIBRARY, ROWS, at_least};
use crate::{chart, check, cpu, kernels, sweep};

#[test]
fn every_kernel_gives_the_result_of_its_host_reference() {
    let rig = Rig::alone(Device::best().unwrap(), true);
    let failure = |row: &crate::Row| Some(format!("{}: {}", row.name, row.run.on(&rig).err()?));
    assert_eq!(ROWS.iter().filter_map(failure).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn native_code_the_interpreter_pocl_and_rayon_agree() {
    let lines = cpu::measure(&cpu::rows(), true, &mut Vec::new());
    assert!(!lines.iter().any(Line::failed), "{}", report::table(&[], &lines));
    assert!(lines.len() >= 3 * kernels::all().len());
}

#[test]
fn every_peer_compiles() {
    let Some(_) = needed(sarek_cuda::Nvrtc::get()) else { return };
    for source in SOURCES {
        assert!(source.compile(90).unwrap().starts_with(b"\x7FELF"), "{}", source.name);
    }
}

#[test]
fn a_missed_or_wrong_element_fails_the_check() {
    assert!(check::sample(&[1.0, 1.0005], |_| 1.0f32, 1e-3).is_ok());
    for (got, want, tolerance) in [(f32::NAN, f32::NAN, 0.0), (1.01, 1.0, 1e-3), (-0.0, 0.0, 0.0)] {
        assert!(check::sample(&[got], |_| want, tolerance).is_err(), "{got} passed for {want}");
    }
}

#[test]
fn rows_and_their_mean_are_judged_against_their_floors() {
    let rows = ROWS.iter().filter(|row| row.group == KERNELS);
    let mut lines = Vec::new();
    for (row, sarek) in rows.zip([0.5, 2.0, 0.9, 0.9, 0.9, 0.9, 0.9, 0.9]) {
        let found =
            Measurement { sarek, peer: Some(1.0), unit: "GB/s".into(), note: String::new() };
        lines.push(Line::new(row.name, row.group, row.aim, Outcome::Measured(found)));
    }
    report::add_geometric_mean(&mut lines);
    assert_eq!(lines.iter().filter(|line| !line.passed()).count(), 2);

    let json: Value = serde_json::from_str(&report::json(&[], &lines)).unwrap();
    let statuses = [0, 1, 2, 8].map(|row| json["rows"][row]["status"].as_str().unwrap());
    assert_eq!(statuses, ["below floor", "goal", "floor", "below floor"]);
    assert!((json["rows"][8]["ratio"].as_f64().unwrap() - 0.9f64.powf(0.75)).abs() < 1e-12);
}

#[test]
fn a_sweep_checks_the_variants_that_it_is_asked_for() {
    let rig = Rig::alone(Device::cpu().unwrap(), true);
    let (filters, mut log) = (
        ["words=32,blocks=40", "threads=128,words=64,pause=0", "reach=2", "softmax/Rows::<16>"],
        Log::default(),
    );
    sweep::run(&rig, &filters.map(String::from), &mut log);
    let lines = sweep::lines(log.outcomes).unwrap();
    assert!(lines.len() == 4 && !lines.iter().any(Line::failed), "{}", report::table(&[], &lines));
    assert!(sweep::lines(Vec::new()).is_err());
}

#[test]
fn the_chart_has_a_bar_for_each_of_the_librarys_ratios() {
    let line = |name: &str, group, sarek: f64, peer| {
        let found = Measurement { sarek, peer, unit: "GB/s".into(), note: String::new() };
        Line::new(name, group, at_least(0.7, 1.0), Outcome::Measured(found))
    };
    let lines = [
        line("a<b", LIBRARY, 1.0, Some(2.0)),
        line("quick", LIBRARY, 4.0, Some(2.0)),
        line("alone", LIBRARY, 1.0, None),
        line("other", KERNELS, 1.0, Some(1.0)),
    ];
    let draw = |lines| chart::draw(&serde_json::from_str(&report::json(&[], lines)).unwrap());
    let svg = draw(&lines).unwrap();
    for part in ["a&lt;b", "0.50×", r#"width="130.0""#, "2.00×", r#"width="520.0""#] {
        assert!(svg.contains(part), "no `{part}` in {svg}");
    }
    assert!(!svg.contains("alone") && !svg.contains("other"), "{svg}");
    assert!(draw(&lines[2..]).is_err() && chart::draw(&Value::Null).is_err());
}
