import { gather } from '../check/findings.ts';
import type { Candidate } from '../check/findings.ts';
import { partsAgree, simulateScenario } from '../check/simulation.ts';
import type { Scenario, Simulation } from '../check/simulation.ts';
import type { World } from '../control-plane/world.ts';
import { isNamed, refKey } from '../model/document.ts';
import type { Input } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { Node } from '../model/node.ts';
import { BETA_ZONE, ZONE } from '../model/objects.ts';
import type { Workload } from '../model/pod.ts';
import { hasLabels, parseLabels } from '../model/selector.ts';
import { listOf } from '../model/words.ts';
import { isMaster } from '../platforms/topology/roles.ts';
import { effortOf, prepare, requireNodes } from '../prepare/prepare.ts';
import type { Options, Prepared } from '../prepare/prepare.ts';
import { ineffectiveSpread } from '../rules/ineffective-spread.ts';
import { noFailoverRoom } from '../rules/no-failover-room.ts';
import { lossViolations } from '../rules/shared/loss-violations.ts';
import { rolloutSkewViolations } from '../rules/shared/rollout-skew.ts';
import { survivorLoadViolations } from '../rules/shared/survivor-load.ts';
import { Drain } from '../scenario/drain.ts';
import { Loss } from '../scenario/loss.ts';
import { rollingStrategy, Rollout } from '../scenario/rollout/rollout.ts';
import { rolloutMayPreempt, surelyRollsOut } from '../verify/bounds/rollout.ts';
import { STEPS } from '../verify/limits.ts';
import type { Disruption } from '../verify/verify.ts';

/** `lose` is a node's name or `LABEL=VALUE`. */
export type DisruptionStep = { drain: string } | { lose: string };

/** Give either `disruptions` or `rollout`. */
export interface SimulateOptions extends Options {
  /** In order. Each starts once the cluster is at rest, and nodes stay cordoned or lost. */
  disruptions?: readonly DisruptionStep[];
  /** `namespace/name`, or `Kind/namespace/name` where two kinds share the name. */
  rollout?: string;
}

function nodeNamed({ cluster }: World, name: string): Node {
  const node = cluster.node(name);
  if (!node)
    throw new InputError(
      `there is no node ${name}; the nodes are ${listOf(
        cluster.nodes.map((each) => each.name),
        6,
      )}`,
    );
  return node;
}

function zoneNamed(target: string): string | undefined {
  const wanted = target.includes('=') ? parseLabels(target) : {};
  return Object.keys(wanted).length === 1 ? (wanted['zone'] ?? wanted[ZONE] ?? wanted[BETA_ZONE]) : undefined;
}

function nodesMatching(world: World, target: string): Node[] {
  if (!target.includes('=')) return [nodeNamed(world, target)];
  const wanted = parseLabels(target);
  const zone = zoneNamed(target);
  const labelled = world.cluster.nodes.filter(({ labels }) => hasLabels(wanted, labels));
  const nodes =
    labelled.length > 0 || zone === undefined ? labelled : world.cluster.nodes.filter((node) => node.zone === zone);
  if (nodes.length === 0) throw new InputError(`no node has the label ${target}`);
  return nodes;
}

function disruptionScenario({ world, platform }: Prepared, steps: readonly DisruptionStep[]): Scenario {
  const lost = steps.flatMap((step) => ('lose' in step ? nodesMatching(world, step.lose) : []));
  const disruptions = steps.map((step): Disruption => {
    if ('drain' in step) return (only) => new Drain(world, nodeNamed(world, step.drain), only);
    return (only) => new Loss(world, nodesMatching(world, step.lose), { only, zone: zoneNamed(step.lose) });
  });
  return {
    phases: disruptions.map((disruption) => disruption()),
    isDetermined: (effort) => disruptions.length === 1 && partsAgree(world, disruptions[0]!, effort),

    foreseen: () => {
      if (lost.length === 0) return [];
      const overloaded = lost.some(isMaster) ? survivorLoadViolations({ cluster: world.cluster, platform }) : [];
      const violations = [...lossViolations(world, lost), [noFailoverRoom, overloaded] as const];
      return violations.flatMap(([rule, own]) => [...gather(rule, own).values()]);
    },
  };
}

function workloadNamed({ cluster }: World, wanted: string): Workload {
  const named = cluster.workloads.filter(({ ref }) => isNamed(ref, wanted));
  const rolling = named.filter(rollingStrategy);
  if (rolling.length === 1) return rolling[0]!;
  if (rolling.length > 1)
    throw new InputError(
      `${wanted} is both ${listOf(rolling.map(({ ref }) => `a ${ref.kind}`))}; give it as KIND/NAMESPACE/NAME`,
    );
  if (!named[0]) throw new InputError(`there is no workload ${wanted}; give it as NAMESPACE/NAME`);
  const why = named[0].spec ? 'a change of its template replaces no pod' : 'only its pods are in the input';
  throw new InputError(`${refKey(named[0].ref)} has no rollout: ${why}`);
}

/** One scenario, step by step. */
export function simulate(input: Input, options: SimulateOptions): Simulation {
  const { disruptions = [], rollout } = options;
  if (disruptions.length > 0 === (rollout !== undefined))
    throw new InputError('give one scenario: --drain or --lose, --rollout, or --upgrade');
  const prepared = prepare(input, options);
  const { world } = prepared;
  requireNodes(world);
  const effort = effortOf(options, STEPS.simulate);
  if (rollout === undefined) return simulateScenario(prepared, disruptionScenario(prepared, disruptions), effort);

  const workload = workloadNamed(world, rollout);
  const changed = world.revisions.of(workload).since > 0;
  const isDetermined = (): boolean =>
    !changed &&
    world.cluster.pending.size === 0 &&
    surelyRollsOut(world, workload) &&
    !rolloutMayPreempt(world, workload);
  const foreseen = (): Candidate[] =>
    changed ? [] : [...gather(ineffectiveSpread, rolloutSkewViolations(world, workload, effort)).values()];
  return simulateScenario(
    prepared,
    { phases: [new Rollout(world, workload, !changed)], isDetermined, foreseen, rolls: workload },
    effort,
  );
}
