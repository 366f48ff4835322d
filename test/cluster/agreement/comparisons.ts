import { attachments } from './attachments.ts';
import type { Comparison } from './comparison.ts';
import { disruptions } from './disruptions.ts';
import { endings } from './endings.ts';
import { quotas } from './quotas.ts';
import { readCase } from './saved-cases.ts';
import { scaleUps } from './scale-ups.ts';
import { scheduling } from './scheduling.ts';
import { upgrades } from './upgrades.ts';
import { volumeKinds } from './volume-kinds.ts';

/** `npm run agreement` runs each of these in full, and `agreement.test.ts` runs a sample of each. */
export const COMPARISONS: Comparison[] = [
  scheduling,
  disruptions,
  attachments,
  endings,
  volumeKinds,
  quotas,
  scaleUps,
  upgrades,
];

/** How Stowage now differs from the answer in a saved case. */
export function replayFile(file: string): string[] {
  const saved = readCase(file);
  const comparison = COMPARISONS.find(({ name }) => name === saved.comparison);
  if (!comparison) throw new Error(`${file} is not a case that npm run agreement saved`);
  return comparison.replay(saved);
}
