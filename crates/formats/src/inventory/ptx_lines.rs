//! Reads `.nv_debug_line_sass`: a DWARF 2 line table from a cubin's machine code to lines of its PTX.

use std::collections::BTreeMap;

use object::read::elf::{SectionHeader, SectionTable};
use object::{LittleEndian as LE, SymbolIndex};

use super::cubin::Header;

// DWARF's `DW_LNS_` opcodes, and then its `DW_LNE_end_sequence`.
const EXTENDED: u8 = 0;
const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const CONST_ADD_PC: u8 = 8;
const END_SEQUENCE: u8 = 1;

/// The line that starts at each offset in a kernel's section. `None` without line info.
pub(super) fn of_kernel(
    sections: &SectionTable<Header>,
    bytes: &[u8],
    kernel: SymbolIndex,
) -> Option<BTreeMap<usize, usize>> {
    let data = |name: &str| sections.section_by_name(LE, name.as_bytes())?.1.data(LE, bytes).ok();
    // The kernel's sequence starts with its address, which a relocation fills in.
    let mut relocations = [(".rela.nv_debug_line_sass", 24), (".rel.nv_debug_line_sass", 16)]
        .into_iter()
        .flat_map(|(name, size)| data(name).unwrap_or_default().chunks_exact(size));
    let own = relocations.find(|it| it[12..16] == (kernel.0 as u32).to_le_bytes())?;
    let address = usize::try_from(u64::from_le_bytes(*own.first_chunk()?)).ok()?;
    let table = data(".nv_debug_line_sass")?;
    sequence(table.get(10..)?, table.get(address..)?.get(8..)?)
}

/// Runs `program` to the end of its sequence. `header` starts at `minimum_instruction_length`.
fn sequence(header: &[u8], mut program: &[u8]) -> Option<BTreeMap<usize, usize>> {
    let &[unit, _, line_base, line_range, opcode_base, ref operand_counts @ ..] = header else {
        return None;
    };
    let (mut rows, mut steps, mut line) = (BTreeMap::new(), 0i64, 1i64);
    loop {
        let opcode = *program.split_off_first()?;
        match opcode {
            EXTENDED => {
                let len = usize::try_from(leb128(&mut program, false)?).ok()?;
                if program.split_off(..len)? == [END_SEQUENCE] {
                    return Some(rows);
                }
            }
            _ if opcode >= opcode_base => {
                steps += i64::from((opcode - opcode_base).checked_div(line_range)?);
                line += i64::from(line_base as i8) + i64::from((opcode - opcode_base) % line_range);
            }
            ADVANCE_PC => steps += leb128(&mut program, false)?,
            ADVANCE_LINE => line += leb128(&mut program, true)?,
            CONST_ADD_PC => steps += i64::from((u8::MAX - opcode_base).checked_div(line_range)?),
            _ => {
                for _ in 0..*operand_counts.get(usize::from(opcode) - 1)? {
                    leb128(&mut program, false)?;
                }
            }
        }
        if opcode == COPY || opcode >= opcode_base {
            let offset = usize::try_from(steps).ok()?.checked_mul(unit.into())?;
            rows.insert(offset, usize::try_from(line).ok()?);
        }
    }
}

/// Reads one of up to five bytes, which any offset or line fits.
fn leb128(bytes: &mut &[u8], is_signed: bool) -> Option<i64> {
    let len = bytes.iter().take(5).position(|byte| byte & 0x80 == 0)? + 1;
    let groups = bytes.split_off(..len)?.iter().rev();
    let number = groups.fold(0, |high, byte| high << 7 | i64::from(byte & 0x7f));
    let spare_bits = 64 - 7 * len;
    Some(if is_signed { number << spare_bits >> spare_bits } else { number })
}
