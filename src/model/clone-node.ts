import { HOSTNAME } from './objects.ts';
import type { Labels, NodeObject } from './objects.ts';
import { isConditionTaint, UNSCHEDULABLE } from './taints.ts';

/** Matches the label and field keys that Kubernetes and CSI drivers use to identify a single node. */
export const NODE_NAME_KEY = /(hostname|[/.]node|^metadata\.name)$/;

/** Returns a Ready, uncordoned copy of the node. Labels that held its name take the new one, and `labels` are set too. */
export function cloneNode(node: NodeObject, name: string, labels: Labels = {}): NodeObject {
  const { metadata, spec, status } = node;
  const renamed = Object.entries(metadata.labels ?? {}).map(([key, value]) => [
    key,
    value === metadata.name && NODE_NAME_KEY.test(key) ? name : value,
  ]);
  const hostname = name === metadata.name ? {} : { [HOSTNAME]: name };
  return {
    ...node,
    metadata: { ...metadata, name, labels: { ...Object.fromEntries(renamed), ...labels, ...hostname } },
    spec: { taints: spec?.taints?.filter((taint) => !isConditionTaint(taint) && taint.key !== UNSCHEDULABLE) },
    status: { ...status, conditions: undefined },
  };
}
