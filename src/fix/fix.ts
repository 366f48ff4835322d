import type { CheckOptions, Report } from '../check/check.ts';
import { type Finding, findingKey } from '../check/findings.ts';
import { groupBy, memo, unique } from '../model/collections.ts';
import { type Document, type Input, isExported, type NotModelled } from '../model/document.ts';
import type { Edit, Patch } from '../model/patch.ts';
import type { Undecided } from '../verify/undecided.ts';
import { assumptionsBehind, tooNewFields } from './doubts.ts';
import { FixDraft } from './draft.ts';
import { describeHardware, type Hardware, HardwareAdvisor } from './hardware.ts';
import { type Destination, InputIndex } from './input-index.ts';
import { describeOwner, operatorResourceOf } from './ownership.ts';
import { FixPlanner, type PatchRefusal, type VerifiedFix } from './planner.ts';
import { patchesOf } from './search.ts';
import { FixVerifier } from './verifier.ts';

export interface FixOptions extends CheckOptions {
  /** The presets on which each fix is proved, in place of `topology`. */
  topologies?: readonly string[];
  /** The report for this input and these options, if the caller already has it. */
  report?: Report;
  /** How many checks may be run to verify fixes. The default shrinks as the input grows. */
  checks?: number;
  /** By default, an object that was read back from a cluster is changed there. */
  destinationOf?: (document: Document) => Destination;
  refusal?: PatchRefusal;
}

export interface Change extends Patch, ChangeDetails {}

export interface ChangeDetails {
  edits: Edit[];
  destination: Destination;
  /** The operator or tool that would revert the change if it were made directly in the cluster. */
  revertedBy?: string;
}

export interface Fix extends FixProof {
  /** The findings that it resolves. */
  mends: Finding[];
  steps: string[];
  /** The guarantees or capacity that the fix gives up. */
  tradeOffs: string[];
  changes: Change[];
  /** The PodDisruptionBudgets whose status may be stale, and block a drain, until they are updated after the changes. */
  stalePdbs?: Document[];
  /** For a rendered object whose source cannot hold the edit: a kustomization's `patches` that make it afterwards. */
  postRenderPatch?: string;
}

export interface FixProof {
  /** False if it rests on `assumptions` or `undecided`. */
  proved: boolean;
  /** What is not modelled, and could make the fix needless or not enough. */
  assumptions?: NotModelled[];
  /** The questions that its check sampled and did not settle. */
  undecided?: Undecided[];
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

const DOUBTED = 'It is no longer seen after these fixes, but the check leaves it undecided.';

function isSerious({ severity }: Finding): boolean {
  return severity !== 'note';
}

function toFix(verified: VerifiedFix, inputIndex: InputIndex): Fix {
  const { proposals, resolved, undecided } = verified;
  const changes = [...groupBy(patchesOf(verified), ({ document }) => document)].map(([document, patches]): Change => {
    const destination = inputIndex.destinationOf(document);
    const revertedBy = destination === 'cluster' ? inputIndex.managerOf(document) : undefined;
    return { document, edits: patches.flatMap(({ edits }) => edits), destination, ...(revertedBy && { revertedBy }) };
  });
  const tradeOffs = unique(proposals.flatMap(({ tradeOff }) => tradeOff ?? []));
  const stalePdbs = unique(proposals.flatMap((each) => each.stalePdbs ?? []));
  const assumptions = [...assumptionsBehind(resolved, inputIndex), ...tooNewFields(changes, inputIndex)];
  return {
    mends: resolved,
    steps: proposals.map(({ summary }) => summary),
    tradeOffs,
    changes,
    ...(stalePdbs.length > 0 && { stalePdbs }),
    proved: assumptions.length + undecided.length === 0,
    ...(assumptions.length > 0 && { assumptions }),
    ...(undecided.length > 0 && { undecided }),
  };
}

function whyNoEdit({ object }: Finding, inputIndex: InputIndex): string {
  const workload = inputIndex.workload(object);
  if (!workload || inputIndex.written(workload.document)) return 'No edit was found.';
  const resource = workload.document ? undefined : operatorResourceOf(workload, inputIndex);
  if (resource) return `Its pods belong to ${describeOwner(resource)}, so any change has to be made there.`;
  return workload.document
    ? 'The platform or an operator makes this object, and the input has no manifest of it to edit.'
    : 'Only its pods are in the input, so there is no manifest to edit.';
}

/**
 * Finds the smallest edit for each finding, and verifies it by checking again: the finding is gone, and none is new.
 */
export function fix(input: Input, options: FixOptions = {}): Fixes {
  const { destinationOf = ({ object }) => (isExported(object) ? 'cluster' : 'file'), refusal = () => undefined } =
    options;
  const shapes = unique(options.topologies?.length ? options.topologies : [options.topology ?? []].flat());
  const verifier = new FixVerifier(input, options, shapes);
  const inputIndex = new InputIndex(input, { ...options, topology: shapes[0] }, destinationOf, shapes);
  const planner = new FixPlanner(inputIndex, new FixDraft(input), verifier, refusal);
  planner.run();

  const after = planner.checked.report;
  const advisors = new Map<InputIndex, HardwareAdvisor>();
  const explain = (finding: Finding): Unfixed => {
    const search = planner.exhausted.get(findingKey(finding));
    const reasons = [search?.objection?.reason, search?.rejection].filter(Boolean).join(' ');
    const why = search ? reasons || whyNoEdit(finding, inputIndex) : UNTRIED;
    const own = inputIndex.forFinding(finding);
    const advisor = memo(advisors, own, () => new HardwareAdvisor(own, verifier, planner.draft.input));
    const hardware = advisor.hardwareFor(finding);
    const reason = hardware ? `${why} ${describeHardware(hardware)}` : why;
    const remedy = search?.objection?.remedy ?? finding.remedy;
    return { ...finding, remedy, tried: search !== undefined, reason, ...(hardware && { hardware }) };
  };
  const doubted = planner.doubted.filter((finding) => isSerious(finding) && !planner.checked.remains(finding));
  const unfixed = [
    ...after.findings.filter(isSerious).map(explain),
    ...doubted.map((finding) => ({ ...finding, tried: true, reason: DOUBTED })),
  ];
  return { fixes: planner.verified.map((verified) => toFix(verified, inputIndex)), unfixed, after };
}
