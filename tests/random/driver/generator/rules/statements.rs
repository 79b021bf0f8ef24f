//! Statements, control flow, and what may panic.

use super::Table;

#[rustfmt::skip]
pub const STATEMENTS: Table = &[
    (30, "()", "`set A` = `arg A`;"),
    (35, "()", "`set N` `one += -= *=` `arg N`;"),
    (12, "()", "`set L` `one ^= ^= |= &=` `arg L`;"),
    (4, "()", "`set I` `one /= %=` `divisor I`;"),
    (4, "()", "`set I` `one <<= >>=` `small J`;"),
    (2, "()", "`set F` `one /= %=` `F` * 1.0;"),
    (4, "()", "`mut R` += `R`;"),
    (2, "()", "`mut N` `one += -=` &`N`;"),
    (3, "()", "{ let (x, n) = (&`whole N`, `usize` % 70); for y in n..x.len().min(n + 9) { `set N` += x[y]; } }"),
    (4, "()", "(`set A`, `set B`) = `(A, B)`;"),
    (2, "()", "[`set A`, _, `set A`] = `[A; 3]`;"),
    (5, "()", "std::mem::swap(&mut `mut A`, &mut `mut A`);"),
    (3, "()", "*either(`bool`, &mut `mut N`, &mut `mut N`) += `arg N`;"),
    (2, "()", "*`mut Pair<A, B>`.left_mut() = `A`;"),
    (2, "()", "`seq_mut A`.fill(`arg A`);"),
    (2, "()", "if let Some(x) = `seq_mut A`.`one first last`_mut() { *x = `A`; }"),
    (2, "()", "{ let x = &mut `seq_mut N`[..]; let (x, y) = x.split_at_mut(x.len() / 2); for (x, y) in x.iter_mut().zip(y) { *x -= *y; *y = `N`; } }"),
    (4, "()", "if let Some(x) = `mut Option<A>`.as_mut() { *x = `A`; }"),
    (2, "()", "`seq_mut A`.reverse();"),
    (1, "()", "`seq_mut O`.sort();"),
    (3, "()", "{ let x = &mut `seq_mut A`; let n = x.len(); if n > 0 { x.swap(`usize` % n, n - 1); } }"),
    (3, "()", "{ let (x, y) = (&mut `seq_mut A`, &`seq A`); let n = x.len().min(y.len()); x[..n].copy_from_slice(&y[..n]); }"),
    (3, "()", "if let Some(x) = `seq_mut A`.get_mut(`small usize`) { *x = `A`; }"),
    (2, "()", "{ let (mut x, mut y) = (&mut `mut N`, &mut `mut N`); for _ in 0..`small u8` % 4 { *x += *y * `N`; std::mem::swap(&mut x, &mut y); } }"),
    (2, "()", "{ let mut x = Cursor { rest: &`seq N`[..] }; while let Some(y) = x.advance() { `set N` -= y; } }"),
    (1, "()", "assert!(`U` % 4 < 4 || `bool`);"),
];

#[rustfmt::skip]
pub const CONTROL: Table = &[
    (22, "()", "if `bool` `block ()`"),
    (14, "()", "if `bool` `block ()` else `block ()`"),
    (3, "()", "if `bool` `block ()` else if `bool` `block ()` else `block ()`"),
    (14, "()", "`match ()`"),
    (8, "()", "`if_let ()`"),
    (35, "()", "`for ()`"),
    (10, "()", "`while ()`"),
    (3, "()", "`loop ()`"),
    (3, "()", "`labelled ()`"),
    (12, "()", "`reference ()`"),
    (12, "()", "`closure ()`"),
    (3, "()", "`iter A`.for_each(`fn A -> ()`);"),
    (12, "()", "if `bool` { `jump ()`; }"),

    (16, "A", "if `bool` { `A` } else { `A` }"),
    (3, "A", "if `bool` `block A` else `block A`"),
    (8, "A", "`block A`"),
    (10, "A", "`match A`"),
    (3, "A", "`if_let A`"),
    (2, "A", "`loop A`"),
    (2, "A", "`labelled A`"),
    (10, "bool", "`matches bool`"),
    (2, "A", "if `bool` | `bool` { `A` } else { `jump ()` }"),
    (25, "A", "`try A`"),
    (40, "A", "`call A`"),
];

/// A fault that starts with "check" must have the same message as the panic.
#[rustfmt::skip]
pub const PANICS: Table = &[
    (10, "I", "`I` `one / %` `I`"),
    (3, "I", "`I`.`one div_euclid rem_euclid wrapping_div wrapping_rem saturating_div`(`I`)"),
    (2, "U", "`U`.`one div_ceil next_multiple_of`(`U`)"),
    (4, "u32", "`I`.`one ilog2 ilog10`()"),
    (1, "S", "`S`.isqrt()"),
    (1, "N", "`N`.clamp(`one 1 2` as `type N`, `N`)"),
    (6, "A", "`Option<A>`.`one unwrap() expect(\"check\")`"),
    (2, "A", "`Result<A, I>`.`one unwrap() expect(\"it\")`"),
    (2, "I", "`I`.strict_`one add sub mul div rem`(`small I`)"),
    (3, "A", "match `I` % 31 { 7 => `one unreachable todo unimplemented panic`!(), _ => `A` }"),
    (8, "()", "assert!(`I` % 32 != 5);"),
    (8, "()", "assert!(`bool` || `I` % 8 != 1, \"check {} and {:?}\", `ref J`, `bool`);"),
    (6, "()", "assert_ne!(`ref I`, `I`);"),
    (3, "()", "assert_eq!(`U` % 32 / 31, 0);"),
    (6, "()", "if `I` % 16 == 3 { panic!(\"check {{{}}}\", `J` as i8); }"),
    (4, "()", "if `I` % 16 == 2 { panic!(\"check {:#06x} {:>8.2}\", `ref J`, `F`); }"),
    (2, "()", "debug_assert!(`bool`);"),
    (2, "()", "`seq_mut A`.swap(0, `small usize` / 4);"),
    (1, "()", "`seq_mut A`.copy_from_slice(&`seq A`);"),
];
