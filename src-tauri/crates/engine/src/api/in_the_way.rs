//! The person's ignored files that a change would overwrite. Saving cannot clear them, since git passes them over,
//! so they are moved to a folder that git ignores as well.

use std::fs;

use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::error::EngineResult;
use crate::git::Checkout;
use crate::runtime::Engine;

fn ignored_in_the_way(checkout: &Checkout, proposal: &Proposal) -> EngineResult<Vec<String>> {
    let tracked = checkout.head()?.peel_to_tree()?;
    let mut paths = Vec::new();
    for FileChange { path, .. } in &proposal.files {
        let own = checkout.root().join(path);
        // Beyond a link, it would be a file that is not the project's.
        let is_inside =
            own.ancestors().skip(1).take_while(|&up| up != checkout.root()).all(|up| !up.is_symlink());
        if is_inside
            && own.symlink_metadata().is_ok()
            && tracked.get_path(path.as_ref()).is_err()
            && checkout.is_path_ignored(path)?
        {
            paths.push(path.clone());
        }
    }
    Ok(paths)
}

impl Handle<ProposalInTheWay> for Engine {
    fn handle(&self, request: ProposalInTheWay) -> Result<Vec<String>> {
        let (item, proposal) = self.proposal(&request.item)?;
        Ok(ignored_in_the_way(&self.project(&item.project)?.checkout()?, &proposal)?)
    }
}

impl Handle<ProposalClearWay> for Engine {
    fn handle(&self, request: ProposalClearWay) -> Result<String> {
        let (item, proposal) = self.proposal(&request.item)?;
        let project = self.project(&item.project)?;
        let checkout = project.checkout()?;
        let _landing = project.locks.landing.lock();
        let paths = ignored_in_the_way(&checkout, &proposal)?;
        if paths.is_empty() || !item.open {
            return Err(Error::new(ErrorCode::Stale, text!("No ignored file is in the way any more.")));
        }
        let mut name = String::new();
        for number in 1.. {
            name = format!("moved-aside-{number}");
            if checkout.root().join(&name).symlink_metadata().is_err() {
                break;
            }
        }
        let folder = checkout.root().join(&name);
        fs::create_dir(&folder).context("create a folder")?;
        fs::write(folder.join(".gitignore"), "*\n").context("create a folder")?;
        for path in paths {
            // One level down, so that no file takes the place of the rule that ignores them all.
            let aside = folder.join("files").join(&path);
            fs::create_dir_all(aside.parent().unwrap_or(&folder)).context("create a folder")?;
            fs::rename(checkout.root().join(&path), aside).context("move a file aside")?;
        }
        Ok(name)
    }
}
