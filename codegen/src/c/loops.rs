//! Loops, as `for` or `while` where their shape allows.

use sarek_ir::ir::{Exit, Inst, Label, Op, Region, Type, Value};

use super::control::Target;
use super::names::symbols;
use super::printer::Printer;
use super::statement::{Kind, Statement, drop_final, holds_jump};

/// Takes a first statement that only leaves the loop, and gives the condition for staying.
fn take_test(body: &mut Vec<Statement>) -> Option<String> {
    let Kind::If(condition, then, otherwise) = &body.first()?.kind else { return None };
    let ([Statement { kind: Kind::Jump(jump), .. }], []) = (&then[..], &otherwise[..]) else {
        return None;
    };
    let stay = (jump == "break").then(|| condition.negated().text)?;
    body.remove(0);
    Some(stay)
}

/// Takes one of the final assignments that steps a variable of `test`, and can be done last from
/// outside the body, whose symbols start at `inside`. Gives the variable and the step.
fn take_step(body: &mut Vec<Statement>, test: &str, inside: usize) -> Option<(String, String)> {
    let mut later: Vec<&str> = Vec::new();
    for (at, statement) in body.iter().enumerate().rev() {
        let Kind::Assign(variable, step) = &statement.kind else { return None };
        let is_free = symbols(&step.text).all(|symbol| symbol < inside)
            && !later.iter().any(|assigned| step.text.contains(assigned));
        if is_free && test.contains(variable) {
            let found = (variable.clone(), step.assigned_to(variable));
            body.remove(at);
            return Some(found);
        }
        later.push(variable);
    }
    None
}

impl<'a> Printer<'_, 'a> {
    pub fn repeat(
        &mut self,
        label: Label,
        params: &[Value],
        inits: &[Value],
        body: &'a Region,
        results: &[Value],
    ) {
        let inits: Vec<_> = inits.iter().map(|&init| self.get(init)).collect();
        self.settle_reads();
        let hides_flags =
            self.syntax.hides_flags && body.any(&mut |inst| matches!(inst.op, Op::Atomic(..)));
        let (names, mut declarations): (Vec<_>, Vec<_>) = (params.iter().zip(inits))
            .map(|(&param, init)| {
                let (name, declaration) = self.variable(param);
                let hidden =
                    if hides_flags && self.ty(param) == Type::Bool { "volatile " } else { "" };
                (name, format!("{hidden}{declaration} = {}", init.text))
            })
            .unzip();
        let results = self.loop_results(label, params, &names, body, results);
        let (end, next) = (self.symbol("done"), self.symbol("next"));
        let repeat = Some((names.iter().cloned().map(Some).collect(), next.clone()));
        self.targets.push(Target { label: Some(label), results, end, repeat });
        let inside = self.unit.names.next();
        let is_kept_plain = self.unit.plain_barriers && body.any(&mut Inst::is_barrier);
        let mut body = self.region(body);
        let Target { results, end, .. } = self.targets.pop().unwrap_or_default();

        drop_final(&mut body, "continue");
        let (after, at_end) = (self.label_for(&body, &end), self.label_for(&body, &next));
        let test = take_test(&mut body);
        let has_one_way_back = at_end.is_none() && !holds_jump(&body, "continue", false);
        let counted = test.as_ref().filter(|_| has_one_way_back);
        let heading = match (counted.and_then(|test| take_step(&mut body, test, inside)), test) {
            (Some((counter, step)), Some(test)) => {
                let is_private = !results.contains(&Some(counter.clone()));
                let at = names.iter().position(|name| *name == counter).filter(|_| is_private);
                let start = at.map(|at| declarations.remove(at)).unwrap_or_default();
                format!("for ({start}; {test}; {step})")
            }
            (_, test) => format!("while ({})", test.as_deref().unwrap_or("true")),
        };
        // Clang ends the lives of the body's variables in one place for `break` and the way back,
        // which makes a second way out. It marks no lives after a label.
        if is_kept_plain && holds_jump(&body, "break", false) {
            let kind = Kind::Line(format!("{}:;", self.symbol("top")));
            body.insert(0, Statement { kind, pos: self.pos });
        }
        if let Some(label) = at_end {
            body = vec![Statement { kind: Kind::Nest(String::new(), body), pos: self.pos }, label];
        }
        declarations.into_iter().for_each(|declaration| self.push(Kind::Line(declaration + ";")));
        self.push(Kind::Nest(heading, body));
        self.code.extend(after);
    }

    /// The variables of a loop's results. One that the first `Break` gives a parameter shares that
    /// parameter's variable.
    fn loop_results(
        &mut self,
        label: Label,
        params: &[Value],
        names: &[String],
        body: &Region,
        results: &[Value],
    ) -> Vec<Option<String>> {
        let mut given = None;
        body.walk_exits(&mut |exit| match exit {
            Exit::Break(to, values) if *to == label => given = given.or(Some(values)),
            _ => {}
        });
        let mut variables = Vec::new();
        for (at, &result) in results.iter().enumerate() {
            let param = params.iter().position(|&param| given.is_some_and(|v| v[at] == param));
            let shared = param.map(|param| Some(names[param].clone()));
            variables.push(match shared.filter(|name| !variables.contains(name)) {
                Some(Some(name)) if self.usage.uses[result].count > 0 => {
                    self.alias(result, super::expr::Expr::atom(&name));
                    Some(name)
                }
                _ => self.declare_result(result),
            });
        }
        variables
    }
}
