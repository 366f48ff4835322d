// The questions that the page asks, answered by the same code as the commands.
import yaml from 'js-yaml';
import { type Finding, findingKey } from '../../../check/findings.ts';
import type { Impact } from '../../../check/impact.ts';
import type { Simulation } from '../../../check/simulation.ts';
import { type Plan, plannedNode } from '../../../commands/plan.ts';
import { type DisruptionStep, type SimulateOptions, simulatePrepared } from '../../../commands/simulate.ts';
import { fix } from '../../../fix/fix.ts';
import { once, unique } from '../../../model/collections.ts';
import { type ObjectRef, refKey } from '../../../model/document.ts';
import { formatPath } from '../../../model/errors.ts';
import { applyEdits, type Edit } from '../../../model/patch.ts';
import { seeded } from '../../../model/random.ts';
import { prepare } from '../../../prepare/prepare.ts';
import { convergence } from '../../../scenario/converge.ts';
import { play } from '../../../scenario/run.ts';
import { simulateUpgrade, type UpgradeSimulation } from '../../../upgrade/simulate-upgrade.ts';
import { fixPlan, type PlannedChange, type PlannedFix } from '../../data/fix-plan.ts';
import type { PageCluster } from '../page-data.ts';

export interface WorkloadPlace {
  object: ObjectRef;
  /** The node of each pod, or null for one that has none. */
  nodes: (string | null)[];
}

export interface Layout {
  nodes: Plan['nodes'];
  workloads: WorkloadPlace[];
}

export interface Effect {
  step: DisruptionStep;
  isBlocking: boolean;
  impact: Impact | undefined;
}

export interface FixAnswer {
  fixes: (Omit<PlannedFix, 'changes'> & { changes: (PlannedChange & { text: string })[] })[];
  /** Why there is none. */
  reason?: string;
}

export interface Questions {
  layout: () => Layout;
  simulate: (scenario: Pick<SimulateOptions, 'disruptions' | 'rollout'>) => Simulation;
  upgrade: () => UpgradeSimulation;
  effects: (asked: { key: string; steps: DisruptionStep[] }) => Effect[];
  fix: (asked: { key: string; all: Pick<Finding, 'rule' | 'object'>[] }) => FixAnswer;
}

function editText(edit: Edit): string {
  if (edit.op === 'remove') return `# Remove ${formatPath(edit.path)}\n`;
  const within = edit.path.findLastIndex((step) => typeof step === 'number') + 1;
  const place = within > 0 ? `# In ${formatPath(edit.path.slice(0, within))}\n` : '';
  const added = edit.op === 'append' ? '# Add to the list\n' : '';
  return place + added + yaml.dump(applyEdits({}, [{ ...edit, path: edit.path.slice(within) }]));
}

/** Plain settings are shown as one piece of YAML. */
function editsText(edits: readonly Edit[]): string {
  const isPlain = ({ op, path }: Edit): boolean => op === 'set' && path.every((step) => typeof step === 'string');
  const plain = edits.filter(isPlain);
  const others = edits.filter((edit) => !isPlain(edit)).map(editText);
  return [...(plain.length > 0 ? [yaml.dump(applyEdits({}, plain))] : []), ...others].join('');
}

export function questionsAbout({ input, options }: PageCluster): Questions {
  const prepared = once(() => prepare(input, options));
  const simulate: Questions['simulate'] = (scenario) =>
    prepared().world.trial(() => simulatePrepared(prepared(), { ...options, ...scenario }));
  return {
    simulate,
    upgrade: () => simulateUpgrade(input, options),
    layout: () => {
      const { world } = prepared();
      const { cluster, controllers } = world;
      return world.trial(() => {
        play(world, convergence(world), { random: seeded(options.seed ?? 0) });
        const refused = new Set(controllers.refusals().map(([workload]) => workload));
        const workloads = cluster.workloads.map((workload) => ({
          object: workload.ref,
          nodes: [
            ...[...workload.pods].map(({ node }) => node?.name ?? null),
            ...(refused.has(workload) ? [null] : []),
          ],
        }));
        return {
          nodes: cluster.nodes.slice(0, cluster.given).map((node) => plannedNode(cluster, node)),
          workloads: workloads.filter(({ nodes }) => nodes.length > 0),
        };
      });
    },
    effects: ({ key, steps }) =>
      steps.map((step) => {
        const { impact, findings } = simulate({ disruptions: [step] });
        const isBlocking = findings.some(({ rule, object }) => rule === 'drain-blocked' && refKey(object) === key);
        return { step, isBlocking, impact: impact.find(({ object }) => refKey(object) === key) };
      }),
    fix: ({ key, all }) => {
      const others = all
        .filter((each) => findingKey(each) !== key)
        .map(({ rule, object }) => ({ rule, object, reason: 'not asked for' }));
      const plan = fixPlan(fix(input, { ...options, waivers: [...(options.waivers ?? []), ...others] }), [], []);
      const fixes = plan.fixes.map((each) => ({
        ...each,
        changes: each.changes.map((change) => ({ ...change, text: change.command ?? editsText(change.edits) })),
      }));
      return { fixes, reason: unique(plan.unfixed.map(({ reason }) => reason))[0] };
    },
  };
}
