// An upgrade as a Requirement names it.
import type { World } from '../control-plane/world.ts';
import { groupBy, sum } from '../model/collections.ts';
import { type Pod, staysOnNode, type Workload } from '../model/pod.ts';
import { activePools, mostOut, type UpgradePlan } from '../platforms/upgrade-plan.ts';
import { mayFailJob } from '../scenario/lost-pods.ts';
import type { AnyLayout } from '../verify/bounds/any-layout.ts';
import { mostEvicted } from '../verify/bounds/ready-pods.ts';
import type { SingleScenario } from '../verify/single-scenario.ts';
import type { Proof } from './proof.ts';
import { mayReturn } from './retrying-drain.ts';
import { Upgrade } from './upgrade.ts';

const byTemplate = (pods: readonly Pod[]): Iterable<Pod[]> => groupBy(pods, ({ template }) => template).values();

/** Anti-affinity keeps no pods apart on a node that lacks its label. */
function isLabelled({ scheduler }: World, pod: Pod): boolean {
  const topologies = scheduler.constraints(pod)?.flatMap((each) => (each.kind === 'exclusion' && each.topology) || []);
  return (topologies ?? []).every(
    ({ complete, domainOf }) => complete || scheduler.candidates(pod).every((node) => domainOf[node]! >= 0),
  );
}

export function upgradeScenario(world: World, plan: UpgradePlan, layout: AnyLayout, proof: Proof): SingleScenario {
  const out = mostOut(plan.lanes, () => true);
  const pools = activePools(plan);
  const isInPlace = pools.every(({ procedure }) => procedure.oldNodes === 'reboot');
  const mayForce = pools.some(
    ({ procedure }) => procedure.forces || (procedure.surgeNodes === 'removed' && procedure.oldNodes === 'deleted'),
  );

  /** With one pod to a node, those on the nodes that are out are missing, and those that waited when the last one went. */
  const byNodes = (pods: readonly Pod[]): number => {
    if (mayFailJob(world, pods[0]!)) return Infinity;
    if (staysOnNode(pods[0]!.template.workload)) return isInPlace ? out : Infinity;
    const isApart = (pod: Pod): boolean => {
      const { perNode, isWide, competitors, spare } = layout.prospectOf(pod);
      const returns = proof.isSureOfNode(pod) || (isInPlace && perNode && spare(0) >= 0 && proof.isMadeAgain(pod));
      return (perNode || isWide) && returns && isLabelled(world, pod) && pods.every((other) => competitors.has(other));
    };
    const isSpread = new Set(pods.map(({ node }) => node)).size === pods.length;
    return isSpread && pods.every(isApart) ? 2 * out - 1 : Infinity;
  };
  const byBudgets = (members: readonly Workload[], pods: readonly Pod[]): number => {
    const isHonoured =
      !mayForce ||
      (pods.every(proof.isSureOfNode) && [...byTemplate(pods)].every(([first]) => proof.isNeverHeld(first!)));
    // A pod that returns to a drained node is deleted with it.
    if (!isInPlace && pods.some((pod) => mayReturn(world, pod))) return Infinity;
    return isHonoured && !world.hooks.neverDrains && !pods.some(({ template }) => staysOnNode(template.workload))
      ? mostEvicted(world, members, pods)
      : Infinity;
  };
  return {
    kind: 'Upgrade',
    label: 'upgrade',
    nodes: world.cluster.nodes.slice(),
    phase: () => new Upgrade(world, plan),
    mostTaken: (members, pods) =>
      Math.min(
        byBudgets(members, pods),
        sum(groupBy(pods, ({ template }) => template.workload).values(), (own) => Math.min(own.length, byNodes(own))),
      ),
    survey: () => ({ preemptors: proof.preemptors, recovers: ({ pods }) => [...pods].every(proof.isSureOfNode) }),
  };
}
