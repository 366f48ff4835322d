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
import { InputIndex } from './input-index.ts';
import type { Destination } from './input-index.ts';
import { FixPlanner } from './planner.ts';
import type { PatchRefusal, VerifiedFix } from './planner.ts';
import { patchesOf } from './search.ts';
import { FixVerifier } from './verifier.ts';

export interface FixOptions extends CheckOptions {
  /** The report for this input and these options, if the caller already has it. */
  report?: Report;
  /** How many checks may be run to verify fixes. The default shrinks as the input grows. */
  checks?: number;
  /** By default, an object that was read back from a cluster is changed there. */
  destinationOf?: (document: Document) => Destination;
  refusal?: PatchRefusal;
}

export interface Change extends Patch {
  destination: Destination;
  /** The operator or tool that would revert the change if it were made directly in the cluster. */
  revertedBy?: string;
}

export interface Fix {
  /** The findings that it resolves. */
  mends: Finding[];
  steps: string[];
  /** The guarantees or capacity that the fix gives up. */
  tradeOffs: string[];
  changes: Change[];
}

export interface Unfixed extends Finding {
  reason: string;
  /** False if the limit on checks was reached before every edit was tried. */
  tried: boolean;
  hardware?: Hardware;
}

export interface Fixes {
  /** Each fix was verified on top of those before it. `applyPatches` takes their changes in this order. */
  fixes: Fix[];
  /** The errors and warnings that are left. */
  unfixed: Unfixed[];
  /** The report with every fix made. */
  after: Report;
}

const UNTRIED = 'Not every edit was tried, as the checks ran out. Run it again after these fixes, or raise --checks.';

function toFix(verified: VerifiedFix, inputIndex: InputIndex): Fix {
  const { proposals, resolved } = verified;
  const changes = [...groupBy(patchesOf(verified), ({ document }) => document)].map(([document, patches]): Change => {
    const destination = inputIndex.destinationOf(document);
    const revertedBy = destination === 'cluster' ? inputIndex.managerOf(document) : undefined;
    return { document, edits: patches.flatMap(({ edits }) => edits), destination, ...(revertedBy && { revertedBy }) };
  });
  const tradeOffs = unique(proposals.flatMap(({ tradeOff }) => tradeOff ?? []));
  return { mends: resolved, steps: proposals.map(({ summary }) => summary), tradeOffs, changes };
}

function whyNoEdit({ object }: Finding, inputIndex: InputIndex): string {
  const workload = inputIndex.workload(object);
  if (!workload || inputIndex.written(workload.document)) return 'No edit was found.';
  return workload.document
    ? 'This object is not in the input. Stowage generated it from its model of the platform, so there is nothing to edit.'
    : 'Only its pods are in the input, so there is no manifest to edit.';
}

/**
 * Finds the smallest edit for each finding, and verifies it by checking again: the finding is gone, and none is new.
 */
export function fix(input: Input, options: FixOptions = {}): Fixes {
  const { destinationOf = ({ object }) => (isExported(object) ? 'cluster' : 'file'), refusal = () => undefined } =
    options;
  const verifier = new FixVerifier(input, options, options.report, options.checks);
  const inputIndex = new InputIndex(input, options, destinationOf);
  const planner = new FixPlanner(inputIndex, new FixDraft(input), verifier, refusal);
  planner.run();

  const after = planner.checked.report;
  const estimator = new NodeEstimator(inputIndex, verifier, planner.draft.input, options);
  const unfixed = after.findings
    .filter(({ severity }) => severity !== 'note')
    .map((finding): Unfixed => {
      const search = planner.exhausted.get(findingKey(finding));
      const why = search ? (search.rejection ?? whyNoEdit(finding, inputIndex)) : UNTRIED;
      const hardware = estimator.hardwareFor(finding);
      const reason = hardware ? `${why} More nodes would fix it: ${describeHardware(hardware)}.` : why;
      return { ...finding, tried: search !== undefined, reason, ...(hardware && { hardware }) };
    });
  return { fixes: planner.verified.map((verified) => toFix(verified, inputIndex)), unfixed, after };
}
