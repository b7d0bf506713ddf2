// How each kind of runner looks.

import { Box, type LucideIcon, Network, Server, SquareTerminal } from "lucide-react";
import type { RunnerKind } from "../../api/protocol";

export const ICONS: Record<RunnerKind, LucideIcon> = {
  ssh: Server,
  container: Box,
  slurm: Network,
  wsl: SquareTerminal,
};
