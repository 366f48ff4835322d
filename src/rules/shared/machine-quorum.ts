// Checks etcd's quorum from Machine objects, which may describe a cluster whose Nodes are not in the input.
import { etcdNodes, etcdQuorum } from '../../control-plane/etcd-quorum.ts';
import type { World } from '../../control-plane/world.ts';
import { memo } from '../../model/collections.ts';
import type { Documents } from '../../model/document.ts';
import { count, listOf } from '../../model/words.ts';
import type { ControlPlane } from '../../platforms/machines/control-plane.ts';
import { controlPlanes, machinesAtRest } from '../../platforms/machines/control-planes.ts';
import { describeSpread, spreadOf } from '../../platforms/machines/failure-domain-spread.ts';
import { SMALL_ETCD_BY_DESIGN } from './advice.ts';
import type { RuleContext, Violation } from './rule.ts';
import { failureDomains } from './scenarios.ts';

/** Whether these are the input's own control-plane Nodes, and already show a weak quorum or a fenced pair. */
function isShownByNodes(world: World, { machines }: ControlPlane): boolean {
  const members = etcdNodes(world);
  if (!machines.some(({ node }) => members.some(({ name }) => name === node?.name))) return false;
  return (
    world.hooks.fenced === true ||
    world.derived(failureDomains).some(({ nodes }) => !etcdQuorum(world, (node) => nodes.includes(node)).holds)
  );
}

function remedyFor({ domains }: ControlPlane, members: number, down: number): string {
  if (down > 0) return 'Repair or replace the machine whose etcd member is down.';
  if (members < 3) return 'Run three control-plane machines.';
  return domains.length < 3
    ? 'Give the control plane three failure domains. With two, one of them always holds at least half of the etcd members.'
    : 'Spread the machines over the failure domains; `stowage machines --rebalance` gives the steps.';
}

function describeLoss(domains: readonly string[]): string {
  if (domains.length === 0) return 'any machine';
  return `${domains.length > 1 ? 'any one of the failure domains' : 'failure domain'} ${listOf(domains)}`;
}

function violation(world: World, plane: ControlPlane): Violation | undefined {
  if (plane.unreadable || !plane.stacked) return undefined;
  const spread = spreadOf(plane, machinesAtRest(plane));
  const { members, healthy, needed } = spread;
  // As with zones, a domain is lost only where there are at least two.
  const fatal = Object.keys(spread.domains).length < 2 ? [] : spread.fatalDomains;
  if (members === 0 || (fatal.length === 0 && healthy > needed) || isShownByNodes(world, plane)) return undefined;
  if (members === 1) {
    const message = 'Losing its one machine stops the control plane, as that holds the only etcd member.';
    return {
      about: plane,
      certainty: 'always',
      anyPlacement: true,
      severity: 'note',
      message,
      remedy: SMALL_ETCD_BY_DESIGN,
    };
  }
  const down = members - healthy;
  const state = `${needed} of ${count(members, 'member')} are needed${down > 0 ? `, with ${down} down already` : ''}`;
  return {
    about: plane,
    certainty: 'always',
    anyPlacement: true,
    nodes: plane.machines.flatMap(({ node, zone }) => (node && fatal.includes(zone ?? '') ? node.name : [])),
    message: `${spread.quorum ? `Losing ${describeLoss(fatal)} loses etcd's quorum` : 'etcd has lost its quorum'}: the machines are spread ${describeSpread(spread)}, and ${state}.`,
    remedy: remedyFor(plane, members, down),
  };
}

/** The rule runs once for each initial placement of the pods, and the machines are the same in all of them. */
const known = new WeakMap<Documents, Violation[]>();

export function machineQuorumViolations({ world, documents }: RuleContext): Violation[] {
  return memo(known, documents, () => controlPlanes(documents).flatMap((plane) => violation(world, plane) ?? []));
}
