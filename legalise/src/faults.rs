//! Turns each way of ending a thread into a `Return` of the entry function.
//!
//! A helper that may end its thread gets one more result, which says whether the thread goes on.
//!
//! A driver may put off code that only leaves a loop until the thread's neighbours have left too.
//! In a loop that waits, they never would without the report. So there a thread that has reported
//! seems to have a way back to the loop's start.

use sarek_ir::ir::{
    BinOp, Exit, Id, Inst, Intrinsic, Module, Op, PortableOp, Region, Site, Type, UnOp, Value,
    Values,
};
use sarek_ir::passes::Editor;
use smallvec::smallvec;

pub fn report_and_return(module: &mut Module) {
    let (mut may_end, helpers) = (Vec::new(), module.functions.len());
    let functions = module.functions.items_mut().iter_mut().chain([&mut module.entry]);
    for (index, function) in functions.enumerate() {
        may_end.push(function.body.any(&mut |inst| match inst.op {
            Op::Call(callee, _) => may_end[callee.index()],
            _ => matches!(inst.op, Op::Check { .. } | Op::Intrinsic(Intrinsic::StopIfFaulted)),
        }));
        if !may_end[index] {
            continue;
        }
        function.results.extend((index < helpers).then_some(Type::Bool));
        let results = function.results.clone();
        let (mut editor, body) = Editor::of(function);
        let goes_on = editor.constant(Type::Bool, 1);
        body.walk_exits_mut(&mut |exit| match exit {
            Exit::Return(values) if index < helpers => values.push(goes_on),
            _ => {}
        });
        let end = Exit::Return(results.iter().map(|&ty| editor.constant(ty, 0)).collect());
        Ender { editor, sites: module.sites.items(), may_end: &may_end, end }.region(body, None);
    }
}

/// A jump that repeats an iteration, if `inst` is a loop that looks for faults. One with a barrier
/// needs none, since no thread leaves it alone.
fn restart_if_waiting(inst: &Inst) -> Option<Exit> {
    let Op::Loop { label, params, body, .. } = &inst.op else { return None };
    let polls = body.any(&mut |inst| inst.op == Op::Intrinsic(Intrinsic::StopIfFaulted));
    (polls && !body.any(&mut Inst::is_barrier))
        .then(|| Exit::Continue(*label, params.iter().copied().collect()))
}

struct Ender<'a> {
    editor: Editor<'a>,
    sites: &'a [Site],
    /// For each helper, whether it has the extra result.
    may_end: &'a [bool],
    /// How a thread that ends leaves this function.
    end: Exit,
}

impl Ender<'_> {
    /// `again` restarts the loop around `region` in which threads wait.
    fn region(&mut self, region: &mut Region, again: Option<&Exit>) {
        for mut inst in std::mem::take(&mut region.insts) {
            let own = restart_if_waiting(&inst);
            inst.op.regions_mut().for_each(|inner| self.region(inner, own.as_ref().or(again)));
            self.editor.pos = inst.pos;
            let (to, mut leave) = (&mut region.insts, Region::only(self.end.clone()));
            let goes_on = match inst.op {
                Op::Check { holds, site, lane, ref args } => {
                    let mut operands: Values = smallvec![lane];
                    for (&arg, &ty) in args.iter().zip(&self.sites[site.index()].args) {
                        operands.extend(self.halves(&mut leave.insts, arg, ty));
                    }
                    let report = Op::Portable(PortableOp::Report(site), operands);
                    leave.insts.push(self.editor.inst(report, Values::new()));
                    self.seem_to_stay(&mut leave.insts, again);
                    holds
                }
                Op::Intrinsic(Intrinsic::StopIfFaulted) => {
                    let faulted = self.faulted(to);
                    self.editor.emit(to, Op::Unary(UnOp::Not, faulted), Type::Bool)
                }
                Op::Call(callee, _) if self.may_end[callee.index()] => {
                    let goes_on = self.editor.fresh(Type::Bool);
                    inst.results.push(goes_on);
                    to.push(inst);
                    self.seem_to_stay(&mut leave.insts, again);
                    goes_on
                }
                _ => {
                    to.push(inst);
                    continue;
                }
            };
            let guard = Op::If(goes_on, Region::yielding().into(), leave.into());
            to.push(self.editor.inst(guard, Values::new()));
        }
    }

    fn faulted(&mut self, to: &mut Vec<Inst>) -> Value {
        self.editor.emit(to, Op::Portable(PortableOp::Faulted, Values::new()), Type::Bool)
    }

    /// Adds a jump that no thread takes once it has reported a fault, or heard of one.
    fn seem_to_stay(&mut self, to: &mut Vec<Inst>, again: Option<&Exit>) {
        let Some(again) = again else { return };
        let (faulted, jump) = (self.faulted(to), Region::only(again.clone()));
        let guard = Op::If(faulted, Region::yielding().into(), jump.into());
        to.push(self.editor.inst(guard, Values::new()));
    }

    /// The low and the high half of the zero-extended bits of `value` as a `ty`.
    fn halves(&mut self, to: &mut Vec<Inst>, value: Value, ty: Type) -> [Value; 2] {
        let editor = &mut self.editor;
        // Converting extends by the sign of the source, so this is right for a narrower value too.
        let op = if ty.is_float() { Op::Bitcast(value) } else { Op::Convert(value) };
        let bits = editor.emit(to, op, ty.unsigned());
        let low = editor.emit(to, Op::Convert(bits), Type::U32);
        let source = editor.ty(value);
        if ty.size() < 8 || source.size() < 8 && !source.is_signed() {
            return [low, editor.constant(Type::U32, 0)];
        }
        let amount = editor.constant(Type::U32, 32);
        let high = editor.emit(to, Op::Binary(BinOp::Shr, bits, amount), ty.unsigned());
        [low, editor.emit(to, Op::Convert(high), Type::U32)]
    }
}
