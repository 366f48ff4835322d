/** A case that disagrees is saved, because the scheduler breaks ties at random and the same seed may not repeat it. */
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Case, Disagreement } from './comparison.ts';

/** Writes a List, which `stowage` also reads, and returns its path. */
export function saveCase(comparison: string, seed: number, found: Disagreement, folder = '.cache/disagreements') {
  const file = join(folder, `${comparison}-${seed}-${found.id}.json`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', comparison, ...found }));
  return file;
}

export function readCase(file: string): Case<unknown> & { comparison: string } {
  return JSON.parse(readFileSync(file, 'utf8'));
}
