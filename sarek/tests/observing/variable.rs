//! `SAREK_PROFILE`.

use super::*;

/// The count in the table's row for `name`.
fn count<'a>(report: &'a str, name: &str) -> Option<&'a str> {
    report.lines().find(|line| line.starts_with(name))?.split_whitespace().nth(2)
}

#[test]
fn a_program_that_knows_nothing_of_profiles_reports_one_at_its_exit() {
    if is_child() {
        let device = Device::best().unwrap();
        let mut x = device.upload(&[1, 2]).unwrap();
        let mut launch = || double::launch(&device, Grid::threads(2), &mut x).unwrap();
        launch();
        device.sync().unwrap();
        launch();
        device.record().unwrap().wait().unwrap();
        launch();
        env::set_current_dir("..").unwrap();
        std::process::exit(0);
    }
    let folder = TempFolder::empty();
    let run = |spec, value| child(&folder, &[("SAREK_DEVICE", spec), ("SAREK_PROFILE", value)]);
    for spec in ["cpu", "vulkan"].into_iter().filter(|spec| open(spec).is_some()) {
        let report = run(spec, "a trace.json");
        assert_eq!([count(&report, "double"), count(&report, "[upload]")], [Some("2"), Some("1")]);
        assert!(report.contains("nothing waited for them: 1"), "{report}");
        let trace = fs::read_to_string(folder.join("a trace.json")).unwrap();
        assert_eq!(trace.matches("\"double\"").count(), 2);
        fs::remove_file(folder.join("a trace.json")).unwrap();
    }
    assert_eq!([run("cpu", ""), run("cpu", "0")], ["", ""]);
    for (value, remark) in [("1", ""), ("yes", "neither 1 nor"), ("absent/a.json", "cannot write")]
    {
        let report = run("cpu", value);
        assert!(count(&report, "double").is_some() && report.contains(remark), "{report}");
    }
    assert_eq!(folder.names(), [""; 0]);
}
