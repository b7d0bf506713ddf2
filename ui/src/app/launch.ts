// Reads all that the first screen shows before anything is drawn. Each frame that is drawn on the way there
// takes longer than all of the reads together.

import { cache, read } from "../api/cache";
import { connect, useLink } from "../api/events";
import { inboxPages } from "../api/lists";
import { go, useNavigation } from "../state/navigation";
import { openLaunchFolder } from "../state/opening";

/** Past this, the person is told that it is starting. */
const BLANK_MS = 400;

async function readFirstItem() {
  const [inbox] = await Promise.all([cache.fetchInfiniteQuery(inboxPages), openLaunchFolder()]);
  const { place } = useNavigation.getState();
  const item = inbox.pages[0]?.items.find(({ open }) => open)?.id;
  if (item === undefined || place.screen !== "inbox" || place.item !== undefined) return;
  go({ screen: "inbox", item });
  await cache.prefetchQuery(read("item/read", { item }));
}

/** Resolves when it is time to draw. A read that fails is made again by its screen, which says why. */
export function launch(): Promise<unknown> {
  return new Promise((draw) => {
    const stop = useLink.subscribe(({ begun }) => {
      if (!begun) return;
      stop();
      readFirstItem().then(draw, draw);
    });
    setTimeout(draw, BLANK_MS);
    void connect();
  });
}
