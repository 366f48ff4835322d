import { anyText, FieldError, fields, flag, list, mapOf, oneOf, quantity, text } from '../decode.ts';
import type { Decoder } from '../decode.ts';
import type { Condition, LabelSelector, ObjectMeta, SelectorRequirement } from '../objects.ts';

/** Other annotations are dropped: `last-applied-configuration`, for one, can hold secrets. */
const READ_ANNOTATIONS = new RegExp(
  '^(' +
    [
      'stowage\\.dev/',
      'helm\\.sh/hook$',
      'autoscaling\\.keda\\.sh/paused-replicas$',
      'kubevirt\\.io/allow-pod-bridge-network-live-migration$',
      'rabbitmq\\.com/disable-default-topology-spread-constraints$',
      'kubernetes\\.io/config\\.mirror$',
      'controller\\.kubernetes\\.io/pod-deletion-cost$',
      'scheduler\\.alpha\\.kubernetes\\.io/(node-selector|defaultTolerations|tolerationsWhitelist)$',
      'openshift\\.io/node-selector$',
      'pv\\.kubernetes\\.io/bind-completed$',
      'volume\\.(beta\\.)?kubernetes\\.io/(storage-class|selected-node)$',
      'storageclass\\.(beta\\.)?kubernetes\\.io/is-default-class$',
      'include\\.release\\.openshift\\.io/',
      'cluster\\.x-k8s\\.io/(delete-machine|machine|owner-name|cluster-name)$',
      '(cluster\\.x-k8s\\.io|machine\\.openshift\\.io)/cluster-api-autoscaler-node-group-m(in|ax)-size$',
      'machine\\.openshift\\.io/(machine|vCPU|memoryMb|GPU|maxPods)$',
      'capacity\\.cluster-autoscaler\\.kubernetes\\.io/',
      'cluster-autoscaler\\.kubernetes\\.io/(safe-to-evict|safe-to-evict-local-volumes|scale-down-disabled)$',
      'karpenter\\.sh/do-not-disrupt$',
      '(olm\\.|operatorframework\\.io/)properties$',
      'machineconfiguration\\.openshift\\.io/(currentConfig|desiredConfig|state)$',
    ].join('|') +
    ')',
);

export const labels = mapOf(text, '');
export const annotations = mapOf(text, '', (key) => READ_ANNOTATIONS.test(key));
export const resourceList = mapOf(quantity, 0);
export const texts = list(text);

export const metadata = fields<ObjectMeta>({
  name: text,
  generateName: anyText,
  namespace: (value) => text(value) || undefined,
  uid: anyText,
  labels,
  annotations,
  ownerReferences: list(
    fields(
      { apiVersion: text, kind: text, name: text, uid: anyText, controller: flag },
      { required: ['kind', 'name'] },
    ),
  ),
  creationTimestamp: anyText,
  deletionTimestamp: anyText,
  finalizers: list(anyText),
});

function checkValues({ operator, values = [] }: SelectorRequirement): void {
  const expected =
    operator === 'In' || operator === 'NotIn'
      ? values.length === 0 && 'at least one value'
      : operator === 'Gt' || operator === 'Lt'
        ? values.length !== 1 && 'exactly one value'
        : values.length > 0 && 'no values';
  if (expected) throw new FieldError(`the operator ${operator} takes ${expected}`, 'values');
}

export function requirements(...more: SelectorRequirement['operator'][]): Decoder<SelectorRequirement[]> {
  const operator = oneOf('In', 'NotIn', 'Exists', 'DoesNotExist', ...more);
  return list(fields({ key: text, operator, values: texts }, { required: ['key', 'operator'], check: checkValues }));
}

// Labels written straight under a selector would otherwise leave it empty, and so select everything.
export const labelSelector = fields<LabelSelector>(
  { matchLabels: labels, matchExpressions: requirements() },
  { unknown: 'refuse' },
);

/** Only the conditions of the given types are kept. */
export function conditions(...types: string[]): Decoder<Condition[]> {
  const status: Decoder<string> = (value) => (typeof value === 'boolean' ? (value ? 'True' : 'False') : text(value));
  const condition = fields<Condition>({ type: text, status, reason: anyText });
  return list((value) => {
    const decoded = condition(value);
    return types.includes(decoded.type) ? decoded : undefined;
  });
}
