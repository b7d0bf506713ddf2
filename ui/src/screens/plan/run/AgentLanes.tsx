// When each agent worked, as a lane of bars.

import type { TurnTime } from "../../../api/protocol";
import { Section } from "../../../components/Screen";
import { ListWell } from "../../../components/Well";
import { ACTIVITIES } from "../../../features/tasks/jobs";
import { duration } from "../../../text/format";
import { t } from "../../../text/language";
import styles from "./Timeline.module.css";

/** An agent that had several tasks at once gets a lane for each, so that no turn hides another. */
function lanesOf(turns: TurnTime[]) {
  const lanes: { key: string; worker: string; turns: TurnTime[]; end: number }[] = [];
  for (const turn of turns) {
    let lane = lanes.find(({ worker, end }) => worker === turn.worker && end <= turn.started_at);
    if (!lane) {
      lane = { key: String(lanes.length), worker: turn.worker, turns: [], end: 0 };
      lanes.push(lane);
    }
    lane.turns.push(turn);
    lane.end = turn.started_at + turn.duration_ms;
  }
  return lanes.toSorted((a, b) => a.worker.localeCompare(b.worker));
}

export function AgentLanes({ turns }: { turns: TurnTime[] }) {
  const lanes = lanesOf(turns);
  const start = turns[0]?.started_at ?? 0;
  const span = Math.max(...lanes.map(({ end }) => end - start), 1);
  const percent = (ms: number) => `${(100 * ms) / span}%`;
  return (
    <Section
      title={t("Each agent's time")}
      aside={<span className="muted">{t("{time} from first to last", { time: duration(span) })}</span>}
    >
      <div className={styles.timeline}>
        <ListWell label={t("Agents")} rows={lanes} rowKey={({ key }) => key} rowHeight={32}>
          {({ worker, turns }) => (
            <>
              <span className="truncate" style={{ flex: "0 0 28%" }}>
                {worker}
              </span>
              <span className={styles.lane}>
                {turns.map(({ task, role, started_at, duration_ms }) => (
                  <span
                    key={started_at}
                    className={styles.bar}
                    style={{
                      left: percent(started_at - start),
                      width: `calc(${percent(duration_ms)} - 2px)`,
                    }}
                    data-activity={role}
                    role="img"
                    title={t("{activity}, task {task}, {time}", {
                      activity: ACTIVITIES()[role],
                      task,
                      time: duration(duration_ms),
                    })}
                  />
                ))}
              </span>
              <span className={styles.spent}>
                {duration(turns.reduce((ms, turn) => ms + turn.duration_ms, 0))}
              </span>
            </>
          )}
        </ListWell>
      </div>
    </Section>
  );
}
