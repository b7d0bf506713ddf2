//! `preview/point`: the person points at something in a change that is running.

use nodgate_core::evidence::addresses;
use nodgate_protocol::methods::*;
use nodgate_protocol::*;

use crate::browser::{install, pointing};
use crate::runtime::Engine;
use crate::{pictures, projects};

impl Handle<PreviewPoint> for Engine {
    fn handle(&self, PreviewPoint { item }: PreviewPoint) -> Result<Option<Comment>> {
        let refuse = |message| {
            Error::new(ErrorCode::PreviewFailed, message)
                .hint(text!("You can still describe the spot in words."))
        };
        let preview = self.handle(PreviewRead { item: item.clone() })?;
        let preview = preview.ok_or_else(|| refuse(text!("This change is not running.")))?;
        let browser = install::find(projects::user_config(&self.home)?.browser.as_deref());
        let browser = browser
            .ok_or_else(|| refuse(text!("Pointing needs Google Chrome, Microsoft Edge or Chromium.")))?;
        let pointed = pointing::point(&browser, &preview.page, || self.is_running(&preview.job)).map_err(
            |obstacle| {
                refuse(text!("Nothing could be pointed at, because {reason}", reason = obstacle.reason()))
            },
        )?;
        let Some((point, content)) = pointed else { return Ok(None) };
        let folder = pictures::folder(&self.home, self.proposal(&item)?.0.of_run()?);
        let picture = pictures::keep(&folder, &content, &[point.element])?.unwrap_or_default();
        Ok(Some(Comment {
            path: addresses::normal(&point.address).unwrap_or(point.address),
            line: 0,
            removed: false,
            text: String::new(),
            spot: Some(PictureSpot { picture, x: point.x, y: point.y }),
        }))
    }
}
