//! `ptx_asm!`.
//!
//! It hands codegen one literal with these fields, a line each: the lowest arch, the lowest PTX
//! version, `pure` or `volatile`, the constraints with commas between them, and the template in
//! LLVM's syntax.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Token, parenthesized};

use crate::attributes;

struct Operand {
    /// `=r`, `+r` or `r`.
    constraint: String,
    expr: Expr,
}

impl Operand {
    fn register(&self) -> char {
        self.constraint.chars().last().expect("a constraint has a letter")
    }
}

pub(crate) struct Input {
    template: LitStr,
    operands: Vec<Operand>,
    needs_cc: Option<u32>,
    ptx_version: u32,
    is_pure: bool,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let template = input.parse()?;
        let mut this =
            Self { template, operands: Vec::new(), needs_cc: None, ptx_version: 0, is_pure: false };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let keyword = Ident::parse_any(input)?;
            match keyword.to_string().as_str() {
                "needs_cc" => this.needs_cc = Some(assigned_version(input)?),
                "ptx_version" => this.ptx_version = assigned_version(input)?,
                "out" => this.add_operand("=", input)?,
                "inout" => this.add_operand("+", input)?,
                "in" => this.add_operand("", input)?,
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
                        "expected in, out, inout, options, needs_cc or ptx_version",
                    ));
                }
            }
        }
        Ok(this)
    }
}

fn assigned_version(input: ParseStream<'_>) -> syn::Result<u32> {
    input.parse::<Token![=]>()?;
    attributes::version(input)
}

impl Input {
    fn add_operand(&mut self, prefix: &str, input: ParseStream<'_>) -> syn::Result<()> {
        let inside;
        parenthesized!(inside in input);
        let literal: LitStr = inside.parse()?;
        let constraint = literal.value();
        if !matches!(constraint.strip_prefix(prefix), Some("h" | "r" | "l" | "f" | "d")) {
            let message = format!("expected \"{prefix}r\", or the same with h, l, f or d");
            return Err(syn::Error::new(literal.span(), message));
        }
        if !prefix.is_empty() && self.operands.iter().any(|earlier| earlier.constraint.len() == 1) {
            return Err(syn::Error::new(literal.span(), "outputs come before inputs"));
        }
        self.operands.push(Operand { constraint, expr: input.parse()? });
        Ok(())
    }

    /// The template with CUDA's `%0` and `%%` as LLVM's `${0}` and `%`.
    fn llvm_template(&self) -> syn::Result<String> {
        let source = self.template.value().replace('$', "$$");
        let (mut template, mut rest) = (String::new(), source.as_str());
        while let Some((before, after)) = rest.split_once('%') {
            template.push_str(before);
            rest = after.trim_start_matches(|next: char| next.is_ascii_digit());
            let number = &after[..after.len() - rest.len()];
            if number.is_empty() {
                template.push('%');
                rest = after.strip_prefix('%').unwrap_or(after);
            } else if number.parse().is_ok_and(|index: usize| index < self.operands.len()) {
                template.push_str(&format!("${{{number}}}"));
            } else {
                return Err(syn::Error::new(
                    self.template.span(),
                    format!("there is no operand %{number}"),
                ));
            }
        }
        Ok(template + rest)
    }
}

pub(crate) fn expand(input: Input) -> syn::Result<TokenStream> {
    let Input { operands, ptx_version, .. } = &input;
    let needs_cc = input.needs_cc.ok_or_else(|| {
        let message = "say which GPUs have these instructions: add `needs_cc = 7.5`, or the like";
        syn::Error::new(input.template.span(), message)
    })?;
    let constraints: Vec<_> = operands.iter().map(|operand| operand.constraint.as_str()).collect();
    let effects = if input.is_pure { "pure" } else { "volatile" };
    let (constraints, template) = (constraints.join(","), input.llvm_template()?);
    let request = format!("{needs_cc}\n{ptx_version}\n{effects}\n{constraints}\n{template}");

    let slots = Ident::new("slots", Span::mixed_site());
    let inputs = operands.iter().map(|operand @ Operand { constraint, expr }| {
        let register = operand.register();
        if constraint.starts_with('=') {
            return quote!(0);
        }
        quote_spanned!(expr.span()=> ::cukiln::__private::to_register::<#register, _>(#expr))
    });
    let outputs = operands.iter().take_while(|operand| operand.constraint.len() > 1);
    let outputs = outputs.enumerate().map(|(index, operand @ Operand { expr, .. })| {
        let register = operand.register();
        quote_spanned!(expr.span()=> #expr = ::cukiln::__private::from_register::<#register, _>(#slots[#index]);)
    });
    let count = operands.len();
    Ok(quote!({
        let mut #slots: [::core::primitive::u64; #count] = [#(#inputs),*];
        ::cukiln::__private::inline_ptx(#request, #slots.as_mut_ptr());
        #(#outputs)*
    }))
}
