//! `ptx_asm!`.
//!
//! It hands codegen one literal with these fields, a line each: the claim's word, the lowest PTX
//! version, `pure` or `volatile`, the constraints with commas between them, and the template.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Ident, Lit, LitStr, Token, parenthesized};

use crate::attributes;

struct Operand {
    /// Such as `=r`, `=&r`, `+r`, `r` or `n`.
    constraint: String,
    expr: Expr,
}

impl Operand {
    fn register(&self) -> char {
        self.constraint.chars().last().expect("a constraint has a letter")
    }

    fn is_output(&self) -> bool {
        self.constraint.len() > 1
    }
}

#[derive(Default)]
pub(crate) struct Input {
    /// String literals, or macros that give those.
    templates: Vec<Expr>,
    operands: Vec<Operand>,
    needs_cc: Option<u32>,
    ptx_version: u32,
    is_pure: bool,
    on_cpu: Option<Expr>,
}

/// A macro's `$text:expr` is a group, at which a parser's `peek` looks inside.
fn is_at_template(input: ParseStream<'_>) -> bool {
    input.peek(LitStr) || input.fork().parse::<syn::Macro>().is_ok()
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if !is_at_template(input) {
            return Err(input.error("expected a string literal, or a macro such as concat!"));
        }
        let mut this = Self { templates: vec![input.parse()?], ..Self::default() };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            if is_at_template(input) {
                if !this.operands.is_empty() {
                    return Err(input.error("templates come before operands"));
                }
                this.templates.push(input.parse()?);
                continue;
            }
            let keyword = Ident::parse_any(input)?;
            match keyword.to_string().as_str() {
                "needs_cc" => this.needs_cc = Some(assigned(input, attributes::claim)?),
                "ptx_version" => this.ptx_version = assigned(input, attributes::version)?,
                "cpu" => this.on_cpu = Some(assigned(input, Expr::parse)?),
                "out" => this.add_operand("=", input)?,
                "inout" => this.add_operand("+", input)?,
                "in" => this.add_operand("", input)?,
                "const" => {
                    this.operands.push(Operand { constraint: "n".to_owned(), expr: input.parse()? })
                }
                "options" | "clobber" => {
                    let inside;
                    parenthesized!(inside in input);
                    match inside.parse::<TokenStream>()?.to_string().as_str() {
                        "register_only" => this.is_pure = true,
                        // Memory is clobbered unless it is `register_only`.
                        "\"memory\"" => {}
                        _ => {
                            return Err(syn::Error::new(
                                keyword.span(),
                                "write options(register_only) or clobber(\"memory\")",
                            ));
                        }
                    }
                }
                _ => {
                    return Err(syn::Error::new(
                        keyword.span(),
                        "expected in, out, inout, const, options, needs_cc, ptx_version or cpu",
                    ));
                }
            }
        }
        Ok(this)
    }
}

fn assigned<T>(
    input: ParseStream<'_>,
    value: fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<T> {
    input.parse::<Token![=]>()?;
    value(input)
}

impl Input {
    fn add_operand(&mut self, prefix: &str, input: ParseStream<'_>) -> syn::Result<()> {
        let inside;
        parenthesized!(inside in input);
        let literal: LitStr = inside.parse()?;
        let constraint = literal.value();
        let (letter, is_output) = (constraint.strip_prefix(prefix), !prefix.is_empty());
        let letter = letter.map(|it| it.strip_prefix('&').filter(|_| is_output).unwrap_or(it));
        if !matches!(
            (letter, is_output),
            (Some("h" | "r" | "l" | "f" | "d"), _) | (Some("n"), false)
        ) {
            let message = format!("expected \"{prefix}r\", or the same with h, l, f or d");
            return Err(syn::Error::new(literal.span(), message));
        }
        if is_output && self.operands.iter().any(|earlier| !earlier.is_output()) {
            return Err(syn::Error::new(literal.span(), "outputs come before inputs"));
        }
        self.operands.push(Operand { constraint, expr: input.parse()? });
        Ok(())
    }

    /// Codegen makes this check of what a macro gives.
    fn check_numbers(&self, template: &Expr) -> syn::Result<()> {
        let Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) = template else { return Ok(()) };
        for after in literal.value().replace("%%", "").split('%').skip(1) {
            let number =
                after.split(|next: char| !next.is_ascii_digit()).next().unwrap_or_default();
            if !number.is_empty()
                && !number.parse().is_ok_and(|index: usize| index < self.operands.len())
            {
                return Err(syn::Error::new(
                    literal.span(),
                    format!("there is no operand %{number}"),
                ));
            }
        }
        Ok(())
    }
}

pub(crate) fn expand(input: Input) -> syn::Result<TokenStream> {
    let Input { templates, operands, ptx_version, .. } = &input;
    let needs_cc = input.needs_cc.ok_or_else(|| {
        let message = "say which GPUs have these instructions: add `needs_cc = 7.5`, or the like";
        syn::Error::new(templates[0].span(), message)
    })?;
    templates.iter().try_for_each(|template| input.check_numbers(template))?;
    let constraints: Vec<_> = operands.iter().map(|operand| operand.constraint.as_str()).collect();
    let effects = if input.is_pure { "pure" } else { "volatile" };
    let head = format!("{needs_cc}\n{ptx_version}\n{effects}\n{}", constraints.join(","));

    let private = quote!(::cukiln::__private);
    let named = |stem| -> Vec<_> {
        (0..operands.len())
            .map(|index| format_ident!("{stem}{index}", span = Span::mixed_site()))
            .collect()
    };
    let (slots, types) = (named("__cukiln_slot"), named("__CukilnOperand"));
    let [mut bounds, mut parameters, mut lengths, mut arguments, mut inside, mut outside]: [Vec<_>;
        6] = Default::default();
    for ((operand @ Operand { constraint, expr }, slot), ty) in
        operands.iter().zip(&slots).zip(&types)
    {
        let letter = operand.register();
        if letter == 'n' {
            // It passes by value, so that it stays a constant in a debug build, whose variables are in memory.
            bounds.push(quote!(#ty: #private::Immediate));
            parameters.push(quote!(#slot: #ty));
            lengths.push(quote!(0));
            arguments.push(quote_spanned!(expr.span()=> const { #expr }));
            inside.push(quote!(let #slot = &mut #private::Slot::immediate(#slot);));
            continue;
        }
        bounds.push(quote!(#ty: #private::Fits<#letter>));
        parameters.push(quote!(#slot: &mut #private::Slot<#ty>));
        lengths.push(quote!(<#ty as #private::Fits<#letter>>::LEN));
        let located = Ident::new(&slot.to_string(), slot.span().located_at(expr.span()));
        arguments.push(quote_spanned!(expr.span()=> &mut #located));
        outside.push(match constraint.starts_with('=') {
            true => quote!(let mut #slot = #private::Slot::empty();),
            false => quote!(let mut #slot = #private::Slot::new(#expr);),
        });
    }
    let outputs = operands.iter().zip(&slots).filter(|(operand, _)| operand.is_output());
    let outputs =
        outputs.map(|(Operand { expr, .. }, slot)| quote!(#expr = #private::Slot::take(#slot);));
    let count = operands.len();
    // Only within a generic function is an array operand's length a constant.
    let on_gpu = quote!({
        #[inline(always)]
        #[allow(clippy::too_many_arguments)]
        unsafe fn __cukiln_ptx<#(#bounds),*>(#(#parameters),*) {
            #(#inside)*
            let slots: [*mut ::core::primitive::u8; #count] = [#(#private::Slot::address(#slots)),*];
            unsafe { #private::inline_ptx(::core::concat!(#head #(, "\n", #templates)*), const { &[#(#lengths),*] }, slots.as_ptr()) }
        }
        #(#outside)*
        __cukiln_ptx(#(#arguments),*);
        #(#outputs)*
    });
    Ok(match &input.on_cpu {
        Some(on_cpu) => quote!(if ::cukiln::arch::is_gpu() #on_gpu else { #on_cpu }),
        None => on_gpu,
    })
}
