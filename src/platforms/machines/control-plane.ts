import type { ObjectRef, Source } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import type { ObjectMeta } from '../../model/objects.ts';
import { count } from '../../model/words.ts';
import type { ControlPlaneMachine } from './failure-domain.ts';

export interface Machine extends ControlPlaneMachine {
  /** Its Node, if that is in the input. */
  node?: Node;
}

/** Who adds and removes the machines. Without a set, OpenShift leaves that to the administrator. */
export type Manager =
  | { kind: 'KubeadmControlPlane'; maxSurge: number }
  | { kind: 'ControlPlaneMachineSet'; active: boolean; onDelete: boolean }
  | { kind: 'None' };

/** One cluster's control-plane machines, with the differences between the APIs taken out. */
export interface ControlPlane {
  ref: ObjectRef;
  source: Source;
  manager: Manager;
  replicas: number;
  /** Whether etcd runs on these machines. */
  stacked: boolean;
  /** Those that take control-plane machines. */
  domains: string[];
  machines: Machine[];
  /** Why `machines` or `domains` cannot be trusted to be whole. */
  unreadable: string | undefined;
  notes: string[];
}

export function lifeOf({ name, creationTimestamp = '', deletionTimestamp }: ObjectMeta, phase?: string): Machine {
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
