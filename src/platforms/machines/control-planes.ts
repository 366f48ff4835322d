import { compareText } from '../../model/collections.ts';
import { qualifiedName } from '../../model/document.ts';
import type { Documents, NotModelled } from '../../model/document.ts';
import { makeNode } from '../../model/node.ts';
import type { NodeObject } from '../../model/objects.ts';
import { clusterApiPlanes } from './cluster-api.ts';
import type { ControlPlane } from './control-plane.ts';
import type { ControlPlaneMachine } from './failure-domain.ts';
import { fillIndexes, mapIndexes } from './failure-domain-indexes.ts';
import { converge, rebalance, Sequence } from './failure-domain-sequence.ts';
import { machineApiPlanes } from './machine-api.ts';

/** A change to a control plane. If it is empty, the sequence shows only what the controller has yet to do. */
export interface ControlPlaneChange {
  replicas?: number;
  /** Replaces every machine. */
  rollout?: boolean;
  /** Finishes with the fewest replacements that spread the machines evenly. */
  rebalance?: boolean;
}

export function controlPlanes(documents: Documents, now?: number): ControlPlane[] {
  const nodes = documents.of<NodeObject>('Node').map(makeNode);
  return [...clusterApiPlanes(documents, nodes, now), ...machineApiPlanes(documents, nodes)].sort((a, b) =>
    compareText(qualifiedName(a.ref), qualifiedName(b.ref)),
  );
}

export function unreadControlPlanes(documents: Documents): NotModelled[] {
  return controlPlanes(documents).flatMap(({ ref, unreadable }) =>
    unreadable ? { object: ref, reason: `its machines are not checked: ${unreadable}` } : [],
  );
}

/** A rollout makes every machine outdated. */
export function machinesUnder({ machines }: ControlPlane, { rollout }: ControlPlaneChange): ControlPlaneMachine[] {
  return rollout ? machines.map((machine) => ({ ...machine, outdated: true })) : machines;
}

export function sequenceOf(plane: ControlPlane, change: ControlPlaneChange = {}): Sequence {
  const { manager, domains } = plane;
  const { replicas = plane.replicas } = change;
  const machines = machinesUnder(plane, change);
  const sequence = new Sequence({ ...plane, machines });
  if (manager.kind === 'ControlPlaneMachineSet') {
    const asked = change.rollout || change.rebalance;
    if (manager.active || asked)
      fillIndexes(sequence, mapIndexes(domains, machines, replicas), manager.onDelete && !asked);
  } else {
    converge(sequence, replicas, manager.kind === 'None' ? 1 : manager.maxSurge);
  }
  if (change.rebalance) rebalance(sequence);
  return sequence;
}

/** The machines to check. For a control plane that is scaling or surging, these are the ones that it ends with. */
export function machinesAtRest(plane: ControlPlane): readonly ControlPlaneMachine[] {
  return plane.machines.length === plane.replicas ? plane.machines : sequenceOf(plane).machines;
}
