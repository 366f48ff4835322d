import type { Node } from '../../model/node.ts';
import { ROLE_PREFIX } from '../../model/objects.ts';
import type { Taint } from '../../model/objects.ts';
import type { Counts } from './derive.ts';

export const MASTER = `${ROLE_PREFIX}master`;
export const CONTROL_PLANE = `${ROLE_PREFIX}control-plane`;
export const ARBITER = `${ROLE_PREFIX}arbiter`;
export const WORKER = `${ROLE_PREFIX}worker`;
export const INFRA = `${ROLE_PREFIX}infra`;

type HasRoles = Pick<Node, 'roles'>;

export function noSchedule(key: string): Taint {
  return { key, effect: 'NoSchedule' };
}

export function isArbiter({ roles }: HasRoles): boolean {
  return roles.includes('arbiter');
}

export function isMaster(node: HasRoles): boolean {
  return !isArbiter(node) && node.roles.some((role) => /^(master|control-?plane)$/.test(role));
}

export function countNodes(nodes: readonly HasRoles[]): Counts {
  const [masters, arbiters] = [nodes.filter(isMaster).length, nodes.filter(isArbiter).length];
  return { masters, arbiters, workers: nodes.length - masters - arbiters };
}

/** Whether the platform brings its own DNS and load balancer as static pods. */
export function isOnPremises(provider: string | undefined): boolean {
  return ['BareMetal', 'OpenStack', 'VSphere', 'Nutanix', 'oVirt'].includes(provider ?? '');
}

/** Whether the platform has load balancers and object storage of its own. */
export function isCloud(provider: string | undefined): boolean {
  return ['AWS', 'Azure', 'GCP', 'IBMCloud', 'PowerVS'].includes(provider ?? '');
}
