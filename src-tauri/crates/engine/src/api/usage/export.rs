//! The usage log as CSV that is safe to open in a spreadsheet.

use nodgate_protocol::{AgentCall, Usage};

const COLUMNS: [&str; 15] = [
    "ended",
    "project",
    "run",
    "task",
    "role",
    "worker",
    "provider",
    "model",
    "input_tokens",
    "cached_tokens",
    "output_tokens",
    "estimated_dollars",
    "seconds",
    "estimated_tokens_kept_out",
    "failure",
];

/// What is not known is left blank.
pub(super) fn csv(calls: &[AgentCall]) -> std::io::Result<Vec<u8>> {
    // Without the mark, Excel does not read the file as UTF-8.
    let mut table = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    table.write_record(COLUMNS)?;
    for call in calls {
        let tokens =
            |part: fn(Usage) -> u64| call.usage.map(|usage| part(usage).to_string()).unwrap_or_default();
        table.write_record([
            jiff::Timestamp::from_second(call.at / 1000).unwrap_or_default().to_string(),
            text(call.project.as_deref()),
            text(call.run.as_ref().map(|run| run.as_str())),
            text(Some(&call.subject)),
            call.role.as_str().into(),
            text(Some(&call.worker)),
            text(Some(&call.provider)),
            text(call.model.as_deref()),
            tokens(|usage| usage.input_tokens),
            tokens(|usage| usage.cached_tokens),
            tokens(|usage| usage.output_tokens),
            call.usage
                .and_then(|usage| usage.dollars)
                .map(|dollars| format!("{dollars:.6}"))
                .unwrap_or_default(),
            format!("{:.3}", call.duration_ms as f64 / 1000.0),
            call.kept_out_tokens.to_string(),
            text(call.failure.as_deref()),
        ])?;
    }
    table.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// An apostrophe keeps a cell from being taken for a formula. Some spreadsheets also start a cell after a
/// semicolon, whatever the quotes say.
fn text(cell: Option<&str>) -> String {
    let inert = |part: &str| {
        let is_formula =
            part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    let line =
        cell.unwrap_or_default().replace(|letter: char| letter.is_control() || letter.is_whitespace(), " ");
    line.split(';').map(inert).collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_cell_can_be_taken_for_a_formula() {
        for (cell, written) in [
            ("=1+1", "'=1+1"),
            ("\t@SUM(A1)", "' @SUM(A1)"),
            ("-x", "'-x"),
            ("a;+b", "a;'+b"),
            ("a\r\n=b", "a  =b"),
            ("2.1 Add a+b", "2.1 Add a+b"),
        ] {
            assert_eq!(super::text(Some(cell)), written);
        }
    }
}
