import type { CheckOptions, Report } from '../check/check.ts';
import { findingKey } from '../check/findings.ts';
import type { Finding } from '../check/findings.ts';
import { groupBy, unique } from '../model/collections.ts';
import { isExported } from '../model/document.ts';
import type { Document, Input } from '../model/document.ts';
import type { Patch } from '../model/patch.ts';
import { FixDraft } from './draft.ts';
import { describeHardware, NodeEstimator } from './hardware.ts';
import type { Hardware } from './hardware.ts';
import { FixPlanner } from './planner.ts';
import type { Proved, RefusedFix } from './planner.ts';
import { Scene } from './input-index.ts';
import type { Destination } from './input-index.ts';
import { patchesOf } from './search.ts';
import { FixVerifier } from './verifier.ts';

export interface FixOptions extends CheckOptions {
  /** The report of this input with these options, if it is at hand. */
  report?: Report;
  /** How many checks may be spent on proofs. The default shrinks as the input grows. */
  checks?: number;
  /** By default, an object that was read back from a cluster is changed there. */
  destinationOf?: (document: Document) => Destination;
  refusal?: RefusedFix;
}

export interface Change extends Patch {
  destination: Destination;
  /** Who would undo it, for a change made straight to a cluster. */
  revertedBy?: string;
}

export interface Fix {
  /** The findings that it clears. */
  mends: Finding[];
  steps: string[];
  /** What it gives up. */
  tradeOffs: string[];
  changes: Change[];
}

export interface Unfixed extends Finding {
  reason: string;
  /** False if the allowance of checks ran out first. */
  tried: boolean;
  hardware?: Hardware;
}

export interface Fixes {
  /** Each was proved on top of those before it. `applyPatches` takes their changes in this order. */
  fixes: Fix[];
  /** The errors and warnings that are left. */
  unfixed: Unfixed[];
  /** The report with every fix made. */
  after: Report;
}

const UNTRIED = 'Not every edit was tried, as the checks ran out. Run it again after these fixes, or raise --checks.';

function toFix(proved: Proved, scene: Scene): Fix {
  const { moves, mends } = proved;
  const changes = [...groupBy(patchesOf(proved), ({ document }) => document)].map(([document, patches]): Change => {
    const destination = scene.destinationOf(document);
    const revertedBy = destination === 'cluster' ? scene.managerOf(document) : undefined;
    return { document, edits: patches.flatMap(({ edits }) => edits), destination, ...(revertedBy && { revertedBy }) };
  });
  const tradeOffs = unique(moves.flatMap(({ tradeOff }) => tradeOff ?? []));
  return { mends, steps: moves.map(({ summary }) => summary), tradeOffs, changes };
}

function whyNoEdit({ object }: Finding, scene: Scene): string {
  const workload = scene.workload(object);
  if (!workload || scene.written(workload.document)) return 'No edit was found.';
  return workload.document
    ? 'Stowage stands this object in for one that the input does not hold, so there is nothing to edit.'
    : 'Only its pods are in the input, so there is no manifest to edit.';
}

/** The smallest edit for each finding that checking again proves: the finding is gone, and nothing new has come. */
export function fix(input: Input, options: FixOptions = {}): Fixes {
  const { destinationOf = ({ object }) => (isExported(object) ? 'cluster' : 'file'), refusal = () => undefined } =
    options;
  const judge = new FixVerifier(input, options, options.report, options.checks);
  const scene = new Scene(input, options, destinationOf);
  const planner = new FixPlanner(scene, new FixDraft(input), judge, refusal);
  planner.run();

  const after = planner.verdict.report;
  const estimator = new NodeEstimator(scene, judge, planner.draft.input, options);
  const unfixed = after.findings
    .filter(({ severity }) => severity !== 'note')
    .map((finding): Unfixed => {
      const search = planner.exhausted.get(findingKey(finding));
      const why = search ? (search.miss ?? whyNoEdit(finding, scene)) : UNTRIED;
      const hardware = estimator.hardwareFor(finding);
      const reason = hardware ? `${why} Hardware would mend it: ${describeHardware(hardware)}.` : why;
      return { ...finding, tried: search !== undefined, reason, ...(hardware && { hardware }) };
    });
  return { fixes: planner.proved.map((proved) => toFix(proved, scene)), unfixed, after };
}
