// A stretch of a log of any size: its end as that grows, or a few pages around where the person is reading.

import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { BackgroundJobId, LogPage, LogPlace, Refusal } from "../../api/protocol";
import { hold, request } from "../../api/shell";

const MOST_PAGES = 6;

interface Stretch {
  pages: LogPage[];
  /** The file was rotated or emptied while it was shown. */
  replaced?: boolean;
  error?: Refusal;
}

function isReplaced(before: LogPage | undefined, page: LogPage): boolean {
  return before !== undefined && before.end > 0 && (before.file !== page.file || page.end < before.end);
}

/** The component that uses this is keyed by the log. It starts at the line `start`, or else at the end. */
export function useLog(backgroundJob: BackgroundJobId, log: number, running: boolean, start?: number) {
  const [stretch, setStretch] = useState<Stretch>({ pages: [] });
  const [following, setFollowing] = useState(start === undefined);
  /** Rises with every move, so that the reply to an earlier one is dropped. */
  const move = useRef(0);
  const busy = useRef(false);

  const read = useEffectEvent((place: LogPlace) =>
    hold("workload/log", { workload: backgroundJob, log, place }),
  );
  const fail = (error: Refusal) => setStretch({ pages: [], error });

  useEffect(() => {
    if (!following) return;
    const mine = ++move.current;
    const follow = async (unless: string | null) => {
      do {
        const page = await read({ type: "end", unless });
        if (move.current !== mine) return;
        if (page.version !== unless) {
          setStretch(({ pages, replaced }) => ({
            pages: [page],
            replaced: replaced || isReplaced(pages[0], page),
          }));
        }
        unless = page.version;
      } while (running);
    };
    follow(null).catch((error) => move.current === mine && setStretch({ pages: [], error }));
    return () => {
      if (move.current === mine) move.current++;
    };
  }, [following, running]);

  const load = (places: LogPlace[], arrange: (pages: LogPage[]) => LogPage[]) => {
    const mine = ++move.current;
    busy.current = true;
    const arrive = (pages: LogPage[]) => {
      busy.current = false;
      if (move.current !== mine) return;
      if (pages.some((page) => isReplaced(stretch.pages[0], page))) setFollowing(true);
      else setStretch({ replaced: stretch.replaced, pages: arrange(pages) });
    };
    Promise.all(places.map((place) => request("workload/log", { workload: backgroundJob, log, place }))).then(
      arrive,
      fail,
    );
  };
  const jump = (at: number) => {
    setFollowing(false);
    load(
      [
        { type: "before", at },
        { type: "from", at },
      ],
      (pages) => pages,
    );
  };
  const open = useEffectEvent(() => start !== undefined && jump(start));
  useEffect(() => {
    open();
  }, []);

  const { pages } = stretch;
  const [earlier, later] = [pages[0]?.earlier ?? null, pages.at(-1)?.later ?? null];
  return {
    ...stretch,
    following,
    setFollowing,
    jump,
    atEnd: later === null,
    readEarlier: () => {
      if (earlier === null || busy.current) return;
      load([{ type: "before", at: earlier }], (more) => [...more, ...pages].slice(0, MOST_PAGES));
    },
    readLater: () => {
      if (later === null || busy.current) return;
      load([{ type: "from", at: later }], (more) => [...pages, ...more].slice(-MOST_PAGES));
    },
  };
}
