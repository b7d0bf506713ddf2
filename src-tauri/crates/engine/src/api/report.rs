//! `run/report` and `report/*`.

use nodgate_protocol::methods::{Handle, ReportExport, ReportFile, RunReport};
use nodgate_protocol::{Report, Result};

use super::proposals;
use crate::runtime::Engine;

impl Handle<RunReport> for Engine {
    fn handle(&self, RunReport { run }: RunReport) -> Result<Report> {
        self.run_report(&run)
    }
}

impl Handle<ReportExport> for Engine {
    fn handle(&self, ReportExport { run, to }: ReportExport) -> Result<String> {
        let text = self.markdown_report(&run)?;
        to.map(|to| proposals::export(&to, text.as_bytes())).transpose()?;
        Ok(text)
    }
}

impl Handle<ReportFile> for Engine {
    fn handle(&self, ReportFile { run }: ReportFile) -> Result<Option<String>> {
        Ok(self.write_summary(&run)?.map(|file| file.to_string_lossy().into_owned()))
    }
}
