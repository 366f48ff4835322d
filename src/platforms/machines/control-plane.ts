import type { ObjectRef, Source } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import type { ObjectMeta } from '../../model/objects.ts';
import { count } from '../../model/words.ts';
import type { ControlPlaneMachine } from './failure-domain.ts';

export interface Machine extends ControlPlaneMachine {
  /** Its Node, if that is in the input. */
  node?: Node;
}

/** The controller that adds and removes machines. Without a ControlPlaneMachineSet, OpenShift has none. */
export type Manager =
  | { kind: 'KubeadmControlPlane'; maxSurge: number }
  | { kind: 'ControlPlaneMachineSet'; active: boolean; onDelete: boolean }
  | { kind: 'None' };

/** One cluster's control-plane machines, in a form that is the same for Cluster API and the Machine API. */
export interface ControlPlane {
  ref: ObjectRef;
  source: Source;
  manager: Manager;
  replicas: number;
  /** Whether etcd runs on these machines. */
  stacked: boolean;
  /** The failure domains that accept control-plane machines. */
  domains: string[];
  machines: Machine[];
  /** Why `machines` or `domains` may be incomplete. */
  unreadable: string | undefined;
  notes: string[];
}

export function machineLifecycle(
  { name, creationTimestamp = '', deletionTimestamp }: ObjectMeta,
  phase?: string,
): Machine {
  return {
    name,
    created: Date.parse(creationTimestamp) || 0,
    deleting: deletionTimestamp !== undefined || phase === 'Deleting',
  };
}

/** The failure domain that a Node's zone label stands for. Azure's domain `2` is the zone `westeurope-2`. */
export function domainOfZone(zone: string | undefined, domains: readonly string[]): string | undefined {
  return (
    domains.find((domain) => domain === zone) ??
    domains.find((domain) => /^\d+$/.test(domain) && zone?.endsWith(`-${domain}`))
  );
}

export function missingMachines(counted: number | undefined, found: number, resource: string): string | undefined {
  if (counted === undefined || counted <= found) return undefined;
  return `its status counts ${count(counted, 'machine')}, but the input has ${found || 'none'}; add the output of \`kubectl get ${resource} -A -o yaml\``;
}
