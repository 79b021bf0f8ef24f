//! Barriers, faults and jumps.

use sarek_ir::ir::Op;
use sarek_legalise::Profile;

use crate::{PROFILES, Random, legalise, machine, parse};

const THREADS: u64 = 5;
const BARRIERS_ONLY: Profile = Profile { exits: false, ..Profile::FULL };
const PLAIN: Profile = Profile { plain_barriers: true, ..BARRIERS_ONLY };

/// `m0` is read-only. `m1` is never written either, but that is not provable.
const HEADER: &str = r#"memory m0 "plain" buffer 4 align 4
    memory m1 "hidden" buffer_mut 4 align 4
    memory m2 "out" buffer_mut 4 align 4
    memory m3 "tile" shared 32
    site s0 "at " u32 ""
    fn f0 "checked" (%x: u32) -> u32 {
      %low: u32 = rem %x, 23u32; %ok: bool = ne %low, 0u32
      check %ok, s0, 0u32, %x
      return %low
    }
    fn f1 "exchange" (%x: u32) -> u32 {
      %t: u32 = thread_idx.x; %n: u32 = xor %t, 1u32
      store m3[%t], %x; barrier
      %y: u32 = load m3[%n]; barrier
      return %y
    }
"#;

/// Writes random control flow over two numbers: `%u<n>` is the same in all threads, and `%d<n>` not.
struct Writer {
    random: Random,
    text: String,
    names: u32,
    /// Whether threads that have not ended stay together, and so can exchange values.
    together: bool,
    /// The labels around, and whether each is a loop's.
    labels: Vec<(u32, bool)>,
}

impl Writer {
    fn fresh(&mut self) -> u32 {
        self.names += 1;
        self.names
    }

    /// Defines `%c`, which holds one time in `odds`.
    fn condition(&mut self, n: u32, odds: u64, may_diverge: bool) {
        let salt = self.random.below(100);
        self.text += &format!("%k: u32 = add %u{n}, {salt}u32; %k: u32 = rem %k, 16u32\n");
        self.text += &match self.random.below(if may_diverge { 4 } else { 3 }) {
            0 => "%k: u32 = load m0[%k]\n".to_owned(),
            1 => "%k: u32 = load m1[%k]\n".to_owned(),
            2 => String::new(),
            _ => format!("%k: u32 = add %k, %d{n}\n"),
        };
        self.text += &format!("%k: u32 = rem %k, {odds}u32; %c: bool = eq %k, 0u32\n");
    }

    fn exit(&mut self, n: u32) -> String {
        let pick = self.random.below(self.labels.len() as u64 + 1) as usize;
        match self.labels.get(pick) {
            Some((to, true)) if self.random.below(2) == 0 => {
                format!("continue 'l{to} %j{to}, %u{n}, %d{n}")
            }
            Some((to, _)) => format!("break 'l{to} %u{n}, %d{n}"),
            None => "return".to_owned(),
        }
    }

    /// Writes some statements and an exit, which is usually `usual` with the two numbers.
    fn region(&mut self, mut n: u32, depth: u32, usual: &str, odds: u64) {
        self.text += "{\n";
        for _ in 0..self.random.below(5) {
            n = self.statement(n, depth);
        }
        let exit = if self.random.below(odds) == 0 {
            self.exit(n)
        } else {
            format!("{usual} %u{n}, %d{n}")
        };
        self.text += &format!("{exit}\n}}");
    }

    fn statement(&mut self, n: u32, depth: u32) -> u32 {
        let (new, kind) = (self.fresh(), self.random.below(if depth < 3 { 10 } else { 6 }));
        let results = format!("%u{new}: u32, %d{new}: u32");
        let step = format!(
            "%u{new}: u32 = add %u{n}, 7u32; %d{new}: u32 = mul %x, 3u32; store m2[%t], %x\n"
        );
        match kind {
            0 | 1 if self.together => {
                self.text += &format!("%x: u32 = call f1, %d{n}; %x: u32 = add %x, %d{n}\n{step}");
            }
            0 | 1 => self.text += &format!("barrier; %x: u32 = add %d{n}, 1u32\n{step}"),
            2 => self.text += &format!("%x: u32 = call f0, %d{n}; %x: u32 = add %x, %d{n}\n{step}"),
            3 | 4 => {
                let exit = self.exit(n);
                self.condition(
                    n,
                    if exit == "return" { 11 } else { 3 },
                    exit == "return" || !self.together,
                );
                self.text += &format!("if %c {{ {exit} }}\n%x: u32 = add %d{n}, %t\n{step}");
            }
            5 => {
                self.condition(n, 13, true);
                self.text += &format!("%c: bool = not %c; check %c, s0, 0u32, %d{n}\n");
                return n;
            }
            6 | 7 => {
                self.condition(n, 2, !self.together);
                self.text += &format!("{results} = if %c ");
                self.region(n, depth + 1, "yield", 6);
                self.text += " else ";
                self.region(n, depth + 1, "yield", 6);
            }
            8 => {
                self.text += &format!("{results} = block 'l{new} ");
                self.labels.push((new, false));
                self.region(n, depth + 1, "yield", 8);
                self.labels.pop();
            }
            _ => {
                let inner = self.fresh();
                self.text += &format!(
                    "%end: u32 = load m0[0u32]
                    {results} = loop 'l{new} (%i: u32 = 0u32, %u{inner}: u32 = %u{n}, %d{inner}: u32 = %d{n}) {{
                    %j{new}: u32 = add %i, 1u32; %c: bool = lt %i, %end
                    if %c {{}} else {{ break 'l{new} %u{inner}, %d{inner} }}
                    %a: u32, %b: u32 = block 'once "
                );
                self.labels.push((new, true));
                self.region(inner, depth + 1, "yield", 8);
                self.labels.pop();
                self.text += &format!("\ncontinue 'l{new} %j{new}, %a, %b\n}}");
            }
        }
        self.text += "\n";
        new
    }
}

fn words(words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    words.into_iter().flat_map(|word| (word as u32).to_le_bytes()).collect()
}

#[test]
fn random_control_flow_keeps_its_results_and_its_faults() {
    for seed in 1..1000 {
        let (random, together) = (Random(seed), seed % 2 == 0);
        let mut writer =
            Writer { random, text: String::new(), names: 0, together, labels: Vec::new() };
        let last = (0..4).fold(0, |n, _| writer.statement(n, 0));
        let module = parse(&format!(
            "{HEADER}entry {{\n%t: u32 = thread_idx.x; %u0: u32 = load m0[1u32]; %d0: u32 = add %t, 1u32
            {}store m2[%t], %d{last}\n}}",
            writer.text
        ));
        let mut noise =
            |first| words([first].into_iter().chain((1..16).map(|_| writer.random.below(99))));
        let params = [noise(3), noise(0), words([0; THREADS as usize])];
        let expected = machine::run(&module, &Profile::FULL, THREADS, &params, 0);
        let profile = &[BARRIERS_ONLY, PROFILES[0], PLAIN][seed as usize % 3];
        let legal = legalise(&module, profile);
        assert_eq!(
            machine::run(&legal, profile, THREADS, &params, 4),
            expected,
            "{module}\n{legal}"
        );
    }
}

/// Nested loops that would take years, on a count that every thread can work out.
fn endless(step: &str) -> String {
    format!(
        "{HEADER}entry {{
          %t: u32 = thread_idx.x; %len: u32 = len m0
          loop 'outer (%i: u32 = 0u32) {{
            loop 'inner (%j: u32 = 0u32) {{
              barrier
              {step}
              %k: u32 = add %j, 1u32; %more: bool = ne %k, 0u32
              if %more {{}} else {{ break 'inner }}
              continue 'inner %k
            }}
            %n: u32 = add %i, 1u32
            continue 'outer %n
          }}
          unreachable
        }}"
    )
}

#[test]
fn loops_end_once_no_thread_is_left() {
    let steps = [
        "%done: bool = lt %t, %j; if %done { return }",
        "%ok: bool = lt %j, %t; check %ok, s0, 0u32, %j",
        "%ok: bool = ne %t, 2u32; check %ok, s0, 0u32, %j; stop_if_faulted",
        // Inactive threads follow this load, past the end.
        "%ok: bool = lt %j, %len; check %ok, s0, 0u32, %j
        %x: u32 = load m0[%j]; %end: bool = eq %x, 9u32; if %end { break 'inner }",
    ];
    for step in steps {
        let (module, params) = (parse(&endless(step)), [words([1; 4]), vec![], vec![]]);
        let expected = machine::run(&module, &Profile::FULL, THREADS, &params, 0);
        let legal = legalise(&module, &BARRIERS_ONLY);
        assert_eq!(machine::run(&legal, &BARRIERS_ONLY, THREADS, &params, 0), expected, "{legal}");
    }
}

fn reduction(before: &str, after: &str) -> String {
    format!(
        "memory m0 \"x\" buffer_mut 4\nmemory m1 \"tile\" shared 1024\nsite s0 \"no\"
        entry {{
          %t: u32 = thread_idx.x; %n: u32 = len m0
          %x: u32 = load m0[%t]; %ok: bool = ne %x, 0u32
          {before}
          loop 'halve (%s: u32 = %n) {{
            %more: bool = ne %s, 0u32
            if %more {{}} else {{ break 'halve }}
            barrier
            store m1[%t], %s
            %h: u32 = shr %s, 1u32
            continue 'halve %h
          }}
          {after}
          store m0[%t], %x
        }}"
    )
}

#[test]
fn a_kernel_whose_threads_stay_together_is_unchanged() {
    let whole_block = "%some: bool = ne %n, 5u32; if %some {} else { return }";
    for (before, after) in [("", ""), (whole_block, "if %ok {} else { return }")] {
        let mut module = parse(&reduction(before, after));
        sarek_ir::passes::tidy(&mut module);
        let legal = legalise(&module, &Profile { jumps: false, ..BARRIERS_ONLY });
        assert_eq!(legal.to_string(), module.to_string());
    }
}

#[test]
fn a_check_adds_no_barrier_to_an_ordinary_iteration() {
    let legal = legalise(&parse(&reduction("check %ok, s0, 0u32", "")), &BARRIERS_ONLY);
    let mut counts = Vec::new();
    legal.entry.body.walk(&mut |inst| {
        if let Op::Loop { body, .. } = &inst.op {
            counts.push(body.insts.iter().filter(|i| i.is_barrier()).count());
        }
    });
    assert_eq!(counts, [1], "{legal}");
}

#[test]
fn helpers_that_multiply_their_barriers_are_refused_quickly() {
    let helpers: String =
        (1..40).map(|n| format!("fn f{n} {{ call f{0}; call f{0}; }}\n", n - 1)).collect();
    let module = parse(&format!("fn f0 {{ barrier; }}\n{helpers}entry {{ call f39; }}"));
    let error = sarek_legalise::legalise(&module, &BARRIERS_ONLY).unwrap_err();
    assert!(!error.internal && error.message.contains("barrier"), "{error}");
}
