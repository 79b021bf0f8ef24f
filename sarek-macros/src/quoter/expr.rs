//! Expressions, but for calls and control flow.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Lit, Member, Stmt, UnOp};

use super::operator::ends_in_literal;
use super::spans::{Ends, start};
use super::{Quoter, control, unsupported};

/// Ties the type of `expr` to `slot`.
fn tap(expr: &mut Expr, slot: &syn::Ident, ends: Ends, is_opaque: bool) {
    *expr = Expr::Verbatim(match is_opaque {
        true => ends.opaque_call("typed_alone", quote!(#slot, #expr)),
        false => ends.call("typed", quote!(#slot, #expr)),
    });
}

/// Whether `path` is spelled as a constant or a static, and not as a variant or a function.
fn is_upper_case(path: &ExprPath) -> bool {
    let name = path.path.segments.last().map(|last| last.ident.to_string());
    name.is_some_and(|name| !name.contains(char::is_lowercase))
}

/// Whether `expr` is a number, perhaps negated.
pub fn is_number(expr: &Expr) -> bool {
    match expr {
        Expr::Unary(e) => matches!(e.op, UnOp::Neg(_)) && is_number(&e.expr),
        _ => matches!(expr, Expr::Lit(syn::ExprLit { lit: Lit::Int(_) | Lit::Float(_), .. })),
    }
}

impl Quoter<'_> {
    pub(super) fn expr(&mut self, expr: &mut Expr) -> syn::Result<()> {
        match expr {
            Expr::Paren(e) => return self.expr(&mut e.expr),
            Expr::Call(_) | Expr::MethodCall(_) => return self.call(expr),
            Expr::Macro(_) => return self.macro_call(expr),
            Expr::Binary(e) => self.binary(e)?,
            Expr::Lit(e @ syn::ExprLit { lit: Lit::ByteStr(_), .. }) => {
                *expr = Expr::Verbatim(self.constant(&*e, e.lit.span()))
            }
            Expr::Lit(e) => {
                let span = e.lit.span();
                if self.literal(&e.lit)? {
                    let slot = self.hole(span);
                    tap(expr, &slot, Ends { first: span, last: span }, false);
                }
            }
            Expr::Path(e) => {
                let span = e.span();
                let name = e.path.get_ident().filter(|_| e.qself.is_none());
                match name.and_then(|name| self.names.variable(name)) {
                    Some(variable) => {
                        self.out.open("var", span);
                        self.out.atom(variable);
                    }
                    None if is_upper_case(e) => *expr = Expr::Verbatim(self.lent(e, span)),
                    None => *expr = Expr::Verbatim(self.constant(&*e, span)),
                }
            }
            Expr::Const(e) => *expr = Expr::Verbatim(self.constant(&*e, e.const_token.span)),
            Expr::Unary(e) => self.unary(e)?,
            Expr::Assign(e) => {
                self.out.open("assign", e.eq_token.span);
                if is_number(&e.right)
                    && matches!(*e.left, Expr::Index(_) | Expr::Field(_) | Expr::Unary(_))
                {
                    let (slot, ends) = (self.untouched_number(&e.right)?, Ends::of(&e.left));
                    self.expr(&mut e.left)?;
                    let place = &e.left;
                    *e.left = Expr::Verbatim(ends.place("typed_place", quote!(#slot, &(#place))));
                } else if is_number(&e.right) && matches!(&*e.left, Expr::Path(_)) {
                    let slot = self.untouched_number(&e.right)?;
                    self.expr(&mut e.left)?;
                    let variable = &e.left;
                    *expr = Expr::Verbatim(
                        quote!(({ #e; ::sarek::__private::typed_place(#slot, &#variable); })),
                    );
                } else {
                    self.expr(&mut e.right)?;
                    self.assignee(&mut e.left)?;
                }
            }
            Expr::Cast(e)
                if matches!(*e.expr, Expr::Lit(syn::ExprLit { lit: Lit::Char(_), .. })) =>
            {
                *expr = Expr::Verbatim(self.constant(&*e, e.expr.span()));
            }
            Expr::Cast(e) => {
                let (span, ends) = (e.ty.span(), Ends { first: start(&e.expr), last: e.ty.span() });
                self.out.open("cast", e.as_token.span);
                let slot = self.hole(span);
                self.cast_operand(&mut e.expr, self.slots.count() - 1)?;
                tap(expr, &slot, ends, true);
            }
            Expr::Reference(e) => {
                self.guided += 1;
                self.out.open("ref", e.and_token.span);
                self.out.atom(u8::from(e.mutability.is_some()));
                self.expr(&mut e.expr)?;
            }
            Expr::Field(e) => {
                self.out.open("field", e.member.span());
                self.member(&e.member);
                self.expr(&mut e.base)?;
            }
            Expr::Index(e) => self.index(e)?,
            Expr::Range(e) => {
                self.out.open("range", e.limits.span());
                self.out.atom(u8::from(matches!(e.limits, syn::RangeLimits::Closed(_))));
                self.optional(e.start.as_deref_mut())?;
                self.optional(e.end.as_deref_mut())?;
            }
            Expr::Tuple(e) => {
                self.out.open("tuple", e.paren_token.span.open());
                self.exprs(&mut e.elems)?;
            }
            // It has no element to tell its type by.
            Expr::Array(e) if e.elems.is_empty() => {
                *expr = Expr::Verbatim(self.constant(&*e, e.bracket_token.span.join()))
            }
            Expr::Array(e) => {
                self.out.open("array", e.bracket_token.span.open());
                self.exprs(&mut e.elems)?;
            }
            Expr::Repeat(e) => {
                let span = e.bracket_token.span.join();
                self.out.open("repeat", span);
                let slot = self.hole(span);
                // A constant may repeat without being `Copy`, so the copy must not need that.
                self.expr(&mut e.expr)?;
                let (value, len) = (&e.expr, &e.len);
                *expr =
                    Expr::Verbatim(quote!(::sarek::__private::repeat(#slot, #value, [(); #len])));
            }
            Expr::Struct(e) => {
                let span = e.path.span();
                self.out.open("struct", span);
                let slot = self.hole(span);
                self.last_segment(&e.path);
                self.out.open_list();
                for field in &mut e.fields {
                    control::refuse_conditions(&field.attrs)?;
                    self.member(&field.member);
                    self.expr(&mut field.expr)?;
                    field.colon_token.get_or_insert_default();
                }
                self.out.close();
                self.optional(e.rest.as_deref_mut())?;
                let ends = Ends { first: span, last: e.brace_token.span.close() };
                tap(expr, &slot, ends, false);
            }
            Expr::RawAddr(e) => return unsupported(e, "kernels have no raw pointers: use `&`"),
            _ => return self.control(expr),
        }
        self.out.close();
        Ok(())
    }

    pub(super) fn exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> syn::Result<()> {
        self.out.open_list();
        exprs.into_iter().try_for_each(|expr| self.expr(expr))?;
        self.out.close();
        Ok(())
    }

    pub(super) fn optional(&mut self, expr: Option<&mut Expr>) -> syn::Result<()> {
        match expr {
            Some(expr) => self.expr(expr)?,
            None => self.out.none(),
        }
        Ok(())
    }

    pub(super) fn member(&mut self, member: &Member) {
        match member {
            Member::Named(name) => self.out.string(&name.unraw().to_string()),
            Member::Unnamed(index) => self.out.string(&index.index.to_string()),
        }
    }

    pub(super) fn last_segment(&mut self, path: &syn::Path) {
        let name = path.segments.last().map(|last| last.ident.unraw().to_string());
        self.out.string(&name.unwrap_or_default());
    }

    /// Opens a constant, and returns an expression that ties its value to the hole.
    pub(super) fn constant(&mut self, value: impl ToTokens, span: Span) -> TokenStream {
        self.value_of(value, span, "constant")
    }

    /// The same, through the support function `tap`.
    pub(super) fn value_of(&mut self, value: impl ToTokens, span: Span, tap: &str) -> TokenStream {
        let (slot, ends) = self.open_constant(&value, span);
        ends.call(tap, quote_spanned!(span=> #slot, || #value))
    }

    /// The same by reference: a static cannot be moved, and a table may be larger than the stack.
    fn lent(&mut self, path: &ExprPath, span: Span) -> TokenStream {
        let (slot, ends) = self.open_constant(path, span);
        let read = syn::Ident::new("__read", Span::mixed_site());
        ends.opaque_call("lent", quote_spanned!(span=> #slot, |#read| #read(&#path)))
    }

    fn open_constant(&mut self, value: impl ToTokens, span: Span) -> (syn::Ident, Ends) {
        self.out.open("const", span);
        let last = value.to_token_stream().into_iter().last().map_or(span, |token| token.span());
        (self.hole(span), Ends { first: span, last })
    }

    /// Quotes what [`is_number`] and leaves it as it is, for errors about it to be the original's.
    /// Returns the slot to tie its type to.
    pub(super) fn untouched_number(&mut self, number: &Expr) -> syn::Result<syn::Ident> {
        let slot = match number {
            Expr::Unary(e) => {
                self.open_unary(&e.op);
                self.out.none();
                self.untouched_number(&e.expr)?
            }
            Expr::Lit(e) => self.literal(&e.lit).map(|_| self.hole(e.lit.span()))?,
            _ => return unsupported(number, "expected a number"),
        };
        self.out.close();
        Ok(slot)
    }

    /// Opens a literal, and returns whether the number of a hole for its type must follow.
    pub(super) fn literal(&mut self, lit: &Lit) -> syn::Result<bool> {
        let digits = match lit {
            Lit::Int(lit) => lit.base10_digits().to_owned(),
            Lit::Float(lit) => lit.base10_digits().to_owned(),
            Lit::Byte(lit) => lit.value().to_string(),
            Lit::Bool(lit) => {
                self.out.open("bool", lit.span);
                self.out.atom(u8::from(lit.value));
                return Ok(false);
            }
            Lit::Char(_) => {
                return unsupported(lit, "kernels have no `char`: write a byte, `b'a'`");
            }
            _ => return unsupported(lit, "kernels have no strings: write bytes, `b\"abc\"`"),
        };
        self.out.open("number", lit.span());
        self.out.atom(digits);
        Ok(true)
    }

    /// A cast hints at the type of a literal inside it, and tying the literal to a slot would lose
    /// that hint. So such a literal stays as it is, and lowering applies the hint.
    fn cast_operand(&mut self, operand: &mut Expr, cast: usize) -> syn::Result<()> {
        match operand {
            Expr::Paren(e) => return self.cast_operand(&mut e.expr, cast),
            Expr::Unary(e) if !matches!(e.op, UnOp::Deref(_)) && ends_in_literal(&e.expr) => {
                self.open_unary(&e.op);
                self.out.none();
                self.cast_operand(&mut e.expr, cast)?;
            }
            Expr::Block(e)
                if e.label.is_none()
                    && matches!(e.block.stmts.last(), Some(Stmt::Expr(_, None))) =>
            {
                return self
                    .block_with(&mut e.block, None, |this, tail| this.cast_operand(tail, cast));
            }
            Expr::Lit(syn::ExprLit { lit: lit @ (Lit::Int(_) | Lit::Float(_)), .. })
                if lit.suffix().is_empty() =>
            {
                let (tag, digits) = match &*lit {
                    Lit::Int(lit) => ("cast-int", lit.base10_digits()),
                    Lit::Float(lit) => ("cast-float", lit.base10_digits()),
                    _ => ("", ""),
                };
                self.out.open(tag, lit.span());
                self.out.atom(digits);
                self.out.atom(cast);
            }
            _ => return self.expr(operand),
        }
        self.out.close();
        Ok(())
    }

    /// The left side of `=`, which may take a tuple or an array apart.
    fn assignee(&mut self, target: &mut Expr) -> syn::Result<()> {
        let (tag, span, parts) = match target {
            Expr::Paren(e) => return self.assignee(&mut e.expr),
            Expr::Tuple(e) => ("tuple", e.paren_token.span.open(), &mut e.elems),
            Expr::Array(e) => ("array", e.bracket_token.span.open(), &mut e.elems),
            Expr::Infer(e) => {
                self.out.open("discard", e.underscore_token.span);
                self.out.close();
                return Ok(());
            }
            Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => {
                return unsupported(target, "kernels cannot assign to this pattern: use `let`");
            }
            _ => return self.expr(target),
        };
        self.out.open(tag, span);
        self.out.open_list();
        parts.iter_mut().try_for_each(|part| self.assignee(part))?;
        self.out.close();
        self.out.close();
        Ok(())
    }
}
