import type { KubeObject } from './api.ts';

/** The label of one scenario's nodes. As a region, it also has the node lifecycle controller treat their zones separately. */
export const SCENARIO = 'topology.kubernetes.io/region';
/** How long a pod tolerates a lost node at most. */
export const TOLERATION_SECONDS = 2;
/** The annotation of a pod that never turns Ready. */
export const CRASHES = 'example.com/crashes';

const CLUSTER_SCOPED = ['Namespace', 'Node', 'PersistentVolume', 'PriorityClass', 'ValidatingWebhookConfiguration'];

export const isolatedName = (id: string, name: string) => `${id}-${name}`;

/**
 * A scenario's objects, made fit to run beside others in one control plane: cluster-wide names get the prefix `id`,
 * and workloads select the scenario's own nodes.
 */
export function isolate(id: string, written: readonly KubeObject[]): KubeObject[] {
  const all = [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default' } }, ...written];
  const names = new Set(all.filter(({ kind }) => CLUSTER_SCOPED.includes(kind)).map(({ metadata }) => metadata.name));
  const objects: KubeObject[] = JSON.parse(JSON.stringify(all), (key, value) => {
    if (key === 'tolerationSeconds') return Math.min(value, TOLERATION_SECONDS);
    return names.has(value) ? isolatedName(id, value) : value;
  });
  for (const object of objects) {
    const { kind, metadata, spec } = object;
    if (CLUSTER_SCOPED.includes(kind)) metadata.labels = { ...metadata.labels, [SCENARIO]: id };
    else metadata.namespace ??= isolatedName(id, 'default');
    if (kind === 'Node') object.status.conditions = [{ type: 'Ready', status: 'True' }];
    const pod = kind === 'Pod' ? spec : spec?.template?.spec;
    if (pod) pod.nodeSelector = { ...pod.nodeSelector, [SCENARIO]: id };
  }
  return objects;
}
