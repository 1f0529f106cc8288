//! `cukiln inspect --kernel`: one kernel's occupancy, and its code between its Rust lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use cukiln_compiler::occupancy::{Block, Occupancy};
use cukiln_formats::arch::Arch;
use cukiln_formats::manifest::Image;
use cukiln_plumbing::report::list;
use serde::Serialize;

use super::listing::{self, Run};
use crate::contents::{Bundle, Contents};
use crate::output::{count, table};
use crate::sources::Root;
use crate::{Result, check};

const DEFAULT_THREADS: u32 = 256;

/// The options that look at one kernel.
#[derive(clap::Args)]
#[group(id = "one_kernel")]
pub struct Arguments {
    /// Show only this kernel, with its occupancy; the end of its path will do
    #[arg(long, value_name = "NAME")]
    pub(super) kernel: Option<String>,
    /// The GPU's compute capability, such as 8.6, or an arch [default: that of the highest image]
    #[arg(long, requires = "kernel", value_parser = check::parse_target)]
    cc: Option<Arch>,
    /// The threads of a block [default: its launch bound, or 256]
    #[arg(long, requires = "kernel", value_parser = clap::value_parser!(u32).range(1..=1024))]
    threads: Option<u32>,
    /// The dynamic shared memory of a block
    #[arg(long, requires = "kernel", value_name = "BYTES", default_value_t = 0)]
    shared_mem_bytes: u32,
    /// Also list its code, between its Rust lines if it was built with line info
    #[arg(long, requires = "kernel")]
    pub(super) code: Option<Language>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Language {
    Ptx,
    /// Machine code, by NVIDIA's nvdisasm
    Sass,
}

#[derive(Serialize)]
pub(super) struct Report<'a> {
    name: &'a str,
    entry: &'a str,
    gpu: Arch,
    /// `None` where the driver would assemble PTX, and before sm_70.
    occupancy: Option<OccupancyReport>,
    listing: Option<Listing>,
}

#[derive(Serialize)]
struct OccupancyReport {
    image: Arch,
    threads: u32,
    registers: u32,
    blocks: u64,
    warps: u64,
    most_warps: u64,
    limits: BTreeMap<&'static str, u64>,
}

#[derive(Serialize)]
struct Listing {
    image: Arch,
    instructions: usize,
    /// How many of them have a line of the user's.
    traced: usize,
    runs: Vec<Run>,
}

/// The one kernel that `wanted` names: with or without its generic arguments, or by its entry.
fn select<'a>(contents: &'a Contents<'a>, wanted: &str) -> Result<(&'a Bundle<'a>, &'a str)> {
    let all = contents
        .bundles
        .iter()
        .flat_map(|it| it.entries().into_iter().map(move |entry| (it, entry)));
    let name = |(bundle, entry): &(&'a Bundle<'a>, &'a str)| bundle.kernel_name(entry);
    let ends_so = |path: &str| {
        path.strip_suffix(wanted).is_some_and(|it| it.is_empty() || it.ends_with("::"))
    };
    let (mut named, others): (Vec<_>, Vec<_>) =
        all.partition(|it| it.1 == wanted || ends_so(name(it)));
    if named.is_empty() {
        named.extend(others.iter().filter(|it| name(it).split('<').next().is_some_and(ends_so)));
    }
    let names = |kernels: &[_]| BTreeSet::from_iter(kernels.iter().map(name));
    // Several crates may have the same instance.
    match (names(&named).len(), named.first()) {
        (1, Some(only)) => Ok(*only),
        (_, None) => {
            Err(format!("no kernel is called `{wanted}`; there are: {}", list(names(&others)))
                .into())
        }
        _ => Err(format!("`{wanted}` could be any of: {}", list(names(&named))).into()),
    }
}

impl<'a> Report<'a> {
    pub(super) fn of(
        contents: &'a Contents<'a>,
        wanted: &str,
        arguments: &Arguments,
        roots: &[Root],
    ) -> Result<Self> {
        let (bundle, entry) = select(contents, wanted)?;
        let name = bundle.kernel_name(entry);
        let images =
            || bundle.manifest.images.iter().filter(|it| it.entries.iter().any(|it| it == entry));
        let highest =
            images().map(|image| image.arch).max_by_key(|arch| (!arch.is_virtual, arch.cc));
        let gpu = arguments
            .cc
            .or(highest)
            .ok_or_else(|| format!("`{name}` is in no finished image"))?
            .to_real();
        let best = |is_virtual: bool| {
            let usable =
                images().filter(|it| it.arch.is_virtual == is_virtual && it.arch.runs_on(gpu.cc));
            usable.max_by_key(|image| image.arch.preference())
        };
        let lacks = |what: &str| {
            format!(
                "`{name}` has no {what} for {gpu}; its images are for {}",
                list(images().map(|it| it.arch))
            )
        };
        let (cubin, ptx) = (best(false), best(true));
        cubin.or(ptx).ok_or_else(|| lacks("code"))?;
        let of_image = |image: &Image| -> Result<_> {
            let found = bundle.inventory(image)?.entries.remove(entry);
            Ok(found.ok_or_else(|| format!("{} lacks `{name}`", image.payload))?)
        };

        let bound =
            bundle.manifest.kernel(entry).and_then(|it| it.launch_bounds).map(|it| it.max_threads);
        let threads = arguments.threads.or(bound).unwrap_or(DEFAULT_THREADS).max(1);
        if let Some(bound) = bound.filter(|bound| threads > *bound) {
            return Err(format!("`{name}` takes at most {bound} threads a block").into());
        }
        let mut occupancy = None;
        if let Some(image) = cubin
            && let Some(resources) = of_image(image)?.resources
        {
            let block = Block {
                image: image.arch,
                resources,
                threads,
                dynamic_bytes: arguments.shared_mem_bytes,
            };
            occupancy = Occupancy::of(&block, gpu.cc)?.map(|it| OccupancyReport::of(&block, &it));
        }

        let listing = arguments.code.map(|language| -> Result<_> {
            let image = match language {
                Language::Ptx => ptx.ok_or_else(|| lacks("PTX"))?,
                Language::Sass => cubin.ok_or_else(|| lacks("cubin"))?,
            };
            let bytes = bundle.payload(&image.payload)?;
            let mut runs = match language {
                Language::Ptx => listing::of_ptx(bytes, of_image(image)?.code),
                Language::Sass => listing::of_cubin(bytes, entry)?,
            };
            listing::quote_sources(&mut runs, roots);
            Ok(Listing::of(image.arch, runs))
        });
        Ok(Self { name, entry, gpu, occupancy, listing: listing.transpose()? })
    }
}

impl OccupancyReport {
    fn of(block: &Block, &Occupancy { limits, blocks, warps, most_warps }: &Occupancy) -> Self {
        let &Block { image, threads, resources, .. } = block;
        Self {
            image,
            threads,
            registers: resources.registers,
            blocks,
            warps,
            most_warps,
            limits: limits.into(),
        }
    }
}

impl Listing {
    fn of(image: Arch, runs: Vec<Run>) -> Self {
        let size = |run: &Run| run.code.iter().filter(|it| listing::is_instruction(it)).count();
        let traced = runs.iter().filter(|run| run.line.is_some()).map(size).sum();
        Self { image, instructions: runs.iter().map(size).sum(), traced, runs }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "kernel {} on {}", self.name, self.gpu)?;
        match &self.occupancy {
            Some(occupancy) => write!(f, "{occupancy}")?,
            None => writeln!(f, "  its occupancy is known only from a cubin, for sm_70 or later")?,
        }
        self.listing.iter().try_for_each(|listing| write!(f, "\n{listing}"))
    }
}

impl fmt::Display for OccupancyReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { threads, registers, blocks, warps, most_warps, limits, .. } = self;
        let (percent, resident) = (warps * 100 / most_warps, count(*blocks as usize, "block"));
        writeln!(
            f,
            "  occupancy {percent}%: {warps} of {most_warps} warps, in {resident} of {threads} threads with {registers} registers each"
        )?;
        let rows = limits.iter().map(|(name, room)| {
            let verdict = if room == blocks { "<- the limit" } else { "" };
            [
                (*name).to_owned(),
                format!("room for {}", count(*room as usize, "block")),
                verdict.to_owned(),
            ]
        });
        table(f, "    ", rows)
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { image, instructions, traced, runs } = self;
        let advice = if *traced == 0 { "; build with line info to see them" } else { "" };
        writeln!(
            f,
            "{image}: {traced} of {instructions} instructions come from your lines{advice}"
        )?;
        for Run { line, source, code } in runs {
            let place = line
                .as_ref()
                .map_or("no line".to_owned(), |it| format!("{}:{}", it.file, it.number));
            writeln!(
                f,
                "\n{}",
                format!("{place}  {}", source.as_deref().unwrap_or_default()).trim_end()
            )?;
            code.iter().try_for_each(|code| writeln!(f, "    {code}"))?;
        }
        Ok(())
    }
}
