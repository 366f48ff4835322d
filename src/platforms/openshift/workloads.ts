// Recognizes the workloads that belong to the platform, rather than to the cluster's users.
import { isExported } from '../../model/document.ts';
import type { PodObject } from '../../model/objects.ts';
import { podLabelsOf } from '../../model/pod.ts';
import type { Workload } from '../../model/pod.ts';
import { labelOf } from '../../model/selector.ts';
import { COMPONENT_LABEL } from '../hypershift/hosted-cluster.ts';

const STATIC_POD_NAMESPACE = /^openshift-(etcd|kube-(apiserver|controller-manager|scheduler))$/;

/** OpenShift's node agents, and the usual network plugins and proxy of other clusters, as `namespace/name`. */
const NODE_AGENT = new RegExp(
  [
    'openshift-(ovn-kubernetes|sdn|kube-proxy|multus|network-(diagnostics|operator)|cluster-csi-drivers)/.*',
    'openshift-dns/node-resolver',
    'openshift-machine-config-operator/machine-config-daemon',
    'openshift-monitoring/node-exporter',
    'openshift-cluster-node-tuning-operator/tuned',
    'openshift-image-registry/node-ca',
    '.*/(kube-proxy|kindnet|calico-node|canal|cilium(-envoy)?|kube-flannel(-ds)?|kube-router|antrea-agent|weave-net)',
  ]
    .map((pattern) => `^${pattern}$`)
    .join('|'),
);

export function isPlatformNamespace(namespace: string): boolean {
  return /^(openshift|kube)-/.test(namespace);
}

/** Whether this is a platform component that was generated for a preset, Topology or install-config. */
export function isComponent({ ref, document }: Workload): boolean {
  return document?.generated === true && isPlatformNamespace(ref.namespace);
}

/** Whether it was seen running in a platform namespace. A manifest that merely names such a namespace is not. */
export function isRunningComponent({ ref, document, controller, pods }: Workload): boolean {
  if (!isPlatformNamespace(ref.namespace)) return false;
  if (!document || isExported(document.object)) return true;
  if (controller.bare) return (document.object as PodObject).status?.phase !== undefined;
  for (const pod of pods) if (pod.source) return true;
  return false;
}

/**
 * Whether its pods exist only for one node: guard, installer and pruner pods, and those of `oc debug`, `kubectl debug`
 * and must-gather.
 */
export function isNodeBound({ ref: { kind, namespace, name }, controller, spec }: Workload): boolean {
  if (!controller.bare && controller.modelled) return false;
  if (/^openshift-(must-gather|debug)-/.test(namespace)) return true;
  if (STATIC_POD_NAMESPACE.test(namespace))
    return kind === 'ConfigMap' || /(^|-)(guard|installer|revision-pruner)-/.test(name);
  return spec?.template.spec?.nodeName !== undefined && /^node-debugger-|-debug(-[a-z0-9]{5})?$/.test(name);
}

/** Whether every node needs it, even an arbiter: static pods, their guard pods, and the platform's node agents. */
export function isEssential({ ref, controller, nodeBound }: Workload): boolean {
  if (controller.isStatic || nodeBound) return true;
  return controller.perNode && NODE_AGENT.test(`${ref.namespace}/${ref.name}`);
}

export function isHostedEtcd(workload: Workload): boolean {
  return workload.controller.stableIdentity && labelOf(podLabelsOf(workload), COMPONENT_LABEL) === 'etcd';
}
