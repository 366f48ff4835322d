// An operator undoes any edit of the platform's own workloads, so their remedies name what the cluster's owner can change.
import { refKey } from '../../model/document.ts';
import type { ObjectRef } from '../../model/document.ts';
import { POD_PARTS } from '../../model/operated.ts';
import type { Workload } from '../../model/pod.ts';
import { ROUTER_NAMESPACE } from '../../platforms/openshift/ingress.ts';
import { MONITORING_CONFIGS, monitoringKeyOf } from '../../platforms/openshift/monitoring.ts';
import type { Platform } from '../../platforms/platform.ts';

export const PLATFORM_MANAGES = 'The platform manages this workload and would undo an edit.';

export const ASK_THE_VENDOR =
  'Upgrade the platform if a later release changes this, or else report it to the vendor. A waiver accepts it meanwhile.';

const EDITS_WORKLOAD = new RegExp(
  `\\b(${POD_PARTS.join('|')}|toleration|replicas|requests?|selector|rollingUpdate|PodDisruptionBudget|anti-affinity|spread)\\b`,
);

function settingOf(ref: ObjectRef): string | undefined {
  const { kind, namespace, name } = ref;
  if (namespace === ROUTER_NAMESPACE && name.startsWith('router-'))
    return `spec.nodePlacement or spec.replicas of IngressController ${name.slice('router-'.length)}`;
  if (refKey(ref) === 'Deployment openshift-image-registry/image-registry')
    return "spec.nodeSelector, spec.tolerations or spec.replicas of the image registry's Config";
  const key = kind === 'DaemonSet' ? undefined : monitoringKeyOf(ref);
  return (
    key &&
    `nodeSelector, tolerations or resources of ${key} in ConfigMap ${namespace}/${MONITORING_CONFIGS.get(namespace)}`
  );
}

/** An add-on's custom resource lies in a platform namespace too, but a person wrote it. */
export function isManaged(platform: Platform, workload: Workload): boolean {
  return platform.owns(workload) && (!workload.spec?.operated || MONITORING_CONFIGS.has(workload.ref.namespace));
}

const OTHERWISE: Record<string, string> = {
  unschedulable: 'Add, label or free a node that it can use.',
  'no-failover-room': 'Add a node that it can use, or use larger ones.',
  'drain-strands': 'Add a node that it can use, or accept the wait.',
  'drain-blocked': 'Bring its other pods back to Ready, on more nodes if they lack one.',
};

interface Told {
  rule: string;
  message: string;
  remedy: string;
  object: ObjectRef;
}

/** What helps with no edit to the workload. Nothing does where it has one replica. */
function otherwise({ rule, message }: Told): string | undefined {
  if (rule !== 'outage') return OTHERWISE[rule];
  if (message.startsWith('Every ready replica is on')) return 'Delete one of its pods, so that it is scheduled anew.';
  return message.startsWith('Every ready replica is in')
    ? 'Give it a node in another zone, then delete one of its pods.'
    : undefined;
}

export function ownersRemedy(finding: Told): string {
  const { remedy, object } = finding;
  if (remedy.startsWith(PLATFORM_MANAGES) || !EDITS_WORKLOAD.test(remedy)) return remedy;
  const [way, setting] = [otherwise(finding), settingOf(object)];
  const ways = [way, setting && `${way ? 'Or change' : 'Change'} ${setting}.`].filter(Boolean);
  const last = finding.message.startsWith('Its only replica') ? 'It runs one replica by design.' : ASK_THE_VENDOR;
  return [PLATFORM_MANAGES, ...(ways.length > 0 ? ways : [last])].join(' ');
}
