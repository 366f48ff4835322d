/** What every random comparison with real Kubernetes takes and gives. */
import type { KubeObject } from '../support/api.ts';

export interface Settings {
  seed: number;
  /** A percentage of the full number of cases. A smaller run takes the first cases of a larger one. */
  size: number;
  /** Such as 1.31. It is an error if the binaries are of another release. */
  release?: string;
  /** Gives each cluster of the scheduling comparison random scheduler profiles. */
  profiles?: boolean;
}

/** What `npm run test:cluster` compares. */
export const SAMPLE: Settings = { seed: Number(process.env.STOWAGE_SEED ?? 1), size: 30 };

/** A cluster and what Kubernetes did with it: all that is needed to compare again without a control plane. */
export interface Case<Recorded> {
  id: string;
  items: KubeObject[];
  recorded: Recorded;
}

export interface Disagreement extends Case<unknown> {
  differences: string[];
}

export interface ComparisonResult {
  /** The lines that docs/agreement.md reports. */
  figures: string[];
  disagreements: Disagreement[];
  /** What the cases should have exercised or decided, and did not. */
  gaps: string[];
}

export interface Comparison<Recorded = any> {
  name: string;
  /** Starts a control plane, runs the cases on it and stops it. */
  run(settings: Settings): Promise<ComparisonResult>;
  /** How Stowage differs from the recorded answer. */
  replay(saved: Case<Recorded>): string[];
}

/** The indexes of the cases that a run of this size takes. */
export const indexes = (full: number, size: number) => [...Array(Math.ceil((full * size) / 100)).keys()];
