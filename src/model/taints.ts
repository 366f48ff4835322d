import type { Taint, Toleration } from './objects.ts';

export const UNSCHEDULABLE = 'node.kubernetes.io/unschedulable';
export const NOT_READY = 'node.kubernetes.io/not-ready';
export const UNREACHABLE = 'node.kubernetes.io/unreachable';
export const NETWORK_UNAVAILABLE = 'node.kubernetes.io/network-unavailable';
export const PRESSURES = ['disk', 'memory', 'pid'].map((kind) => `node.kubernetes.io/${kind}-pressure`);

/** The keys that mark a node as unhealthy. */
export const UNHEALTHY = [...PRESSURES, NETWORK_UNAVAILABLE, NOT_READY, UNREACHABLE];

export const CORDON_TAINT: Taint = { key: UNSCHEDULABLE, effect: 'NoSchedule' };
export const LOST_NODE_TAINTS: readonly Taint[] = [
  { key: UNREACHABLE, effect: 'NoSchedule' },
  { key: UNREACHABLE, effect: 'NoExecute' },
];

export const WHOLE_NUMBER = /^(0|-?[1-9]\d*)$/;

/** `Gt` tolerates a taint whose value is a greater whole number, and `Lt` a lesser one. */
function matchesValue({ operator, value = '' }: Toleration, { value: held = '' }: Taint): boolean {
  if (operator !== 'Gt' && operator !== 'Lt') return operator === 'Exists' || value === held;
  if (!WHOLE_NUMBER.test(value) || !WHOLE_NUMBER.test(held)) return false;
  return operator === 'Gt' ? BigInt(held) > BigInt(value) : BigInt(held) < BigInt(value);
}

export function matchesTaint(toleration: Toleration, taint: Taint): boolean {
  return (
    (!toleration.effect || toleration.effect === taint.effect) &&
    (!toleration.key || toleration.key === taint.key) &&
    matchesValue(toleration, taint)
  );
}

export function tolerates(tolerations: readonly Toleration[] | undefined, taint: Taint): boolean {
  return tolerations?.some((toleration) => matchesTaint(toleration, taint)) ?? false;
}

export function tolerationFor({ key, value, effect }: Taint): Toleration {
  return value ? { key, operator: 'Equal', value, effect } : { key, operator: 'Exists', effect };
}

/** The taints that keep a pod off a node. PreferNoSchedule is not among them, as it only affects scoring. */
export function barringTaints(tolerations: readonly Toleration[] | undefined, taints: readonly Taint[]): Taint[] {
  return taints.filter((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(tolerations, taint));
}

/** How long a pod stays under a NoExecute taint. Only the first matching toleration counts. */
export function secondsTolerated(tolerations: readonly Toleration[] | undefined, taint: Taint): number {
  const first = tolerations?.find((toleration) => matchesTaint(toleration, taint));
  return first ? Math.max(0, first.tolerationSeconds ?? Infinity) : 0;
}

/** Whether Kubernetes itself sets and clears the taint as the node's condition changes. */
export function isConditionTaint({ key }: Taint): boolean {
  return key.startsWith('node.kubernetes.io/');
}

export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}
