//! Calls. In the copy, each becomes a call of the callee's sibling.

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Ident, Token, Type};

use super::spans::Ends;
use super::{Context, Probe, Quoter};
use crate::sibling;

/// The most arguments for which an unmarked function gets an error of our own.
const UNMARKED_ARITY: usize = 12;

/// The functions of the standard library that the support library has `stand_ins` for, by module.
const STD_FUNCTIONS: [(&str, &str); 5] = [
    ("mem", "swap replace take drop"),
    ("cmp", "min max min_by max_by min_by_key max_by_key"),
    ("convert", "identity"),
    ("array", "from_fn"),
    ("iter", "zip once repeat repeat_n repeat_with successors from_fn"),
];

/// The names of the types that have the trait `Heap`.
const HEAP_TYPES: [&str; 9] =
    ["Vec", "Box", "String", "Rc", "Arc", "VecDeque", "HashMap", "HashSet", "BTreeMap"];

/// The built-in attributes that could be a function's name. A macro cannot have one.
const ATTRIBUTES: &str = "allow cfg cold coverage debugger deny deprecated doc expect feature forbid \
    fundamental ignore inline lang line link linkage marker naked optimize path repr sanitize stable \
    unstable used warn";

fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

/// The support macro that knows the inherent functions of the primitive type `name`.
fn primitive_table(name: &Ident) -> Option<&'static str> {
    match name.to_string().as_str() {
        "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => Some("signed_function"),
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => Some("unsigned_function"),
        "f16" | "bf16" => Some("half_function"),
        "f32" | "f64" => Some("float_function"),
        _ => None,
    }
}

fn type_name(ty: &Type) -> Option<&Ident> {
    match ty {
        Type::Group(group) => type_name(&group.elem),
        Type::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// Whether the path's last segment belongs to a type or a trait, and not to a module. The spelling
/// decides, and a wrong guess does not compile.
pub fn goes_through_type(path: &ExprPath) -> bool {
    let owner = path.path.segments.iter().rev().nth(1);
    path.qself.is_some()
        || owner.is_some_and(|owner| {
            is_capitalised(&owner.ident)
                || !owner.arguments.is_none()
                || primitive_table(&owner.ident).is_some()
                || owner.ident == "bool"
        })
}

/// Ties a call of a sibling to `slot`. Unless its arguments need the type that is expected of it, that
/// stays outside, where a mismatch gives the original's error.
fn tie(slot: &Ident, call: &TokenStream, ends: Ends, is_guided: bool) -> TokenStream {
    match is_guided {
        true => ends.call("call", quote!(#slot, #call)),
        false => ends.opaque_call("call_alone", quote!(#slot, #call)),
    }
}

/// `call`, of the sibling of `path`, where that gets an error of its own if its type is on the heap.
fn with_heap(path: &ExprPath, arity: usize, call: TokenStream) -> TokenStream {
    let mut segments = path.path.segments.iter().rev().map(|segment| &segment.ident);
    let (Some(name), Some(owner)) = (segments.next(), segments.next()) else { return call };
    if !HEAP_TYPES.iter().any(|heap| owner == heap) {
        return call;
    }
    let sibling = sibling::name_of(name);
    let args: Vec<Ident> = (0..arity).map(|position| format_ident!("A{position}")).collect();
    quote!({
        trait __Heap {
            fn #sibling<#(#args,)* R>(#(_: #args),*) -> ::sarek::__private::Call<(), R> where (): ::sarek::__private::WithoutHeap<R> { loop {} }
        }
        impl<T: ::sarek::__private::Heap> __Heap for T {}
        #call
    })
}

/// How the hole of a call of `name` is filled.
fn probe(name: &Ident) -> Probe {
    if ["from", "into", "try_into", "clone", "sum", "product"].iter().any(|own| name == own) {
        Probe::Conversion
    } else {
        Probe::Required
    }
}

/// If a kernel takes this call's result as a constant, an expression for that.
fn constant_call(call: &ExprCall) -> Option<TokenStream> {
    let Expr::Path(path) = &*call.func else { return None };
    let name = &path.path.segments.last().filter(|_| call.args.is_empty())?.ident;
    if name == "size_of" || name == "align_of" {
        return Some(
            quote_spanned!(name.span()=> ::sarek::__private::same(#path, ::core::mem::#name)()),
        );
    }
    (name == "default" && goes_through_type(path)).then(|| call.to_token_stream())
}

impl Quoter<'_> {
    pub(super) fn call(&mut self, expr: &mut Expr) -> syn::Result<()> {
        let ends = Ends::of(expr);
        let copy = match expr {
            Expr::MethodCall(call) => self.method_call(call, ends)?,
            Expr::Call(call) if let Some(value) = constant_call(call) => {
                self.constant(value, call.paren_token.span.join())
            }
            Expr::Call(call) => self.path_call(call, ends)?,
            _ => return Ok(()),
        };
        self.out.close();
        *expr = Expr::Verbatim(copy);
        Ok(())
    }

    fn method_call(&mut self, call: &mut ExprMethodCall, ends: Ends) -> syn::Result<TokenStream> {
        let span = call.method.span();
        if matches!(self.context, Context::Inherent)
            && call.method == *self.name
            && matches!(&*call.receiver, Expr::Path(path) if path.path.is_ident("self"))
        {
            return recursion(span);
        }
        if call.method == "expect"
            && let (Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(message), .. })), 1) =
                (call.args.first(), call.args.len())
        {
            self.out.open("expect", span);
            let slot = self.probed_hole(span, Probe::Message);
            self.out.string(&message.value());
            self.expr(&mut call.receiver)?;
            let receiver = &call.receiver;
            let wording = quote!(|(error, ())| ::std::format!("{}: {:?}", #message, error));
            return Ok(
                quote_spanned!(span=> ::sarek::__private::expected(#slot, #receiver, #wording).expect("")),
            );
        }
        self.out.open("method", span);
        let slot = self.probed_hole(span, probe(&call.method));
        self.expr(&mut call.receiver)?;
        let is_guided = self.arguments(&mut call.args)?;
        let ExprMethodCall { receiver, turbofish, args, .. } = &*call;
        let sibling = sibling::name_of(&call.method);
        self.methods.insert(sibling.clone());
        let copy = quote_spanned!(span=> ::sarek::__private::receiver(&(#receiver)).#sibling #turbofish(#args));
        Ok(tie(&slot, &copy, ends, is_guided))
    }

    fn path_call(&mut self, call: &mut ExprCall, ends: Ends) -> syn::Result<TokenStream> {
        let is_variable = |path: &ExprPath| {
            path.path.get_ident().is_some_and(|name| self.names.is_variable(name))
        };
        let (path, last) = match &*call.func {
            Expr::Path(path)
                if !is_variable(path)
                    && let Some(last) = path.path.segments.last() =>
            {
                (path, last)
            }
            _ => {
                self.out.open("apply", call.paren_token.span.open());
                self.expr(&mut call.func)?;
                self.arguments(&mut call.args)?;
                return Ok(call.to_token_stream());
            }
        };
        let (name, span) = (&last.ident, last.ident.span());
        let own_path = match self.context {
            Context::Free => path.path.segments.len() == 1,
            Context::Inherent => {
                path.path.segments.len() == 2 && path.path.segments[0].ident == "Self"
            }
            _ => false,
        };
        if own_path && path.qself.is_none() && name == self.name {
            return recursion(span);
        }

        self.out.open("call", span);
        let slot = self.probed_hole(span, probe(name));
        self.last_segment(&path.path);
        let is_guided = self.arguments(&mut call.args)?;
        let args = &call.args;
        let through_type = goes_through_type(path);

        if name == "Self" || through_type && is_capitalised(name) {
            // The pattern compiles only for a constructor.
            return Ok(quote_spanned! {span=>
                ::sarek::__private::constructed(#slot, #path(#args), |value| if let #path(..) = value {})
            });
        }
        if through_type {
            let sibling = self.associated_sibling(path);
            let copy = with_heap(path, args.len(), quote_spanned!(span=> #sibling(#args)));
            return Ok(tie(&slot, &copy, ends, is_guided));
        }
        let arity = if args.len() <= UNMARKED_ARITY { args.len() } else { 0 };
        let unmarked = format_ident!("Unmarked{arity}").into_token_stream();
        if is_capitalised(name) {
            return Ok(with_companion(path, &unmarked, |found, _| {
                quote_spanned! {span=>
                    ::sarek::__private::capitalised(#slot, |value| if let #found { .. } = value {}, #path(#args))
                }
            }));
        }
        // Calling the original gives its own errors. An `unsafe fn` is no `FnOnce`, and cannot be linked.
        let standard = stand_in(path, self.unsafe_depth > 0);
        if args.len() <= UNMARKED_ARITY && (self.unsafe_depth == 0 || standard.is_some()) {
            let (link, generics) = (format_ident!("link{arity}", span = span), &last.arguments);
            let callee =
                with_companion(path, standard.as_ref().unwrap_or(&unmarked), |found, sibling| {
                    let original = confirmed(found, quote!(#found #generics), standard.is_some());
                    quote_spanned!(span=> #found::__LINK.#link(#slot, #original, #sibling))
                });
            let mut args = Group::new(Delimiter::Parenthesis, args.to_token_stream());
            args.set_span(call.paren_token.span.join());
            return Ok(quote_spanned!(span=> (#callee.0) #args));
        }
        let copy =
            with_companion(path, &unmarked, |_, sibling| quote_spanned!(span=> #sibling(#args)));
        Ok(tie(&slot, &copy, ends, is_guided))
    }

    /// Arguments, where a path that is neither a variable nor capitalised is a function. If it is a
    /// constant after all, the copy does not compile. Returns whether the type that is expected of
    /// the call may guide them.
    fn arguments(&mut self, args: &mut Punctuated<Expr, Token![,]>) -> syn::Result<bool> {
        let before = self.guided;
        self.out.open_list();
        for arg in args {
            let named = match &*arg {
                Expr::Path(path)
                    if !path.path.get_ident().is_some_and(|name| self.names.is_variable(name)) =>
                {
                    path.path.segments.last().map(|last| (path, &last.ident))
                }
                _ => None,
            };
            if let Some((path, _)) = named.filter(|(_, name)| may_construct(name)) {
                *arg = Expr::Verbatim(self.value_of(path, path.span(), "capitalised_value"));
                self.out.close();
                continue;
            }
            let function =
                named.filter(|(_, name)| name.to_string().starts_with(char::is_lowercase));
            let Some((path, name)) = function else {
                self.expr(arg)?;
                continue;
            };
            let span = name.span();
            self.out.open("function", span);
            let slot = self.probed_hole(span, probe(name));
            self.out.close();
            let link = |original, sibling| quote_spanned!(span=> ::sarek::__private::function(#slot, #original, #sibling));
            let standard = stand_in(path, false);
            *arg = Expr::Verbatim(match goes_through_type(path) {
                true => link(path.to_token_stream(), self.associated_sibling(path)),
                false => with_companion(
                    path,
                    standard.as_ref().unwrap_or(&quote!(Unmarked1)),
                    |found, sibling| {
                        link(confirmed(found, path.to_token_stream(), standard.is_some()), sibling)
                    },
                ),
            });
        }
        self.out.close();
        Ok(self.guided != before)
    }

    /// The path of the sibling of `Type::function`.
    fn associated_sibling(&mut self, path: &ExprPath) -> TokenStream {
        let mut sibling = path.clone();
        if let Some(last) = sibling.path.segments.last_mut() {
            last.ident = sibling::name_of(&last.ident);
            self.methods.insert(last.ident.clone());
        }
        let segments = &sibling.path.segments;
        let before_last = segments.iter().rev().nth(1).map(|owner| &owner.ident);
        if before_last.is_some_and(|owner| owner == "From" || owner == "Into") {
            return quote!(::sarek::__private::converting(#path));
        }
        let mut owner = match (&path.qself, segments.len()) {
            (Some(qself), 1) => type_name(&qself.ty),
            (None, _) => before_last,
            _ => None,
        };
        if let (Some(name), Context::TraitImpl(self_ty)) = (owner, self.context)
            && name == "Self"
        {
            owner = type_name(self_ty);
        }
        // A primitive's own function hides a trait's of the same name, and its sibling must too.
        match (owner, owner.and_then(primitive_table), segments.last()) {
            (Some(owner), Some(table), Some(last)) if last.arguments.is_none() => {
                let (table, name) = (Ident::new(table, Span::call_site()), &last.ident);
                // The type may be written with its module.
                let modules = segments.iter().take(segments.len().saturating_sub(2));
                let root = &sibling.path.leading_colon.filter(|_| path.qself.is_none());
                quote!((::sarek::__private::#table!(#root #(#modules::)* #owner, #name)))
            }
            _ => sibling.to_token_stream(),
        }
    }
}

/// What `expression` makes of the name of the type that `path` imports, and of its sibling's path.
///
/// That type is a companion, a struct or a variant. If there is none, the outer import of `unmarked`
/// stays visible, and gives the error.
fn with_companion(
    path: &ExprPath,
    unmarked: &TokenStream,
    expression: impl FnOnce(&Ident, TokenStream) -> TokenStream,
) -> TokenStream {
    let mut import = path.path.clone();
    let last = import.segments.last_mut();
    let span = last.as_ref().map_or_else(Span::call_site, |last| last.ident.span());
    let generics = last.map(|last| std::mem::take(&mut last.arguments));
    let found = Ident::new("__Callee", span);
    let expression = expression(&found, quote_spanned!(span=> #found::__device #generics));
    // With a macro of its name, a misspelt function still imports, so that rustc's own error is first.
    let name = import.get_ident().filter(|name| !ATTRIBUTES.split(' ').any(|word| *name == word));
    let name = name.into_iter();
    quote_spanned! {span=>
        ({ #(macro_rules! #name { () => {} })* use ::sarek::__private::#unmarked as #found; { use #import as #found; #expression } })
    }
}

/// The companion for `path` if it has none and is named like a function of the standard library.
fn stand_in(path: &ExprPath, needs_module: bool) -> Option<TokenStream> {
    let mut segments = path.path.segments.iter().rev().map(|segment| &segment.ident);
    let (name, owner) = (segments.next()?, segments.next());
    let mut rows = STD_FUNCTIONS.iter().filter(|row| row.1.split(' ').any(|own| name == own));
    let spelled = rows.clone().find(|row| owner.is_some_and(|owner| owner == row.0));
    let (module, _) = spelled.or_else(|| rows.next().filter(|_| !needs_module))?;
    let stand_in = format_ident!("{module}_{name}");
    Some(quote!(stand_ins::#stand_in))
}

/// `function`, in a form that compiles only if it is marked, or is what the stand-in `found` is for.
fn confirmed(found: &Ident, function: TokenStream, has_stand_in: bool) -> TokenStream {
    match has_stand_in {
        true => {
            quote_spanned!(found.span()=> #found::__LINK.confirm(#found::__STANDARD, #function))
        }
        false => function,
    }
}

/// Whether an argument of this name may be a constructor, as in `map(Some)`.
fn may_construct(name: &Ident) -> bool {
    is_capitalised(name) && name != "None"
}

fn recursion<T>(span: Span) -> syn::Result<T> {
    Err(syn::Error::new(span, "kernels cannot recurse: write a loop"))
}
