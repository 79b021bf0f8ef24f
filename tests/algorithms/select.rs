//! Selections.

use sarek::algorithms::{function, select, select_flagged};
use sarek_test_support::skip;
use sarek_tests::assert_error;

use crate::operators::maps;
use crate::ways::{self, METHODS, TWO_METHODS, Way, each, is_thorough, lengths, values};

/// Selects into an output of `room`, and checks all of that.
fn check(way: &Way, len: usize, mask: u32, room: usize) {
    let input = values::<u32>(len);
    let mut want: Vec<u32> = input.iter().copied().filter(|x| x & mask == 0).collect();
    let mut output = way.upload(&vec![77; room]);
    let keep = function!([mask: u32] |x: u32| -> bool { x & mask == 0 });
    let count = select(&way.stream, &way.upload(&input), keep, &mut output);
    if want.len() <= room {
        way.assert_eq(count.unwrap(), want.len(), len);
    } else {
        assert_error!(count, InvalidArgument, format!("{} elements", want.len()), room);
    }
    want.resize(room, 77);
    way.assert_same(&output.to_vec().unwrap(), &want);
}

#[test]
fn the_elements_that_pass_stay_in_order() {
    for len in lengths(&[20_011], &[0, 1, 300_001]) {
        each(METHODS, &|way| {
            [0, 2, u32::MAX].into_iter().for_each(|mask| check(way, len, mask, len))
        });
    }
}

#[test]
fn an_output_that_is_too_short_holds_the_first_of_them() {
    each(METHODS, &|way| check(way, 20_011, 2, 5000));
    if is_thorough() {
        ways::in_pieces(TWO_METHODS, 20_000, &|way| check(way, 20_011, 2, 7000));
    }
}

#[test]
fn flags_select_elements_of_any_type() {
    if !is_thorough() {
        return skip("not on this device");
    }
    let (input, flags) = (maps(20_011), values::<bool>(20_011));
    let want: Vec<_> =
        input.iter().zip(&flags).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
    each(METHODS, &|way| {
        let (mut output, input, flags) =
            (way.upload(&input), way.upload(&input), way.upload(&flags));
        let count = select_flagged(&way.stream, &input, &flags, &mut output).unwrap();
        way.assert_same(&output.to_vec().unwrap()[..count], &want);
        let few = flags.view(..9).unwrap();
        assert_error!(
            select_flagged(&way.stream, &input, &few, &mut output),
            InvalidArgument,
            "9 flags"
        );
    });
}
