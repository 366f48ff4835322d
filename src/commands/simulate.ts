import { gather } from '../check/findings.ts';

import { simulateScenario, withWaivers } from '../check/simulation.ts';
import type { Waiver } from '../check/waivers.ts';
import type { Scenario, Simulation } from '../check/simulation.ts';
import type { World } from '../control-plane/world.ts';
import { isNamed, refKey } from '../model/document.ts';
import type { Input } from '../model/document.ts';
import { InputError } from '../model/errors.ts';
import type { Node } from '../model/node.ts';
import { BETA_ZONE, ZONE } from '../model/objects.ts';
import type { Pod, Workload } from '../model/pod.ts';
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
import { Drain, drainsOf } from '../scenario/drain.ts';
import { Loss } from '../scenario/loss.ts';
import type { LostNodes } from '../scenario/node-removal.ts';
import type { Phase } from '../scenario/phase.ts';
import { rollingStrategy, Rollout } from '../scenario/rollout/rollout.ts';
import { rolloutMayPreempt, surelyRollsOut } from '../verify/bounds/rollout.ts';
import { surelyDrains, surelyRecovers } from '../verify/bounds/node-changes.ts';
import type { Effort } from '../verify/explore.ts';
import { STEPS } from '../verify/limits.ts';
import { partsAgree, type Varying } from '../verify/one-verdict.ts';
import { drainScenario, lossScenario, rolloutScenario, type SingleScenario } from '../verify/single-scenario.ts';
import { fencingFreesPods } from '../control-plane/hooks.ts';
import { CLUSTER_REF } from '../model/document.ts';

/** Each is a node's name or `LABEL=VALUE`. */
export type DisruptionStep = { drain: string } | { lose: string };

/** Give either `disruptions` or `rollout`. */
export interface SimulateOptions extends Options {
  /** In order. Each starts once the cluster is at rest, and nodes stay cordoned or lost. */
  disruptions?: readonly DisruptionStep[];
  /** What becomes of lost nodes. By default, what their platform does. */
  lostNodes?: LostNodes;
  /** `namespace/name`, or `Kind/namespace/name` where two kinds share the name. */
  rollout?: string;
  waivers?: readonly Waiver[];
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

function isSelector({ cluster }: World, target: string): boolean {
  return target.includes('=') && !cluster.node(target);
}

function zoneNamed(world: World, target: string): string | undefined {
  const wanted = isSelector(world, target) ? parseLabels(target) : {};
  return Object.keys(wanted).length === 1 ? (wanted['zone'] ?? wanted[ZONE] ?? wanted[BETA_ZONE]) : undefined;
}

function nodesMatching(world: World, target: string): Node[] {
  if (!isSelector(world, target)) return [nodeNamed(world, target)];
  const wanted = parseLabels(target);
  const zone = zoneNamed(world, target);
  const labelled = world.cluster.nodes.filter(({ labels }) => hasLabels(wanted, labels));
  const nodes =
    labelled.length > 0 || zone === undefined ? labelled : world.cluster.nodes.filter((node) => node.zone === zone);
  if (nodes.length === 0) throw new InputError(`no node has the label ${target}`);
  return nodes;
}

function isDetermined(
  world: World,
  step: DisruptionStep,
  lostNodes: LostNodes | undefined,
  effort: Effort,
): boolean | Varying[] {
  const nodes = nodesMatching(world, 'drain' in step ? step.drain : step.lose);
  if ('drain' in step)
    return nodes.length > 1
      ? surelyDrains(world, nodes)
      : partsAgree(world, (only) => new Drain(world, nodes[0]!, only), effort);
  const options = { zone: zoneNamed(world, step.lose), lostNodes: lostNodes ?? ('platform' as const) };
  const loss = (only?: ReadonlySet<Pod>): Loss => new Loss(world, nodes, { ...options, only });
  return loss().deletesNodes ? surelyRecovers(world, loss()) : partsAgree(world, loss, effort);
}

/** A Requirement speaks of one node or one zone at a time. */
function asRequirementsNameIt(
  world: World,
  step: DisruptionStep,
  lostNodes: LostNodes | undefined,
): Pick<Scenario, 'kind' | 'single'> {
  const nodes = nodesMatching(world, 'drain' in step ? step.drain : step.lose);
  const zone = 'lose' in step ? zoneNamed(world, step.lose) : undefined;
  if (nodes.length > 1 && zone === undefined) return {};
  const single = (): SingleScenario =>
    'drain' in step
      ? drainScenario(world, nodes[0]!)
      : lossScenario(world, nodes, { zone, lostNodes: lostNodes ?? 'platform' });
  return { kind: single().kind, single };
}

function disruptionScenario(
  { world, platform }: Prepared,
  { disruptions: steps = [], lostNodes }: SimulateOptions,
): Scenario {
  const losses = steps.flatMap((step) => ('lose' in step ? step.lose : []));
  const lost = losses.flatMap((target) => nodesMatching(world, target));
  const phasesOf = (step: DisruptionStep): Phase[] =>
    'drain' in step
      ? drainsOf(world, nodesMatching(world, step.drain))
      : [
          new Loss(world, nodesMatching(world, step.lose), {
            zone: zoneNamed(world, step.lose),
            lostNodes: lostNodes ?? 'platform',
          }),
        ];
  return {
    phases: steps.flatMap(phasesOf),
    ...(steps.length === 1 && asRequirementsNameIt(world, steps[0]!, lostNodes)),
    isDetermined: (effort) => steps.length === 1 && isDetermined(world, steps[0]!, lostNodes, effort),
    foreseen: () => {
      if (lost.length === 0) return [];
      const overloaded = lost.some(isMaster) ? survivorLoadViolations({ cluster: world.cluster, platform }) : [];
      const how = { zone: losses.map((target) => zoneNamed(world, target)).find(Boolean), lostNodes };
      const violations = [...lossViolations(world, lost, how), [noFailoverRoom, overloaded] as const];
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

function rolloutOf(world: World, workload: Workload, effort: Effort): Scenario {
  const changed = world.revisions.of(workload).since > 0;
  return {
    phases: [new Rollout(world, workload, !changed)],
    rolls: workload,
    kind: 'Rollout',
    single: () => rolloutScenario(world, workload, !changed),
    isDetermined: () =>
      !changed &&
      world.cluster.pending.size === 0 &&
      surelyRollsOut(world, workload) &&
      !rolloutMayPreempt(world, workload),
    foreseen: () =>
      changed ? [] : [...gather(ineffectiveSpread, rolloutSkewViolations(world, workload, effort)).values()],
  };
}

/** One scenario, with its impact and its steps. */
export function simulate(input: Input, options: SimulateOptions): Simulation {
  return simulatePrepared(prepare(input, options), options);
}

export function simulatePrepared(prepared: Prepared, options: SimulateOptions): Simulation {
  const { disruptions = [], rollout } = options;
  if (disruptions.length > 0 === (rollout !== undefined))
    throw new InputError('give one scenario: --drain or --lose, --rollout, or --upgrade');
  const { world } = prepared;
  requireNodes(world);
  const effort = effortOf(options, STEPS.simulate);
  const scenario =
    rollout === undefined
      ? disruptionScenario(prepared, options)
      : rolloutOf(world, workloadNamed(world, rollout), effort);
  const result = withWaivers(simulateScenario(prepared, scenario, effort), prepared, options.waivers);
  if (!world.hooks.fenced || disruptions.every((step) => !('lose' in step))) return result;
  const frees = fencingFreesPods(world.hooks)
    ? "and frees the lost node's pods"
    : "but before OpenShift 4.22 does not free the lost node's pods";
  const reason = `the result depends on fencing, which lets the other node carry on alone, ${frees}; if the BMC cannot be reached, the API stops`;
  return { ...result, notModelled: [{ object: CLUSTER_REF, reason }, ...result.notModelled] };
}
