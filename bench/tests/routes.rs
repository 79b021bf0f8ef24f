//! The rows of the other routes, at small sizes, on whichever drivers are installed.

use std::process::Command;

use sarek::Device;
use sarek_test_support::{missing, skip};
use serde_json::Value;

#[test]
fn every_route_that_opens_gives_checked_figures() {
    let mut bench = Command::new(env!("CARGO_BIN_EXE_sarek-bench"));
    let output = bench.args(["--small", "--json", "routes"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let rows = report["rows"].as_array().unwrap();
    assert!(rows.len() > 60, "{report:#}");
    for row in rows {
        let (route, _) = row["name"].as_str().unwrap().split_once('/').unwrap();
        match Device::open(route) {
            Ok(_) => assert!(row["sarek"].as_f64().is_some_and(|figure| figure > 0.0), "{row}"),
            Err(error) => {
                assert_eq!(row["status"], "skipped", "{row}");
                if route.starts_with("cuda") { skip(error) } else { missing(error) }
            }
        }
    }
}
