//! Chains of iterator adapters. What a chain borrows stays borrowed.

use super::Generator;
use super::places::Test;
use super::types::Ty;

struct Chain {
    text: String,
    item: Ty,
    /// Whether it is a `DoubleEndedIterator` that kernels can reverse.
    reversible: bool,
    /// Whether it is an `ExactSizeIterator`.
    exact: bool,
    /// Whether it holds a closure.
    calls: bool,
}

impl Chain {
    fn new(text: String, item: Ty) -> Self {
        Self { text, item, reversible: true, exact: true, calls: false }
    }
}

impl Generator {
    /// An iterator whose items pass `test`, or else are of the type `fallback`.
    pub(super) fn iterator_of(
        &mut self,
        test: Test<'_>,
        fallback: &Ty,
        pure: bool,
    ) -> (String, Ty) {
        let mut chain = self.chain(false, pure);
        match chain.item.clone() {
            item if test(self, &item) => {}
            Ty::Ref(target, false) if test(self, &target) => {
                (chain.text, chain.item) = (chain.text + ".copied()", *target);
            }
            item => {
                let map = self.adapter_closure(&[item, fallback.clone()], pure);
                (chain.text, chain.item) = (format!("{}.map({map})", chain.text), fallback.clone());
            }
        }
        (chain.text, chain.item)
    }

    pub(super) fn iterator_for_loop(&mut self) -> (String, Ty) {
        let mutable = self.percent(35);
        let chain = match self.below(10) {
            0..3 => Some(self.range()),
            4 if self.percent(50) => {
                let (ty, len) = (self.pick(&["u8", "i32", "usize"]), self.below(12));
                let reversed = self.pick(&["", ".rev()", ".step_by(2)"]);
                Some(Chain::new(format!("unroll((0..{len}{ty}){reversed})"), Ty::parse(ty)))
            }
            3 => self.sequence(mutable, &|_, ty| ty.is_value()).map(|place| {
                let text = format!("&{}{}", if mutable { "mut " } else { "" }, place.text);
                Chain::new(text, place.ty.arguments()[0].clone().reference(mutable))
            }),
            _ => None,
        };
        let chain = chain.unwrap_or_else(|| self.without_digest(|g| g.chain(mutable, false)));
        (chain.text, chain.item)
    }

    /// Rust does not say how often the closures before `zip` or `count` are called: those are pure.
    fn chain(&mut self, mutable: bool, pure: bool) -> Chain {
        let adapters: Vec<_> = (0..self.below(4)).map(|_| self.below(15)).collect();
        let pure = pure || adapters.contains(&0);
        let mut chain = self.source(mutable);
        for adapter in adapters {
            self.adapt(&mut chain, adapter, pure);
        }
        chain
    }

    fn adapt(&mut self, chain: &mut Chain, adapter: usize, pure: bool) {
        let (item, usize) = (chain.item.clone(), Ty::parse("usize"));
        let call = match adapter {
            0 => {
                let mutable = self.percent(20);
                let other = self.source(mutable);
                chain.exact &= other.exact;
                chain.reversible &= chain.exact && !chain.calls;
                chain.item = Ty::Tuple(vec![item, other.item]);
                format!("zip({})", other.text)
            }
            1 | 2 if chain.reversible => "rev()".to_owned(),
            1..4 => {
                chain.reversible &= chain.exact;
                chain.item = Ty::Tuple(vec![usize, item]);
                "enumerate()".to_owned()
            }
            4..7 => {
                chain.reversible &= chain.exact && !chain.calls;
                match adapter {
                    4 => format!("take({})", self.between(0, 5)),
                    5 => format!("skip({})", self.between(0, 2)),
                    _ => format!("step_by({})", self.size()),
                }
            }
            7..11 => {
                let name = ["filter", "filter", "take_while", "skip_while"][adapter - 7];
                chain.reversible &= name == "filter";
                (chain.exact, chain.calls) = (false, true);
                let test = self.adapter_closure(&[item.reference(false), Ty::parse("bool")], pure);
                format!("{name}({test})")
            }
            11 => {
                (chain.item, chain.exact, chain.calls) = (self.any_type(0), false, true);
                let option = Ty::Named("Option".into(), vec![chain.item.clone()]);
                format!("filter_map({})", self.adapter_closure(&[item, option], pure))
            }
            12 if self.percent(40) => {
                (chain.exact, chain.calls) = (false, true);
                let visit = self.adapter_closure(&[item.reference(false), Ty::parse("()")], pure);
                format!("inspect({visit})")
            }
            _ => {
                (chain.item, chain.calls) = (self.any_type(1), true);
                format!("map({})", self.adapter_closure(&[item, chain.item.clone()], pure))
            }
        };
        chain.text += &format!(".{call}");
    }

    fn adapter_closure(&mut self, types: &[Ty], pure: bool) -> String {
        let mark = self.uses.len();
        let closure = self.capped(1, |g| {
            if pure {
                g.forbid_effects();
            }
            g.closure(types, false)
        });
        self.lend_since(mark);
        closure
    }

    /// A step or a chunk's size. Zero panics.
    fn size(&mut self) -> String {
        let least = usize::from(!(self.context.risky && self.percent(10)));
        self.between(least, 3)
    }

    fn source(&mut self, mutable: bool) -> Chain {
        let kind = self.below(12);
        if kind == 0 {
            let (element, len) = (self.any_type(1), 1 + self.below(4));
            let array = self.shallow(|g| g.expression(&Ty::Array(element.clone().into(), len)));
            return Chain::new(format!("{array}.into_iter()"), element);
        }
        let place = (kind > 3).then(|| self.sequence(mutable, &|_, ty| ty.is_value())).flatten();
        let Some(place) = place else { return self.range() };
        let (element, suffix) =
            (place.ty.arguments()[0].clone(), if mutable { "_mut" } else { "" });
        let run = Ty::Slice(element.clone().into(), 1).reference(mutable);
        let (call, item) = match kind {
            4 => (format!("chunks{suffix}({})", self.size()), run),
            5 if !mutable && self.percent(50) => (format!("windows({})", self.size()), run),
            5 => (format!("chunks_exact{suffix}({})", self.size()), run),
            6 | 7 if !mutable => {
                (format!("iter().{}()", self.pick(&["copied", "cloned"])), element)
            }
            _ => (format!("iter{suffix}()"), element.reference(mutable)),
        };
        Chain::new(format!("{}.{call}", place.text), item)
    }

    fn range(&mut self) -> Chain {
        let ty = Some(self.type_of_class('I')).filter(|ty| ty.bits() < 128);
        let ty = ty.unwrap_or(Ty::parse("usize"));
        let bound = |g: &mut Self, least: usize, most| match g.between(least, most) {
            text if text.starts_with('(') => format!("({text} as {ty})"),
            text => text.replace("usize", ty.name()),
        };
        let inclusive = self.percent(30);
        let (low, high) = match self.below(8) {
            0 => (format!("{ty}::MAX - {}", bound(self, 0, 5)), format!("{ty}::MAX")),
            1 => (format!("{ty}::MIN"), format!("{ty}::MIN + {}", bound(self, 0, 5))),
            2 if ty.is_signed() => (format!("-{}", bound(self, 1, 3)), bound(self, 0, 3)),
            // Long enough to be unrolled in part.
            4 if self.context.depth > 1 => (bound(self, 0, 3), bound(self, 9, 40)),
            2..4 => (bound(self, 0, 3), bound(self, 1, 7)),
            _ => (format!("0{ty}"), bound(self, 1, 6)),
        };
        let text = format!("({low}..{}{high})", if inclusive { "=" } else { "" });
        let exact = if inclusive {
            ty.bits() <= 16
        } else {
            ty.bits() <= 32 || ty.name().ends_with("size")
        };
        Chain { exact, ..Chain::new(text, ty) }
    }
}
